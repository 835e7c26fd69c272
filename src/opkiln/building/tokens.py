"""As much of C++'s syntax as rewriting a source needs."""

import re
from collections.abc import Iterable, Iterator, Sequence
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
_DEPTH = {b"(": 1, b"[": 1, b"{": 1, b")": -1, b"]": -1, b"}": -1}
_END_OF_DIRECTIVE = b""


class Token(NamedTuple):
    text: bytes
    start: int
    end: int
    in_directive: bool


class Edit(NamedTuple):
    start: int
    end: int
    text: bytes


def apply_edits(source: bytes, edits: Iterable[Edit]) -> bytes:
    parts, done = [], 0
    for edit in sorted(edits):
        parts += [source[done : edit.start], edit.text]
        done = max(done, edit.end)
    return b"".join([*parts, source[done:]])


def tokenize(source: bytes) -> Iterator[Token]:
    in_directive, starts_line = False, True
    for match in _TOKEN.finditer(source):
        if match["newline"]:
            if in_directive:
                yield Token(_END_OF_DIRECTIVE, match.start(), match.start(), True)
            in_directive, starts_line = False, True
        elif not match["skip"]:
            in_directive |= starts_line and match[0] == b"#"
            starts_line = False
            yield Token(match[0], *match.span(), in_directive)


def text_at(tokens: Sequence[Token], at: int) -> bytes:
    return tokens[at].text if 0 <= at < len(tokens) else b";"


def walk(tokens: Sequence[Token], origin: int, step: int) -> Iterator[tuple[int, int]]:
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


def angle_step(token: Token) -> int:
    """How it changes the depth of template arguments, read forwards."""
    return {b"<": 1, b">": -1}.get(token.text, 0)


def is_name(tokens: Sequence[Token], at: int) -> bool:
    text = text_at(tokens, at)
    return bool(_NAME.fullmatch(text)) and text not in _NOT_NAMES and text_at(tokens, at - 1) != b"define"
