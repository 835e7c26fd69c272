"""Rewrites the parts of Ascend C that are not C++: `<<<>>>` launches, and the core types that kernels declare.

Every line stays where it is. What cannot be made out is left alone, for the compiler to report.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

_TOKEN = re.compile(
    rb"""(?P<skip> (?: [ \t\f\v]+ | \\[ \t]*(?:\r\n?|\n) | //(?:\\(?:\r\n?|\n)|[^\r\n])* | /\*.*?(?:\*/|\Z) ) )
    | (?P<newline> [\r\n] )
    | (?:u8|[uUL])?R"(?P<fence>[^\s()\\]{0,16})\(.*?(?:\)(?P=fence)"|\Z)
    | "(?:\\(?:\r\n|.)|[^"\\\r\n])*"? | '(?:\\(?:\r\n|.)|[^'\\\r\n])*'?
    | \.?\d(?:[eEpP][+-]|'\w|[\w.])* | [\w$\x80-\xff]+
    | <<< | <<=? | <= | >= | -> | :: | \#\# | .""",
    re.VERBOSE | re.DOTALL,
)
_NAME = re.compile(rb"[A-Za-z_$\x80-\xff][\w$\x80-\xff]*")
_NOT_NAMES = {b"return", b"else", b"do", b"if", b"while", b"for", b"switch", b"constexpr", b"operator"}
_JOINERS = {b"::", b".", b"->", b"##"}
_DEPTH = {b"(": 1, b"[": 1, b"{": 1, b")": -1, b"]": -1, b"}": -1}
_END_OF_DIRECTIVE = b""
MARKS = re.compile(rb"<<<|\b__(?:mix|cube|vector)__\b")
"""A text without one of these needs no rewriting."""


class _Token(NamedTuple):
    text: bytes
    start: int
    end: int
    in_directive: bool


class _Edit(NamedTuple):
    start: int
    end: int
    text: bytes


def rewrite(source: bytes) -> bytes:
    if not MARKS.search(source):
        return source
    tokens = list(_tokens(source))
    edits = [edit for at in range(len(tokens)) for edit in (*_launch(tokens, at), *_core_types(tokens, at))]
    parts, done = [], 0
    for edit in sorted(edits):
        parts += [source[done : edit.start], edit.text]
        done = max(done, edit.end)
    return b"".join([*parts, source[done:]])


def _tokens(source: bytes) -> Iterator[_Token]:
    in_directive, starts_line = False, True
    for match in _TOKEN.finditer(source):
        if match["newline"]:
            if in_directive:
                yield _Token(_END_OF_DIRECTIVE, match.start(), match.start(), True)
            in_directive, starts_line = False, True
        elif not match["skip"]:
            in_directive |= starts_line and match[0] == b"#"
            starts_line = False
            yield _Token(match[0], *match.span(), in_directive)


def _text(tokens: Sequence[_Token], at: int) -> bytes:
    return tokens[at].text if 0 <= at < len(tokens) else b";"


def _walk(tokens: Sequence[_Token], origin: int, step: int) -> Iterator[tuple[int, int]]:
    """The tokens after or before `origin` within its statement, each with the depth of brackets that it leaves."""
    depth = 0
    for at in range(origin + step, len(tokens) if step > 0 else -1, step):
        token = tokens[at]
        if token.in_directive and not tokens[origin].in_directive:
            continue
        depth += step * _DEPTH.get(token.text, 0)
        if depth < 0 or token.text in (_END_OF_DIRECTIVE, b"<<<") or (token.text == b";" and depth == 0):
            return
        yield at, depth


def _launch(tokens: Sequence[_Token], at: int) -> list[_Edit]:
    if tokens[at].text != b"<<<":
        return []
    # The last, since the configuration may hold nested template arguments.
    ends = [
        index
        for index, depth in _walk(tokens, at, 1)
        if depth == 0
        and [token.text for token in tokens[index : index + 3]] == [b">"] * 3
        and tokens[index + 2].end - tokens[index].start == 3
    ]
    first = _callee_start(tokens, at)
    if not ends or first is None:
        return []
    start, end = tokens[first].start, tokens[ends[-1]].start
    # The space keeps `else(kernel)` apart.
    return [
        _Edit(start, start, b" OPKILN_LAUNCH("),
        _Edit(tokens[at].start, tokens[at].end, b")("),
        _Edit(end, end + 3, b")"),
    ]


def _callee_start(tokens: Sequence[_Token], end: int) -> int | None:
    """Reads backwards over an expression such as `::space::Kernel<A<B>, (1 > 2)>`, `table[i].kernel` or `(*kernel)`."""
    at = end
    while True:
        if _is_name(tokens, at - 1):
            at -= 1 + (_text(tokens, at - 2) == b"template")
            if _text(tokens, at - 1) not in _JOINERS:
                return at
            at -= 1
            if _text(tokens, at) == b"::" and not (_is_name(tokens, at - 1) or _text(tokens, at - 1) == b">"):
                return at
        elif _text(tokens, at - 1) in (b">", b"]", b")") and (opening := _opening(tokens, at)) is not None:
            at = opening
            if _text(tokens, at) == b"(" and not (_is_name(tokens, at - 1) or _text(tokens, at - 1) in (b">", b"]")):
                return at
        else:
            return None


def _is_name(tokens: Sequence[_Token], at: int) -> bool:
    text = _text(tokens, at)
    return bool(_NAME.fullmatch(text)) and text not in _NOT_NAMES and _text(tokens, at - 1) != b"define"


def _opening(tokens: Sequence[_Token], after: int) -> int | None:
    """Where the brackets open that close just before `after`."""
    angles = 0
    for at, depth in _walk(tokens, after, -1):
        if depth == 0:
            angles += {b">": 1, b"<": -1}.get(tokens[at].text, 0)
            if angles == 0:
                return at
    return None


def _core_types(tokens: Sequence[_Token], at: int) -> list[_Edit]:
    """An attribute cannot run, so the kernel's body gets a statement that says the same."""
    if tokens[at].text not in (b"__vector__", b"__cube__", b"__mix__") or _text(tokens, at - 1) == b"define":
        return []
    following = list(_walk(tokens, at, 1))
    body = next((index for index, depth in following if depth == 1 and tokens[index].text == b"{"), None)
    if body is None:
        return []
    ratio = b"(1, 0)" if tokens[at].text == b"__cube__" else b"(0, 1)"
    if tokens[at].text == b"__mix__":
        close = next((index for index, depth in following if depth == 0), at)
        ratio = b" ".join(tokens[index].text for index, _ in following if index <= close)
    return [_Edit(tokens[body].end, tokens[body].end, b" OPKILN_KERNEL_CORES" + ratio.translate(None, b"\r\n"))]
