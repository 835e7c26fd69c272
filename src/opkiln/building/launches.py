"""Rewrites the parts of Ascend C that are not C++: `<<<>>>` launches, and the cores and workspace that kernels declare.

Every line keeps its number. What cannot be made out is left alone, for the compiler to report.
"""

import re
from collections.abc import Sequence

from opkiln.building.tokens import Edit, Token, angle_step, apply_edits, is_name, text_at, tokenize, walk

_JOINERS = {b"::", b".", b"->", b"##"}
MARKS = re.compile(rb"<<<|\b__(?:mix|cube|vector|kfc_workspace)__\b")
"""A text without one of these needs no rewriting."""


def rewrite(source: bytes) -> bytes:
    if not MARKS.search(source):
        return source
    tokens = list(tokenize(source))
    edits = [edit for at in range(len(tokens)) for edit in _launch(tokens, at)]
    edits += [
        _first_statement(source, tokens, at, *found)
        for at in range(len(tokens))
        if (found := _core_types(tokens, at) or _workspace(tokens, at))
    ]
    return apply_edits(source, edits)


def _launch(tokens: Sequence[Token], at: int) -> list[Edit]:
    if tokens[at].text != b"<<<":
        return []
    first, closing = _callee_start(tokens, at), _closing(tokens, at)
    if first is None or closing is None:
        return []
    start, end = tokens[first].start, tokens[closing].start
    # The space keeps `else(kernel)` apart.
    return [
        Edit(start, start, b" OPKILN_LAUNCH("),
        Edit(tokens[at].start, tokens[at].end, b")("),
        Edit(end, end + 3, b")"),
    ]


def _closing(tokens: Sequence[Token], opening: int) -> int | None:
    """The `>>>` that ends a configuration. Nested template arguments, in it or after the launch, end likewise."""
    closing, angles = None, 0
    for at, depth in walk(tokens, opening, 1):
        if depth > 0:
            continue
        if [token.text for token in tokens[at : at + 3]] == [b">"] * 3 and tokens[at + 2].end - tokens[at].start == 3:
            closing = at
            if angles < 3 and text_at(tokens, at + 3) == b"(":
                break
        angles = max(0, angles + angle_step(tokens[at]))
    return closing


def _callee_start(tokens: Sequence[Token], end: int) -> int | None:
    """Reads backwards over an expression such as `::space::Kernel<A<B>, (1 > 2)>`, `table[i].kernel` or `(*kernel)`."""
    at = end
    while True:
        if is_name(tokens, at - 1):
            at -= 1 + (text_at(tokens, at - 2) == b"template")
            if text_at(tokens, at - 1) not in _JOINERS:
                return at
            at -= 1
            if text_at(tokens, at) == b"::" and not (is_name(tokens, at - 1) or text_at(tokens, at - 1) == b">"):
                return at
        elif text_at(tokens, at - 1) in (b">", b"]", b")") and (opening := _opening(tokens, at)) is not None:
            at = opening
            if text_at(tokens, at) == b"(" and not (is_name(tokens, at - 1) or text_at(tokens, at - 1) in (b">", b"]")):
                return at
        else:
            return None


def _opening(tokens: Sequence[Token], after: int) -> int | None:
    """Where the brackets open that close just before `after`."""
    angles = 0
    for at, depth in walk(tokens, after, -1):
        if depth == 0:
            angles -= angle_step(tokens[at])
            if angles == 0:
                return at
    return None


def _core_types(tokens: Sequence[Token], at: int) -> tuple[int, bytes] | None:
    """An attribute cannot run, so the kernel's body gets a statement that says the same."""
    if tokens[at].text not in (b"__vector__", b"__cube__", b"__mix__") or text_at(tokens, at - 1) == b"define":
        return None
    following = list(walk(tokens, at, 1))
    if (body := _body(tokens, at)) is None:
        return None
    ratio = b"(1, 0)" if tokens[at].text == b"__cube__" else b"(0, 1)"
    if tokens[at].text == b"__mix__":
        close = next((index for index, depth in following if depth == 0), at)
        ratio = b" ".join(tokens[index].text for index, _ in following if index <= close)
    return body, b"OPKILN_KERNEL_CORES" + ratio.translate(None, b"\r\n")


def _workspace(tokens: Sequence[Token], at: int) -> tuple[int, bytes] | None:
    """The parameter that has the mark is the kernel's system workspace."""
    if tokens[at].text != b"__kfc_workspace__" or tokens[at].in_directive:
        return None
    rest = list(walk(tokens, at, 1))
    close = rest[-1][0] + 1 if rest else at
    name = next((index for index, depth in rest if depth == 0 and tokens[index].text == b","), close) - 1
    if text_at(tokens, close) != b")" or not is_name(tokens, name) or (body := _body(tokens, close)) is None:
        return None
    return body, b"OPKILN_SYSTEM_WORKSPACE(%b)" % tokens[name].text


def _body(tokens: Sequence[Token], at: int) -> int | None:
    return next((index for index, depth in walk(tokens, at, 1) if depth == 1 and tokens[index].text == b"{"), None)


def _first_statement(source: bytes, tokens: Sequence[Token], mark: int, body: int, statement: bytes) -> Edit:
    """A mark under an #if that ends before the body gives a statement under the same conditions."""
    end = tokens[body].end
    around_body = _conditions(source, tokens, body)
    groups = [lines for start, lines in _conditions(source, tokens, mark).items() if start not in around_body]
    if not groups:
        return Edit(end, end, b" " + statement)
    line = b"#line %d" % len(source[:end].splitlines())
    lines = [b"", *(each for group in groups for each in group), statement, *[b"#endif"] * len(groups), line, b""]
    return Edit(end, end, b"\n".join(lines))


def _conditions(source: bytes, tokens: Sequence[Token], at: int) -> dict[int, list[bytes]]:
    """For each #if that is open at a token, by its place: its directives so far."""
    groups: dict[int, list[bytes]] = {}
    for index, token in enumerate(tokens[:at]):
        if token.text != b"#" or not token.in_directive:
            continue
        word = text_at(tokens, index + 1)
        if word.startswith(b"if"):
            groups[index] = []
        if groups and word == b"endif":
            groups.popitem()
        elif groups and word.startswith((b"if", b"el")):
            last = next((each for each in tokens[index:] if not each.text), tokens[-1])
            groups[max(groups)].append(source[token.start : last.end])
    return groups
