"""Rewrites declarations such as `__ubuf__ float x[N];` into references to the simulated core's own memory."""

import re
from collections.abc import Iterator, Sequence

from opkiln.building.tokens import Edit, Token, angle_step, apply_edits, is_name, text_at, tokenize, walk

_POSITIONS = {
    b"__ubuf__": b"VECCALC",
    b"__cbuf__": b"A1",
    b"__ca__": b"A2",
    b"__cb__": b"B2",
    b"__cc__": b"CO1",
    b"__biasbuf__": b"C2",
    b"__fbuf__": b"C2PIPE2GM",
}
_MARK = re.compile(rb"\b(?:%b)[^;{}*&=\[]*[\[;{]" % b"|".join(_POSITIONS))
_STORAGE = (b"static", b"extern")
_ALIGNMENT = (b"__align__", b"alignas")
_ATTRIBUTE = b"__attribute__"
_NOT_AN_ARRAY = {b"*", b"&", b"=", b"typedef", b"using", b"return"}


def rewrite_arrays(source: bytes) -> bytes:
    """Every line stays where it is. Arrays outside functions are left alone, since no core runs their declarations."""
    if not _MARK.search(source):
        return source
    tokens = list(tokenize(source))
    edits = []
    is_namespace: list[bool] = []
    start = 0
    for at, token in enumerate(tokens):
        if token.text == b"{" and not token.in_directive:
            words = [each.text for each in tokens[start:at] if not each.in_directive]
            is_namespace.append(b"namespace" in words or (len(words) == 2 and words[0] == b"extern"))
        elif token.text == b"}" and not token.in_directive:
            del is_namespace[-1:]
        elif token.text in _POSITIONS and (token.in_directive or not all(is_namespace)):
            edits += _declaration(tokens, at)
        if token.text in (b";", b"{", b"}"):
            start = at + 1
    return apply_edits(source, edits)


def _declaration(tokens: Sequence[Token], qualifier: int) -> list[Edit]:
    before = []
    for at, depth in walk(tokens, qualifier, -1):
        if tokens[at].text in (b"}", b":"):
            break
        before.append((at, depth))
    after = list(walk(tokens, qualifier, 1))
    names = list(_declarators(tokens, after))
    ends_statement = bool(after) and text_at(tokens, after[-1][0] + 1) in (b";", b"")
    if not names or not ends_statement or text_at(tokens, qualifier - 1) in (b"<", b","):
        return []
    specifiers = [at for at, depth in (*before, *after) if depth == 0 and at < names[0][0]]
    if any(tokens[at].text in _NOT_AN_ARRAY for at in specifiers):
        return []
    alignment = next((_arguments(tokens, at) for at, depth in (*before, *after) if _aligns(tokens, at, depth)), b"1")
    binding = b" = OPKILN_DECLARED_ARRAY(%b, (%b))" % (_POSITIONS[tokens[qualifier].text], alignment)
    edits = [Edit(tokens[at].start, tokens[at].end, b"") for at in specifiers if tokens[at].text in _STORAGE]
    for name, last in names:
        edits.append(Edit(tokens[name].start, tokens[name].end, b"(&%b)" % tokens[name].text))
        if tokens[last].text == b"}":
            initialiser = range(last - 1 - (tokens[last - 2].text == b"="), last + 1)
            edits += [Edit(tokens[at].start, tokens[at].end, b"") for at in initialiser]
        edits.append(Edit(tokens[last].end, tokens[last].end, binding))
    return edits


def _declarators(tokens: Sequence[Token], following: Sequence[tuple[int, int]]) -> Iterator[tuple[int, int]]:
    """Each `name` or `name[A][B]`, with any attributes and `{}` or `= {}`, as its first and last token."""
    name, angles, in_attribute = None, 0, False
    for at, depth in following:
        angles += angle_step(tokens[at]) if depth == 0 else 0
        if depth != 0 or angles != 0:
            continue
        is_empty = (b"{", b"}") in [(text_at(tokens, at + step), text_at(tokens, at + step + 1)) for step in (-1, 1)]
        if in_attribute or tokens[at].text == _ATTRIBUTE:
            in_attribute = not in_attribute  # only its name and its last bracket are at this depth
        elif is_name(tokens, at):
            name = None if text_at(tokens, at - 1) in (b"*", b"&") else at
        elif tokens[at].text != b"]" and not is_empty:
            name = None
        if name is not None and text_at(tokens, at + 1) in (b",", b";", b""):
            yield name, at


def _aligns(tokens: Sequence[Token], at: int, depth: int) -> bool:
    is_attribute = tokens[at].text in (b"aligned", b"__aligned__") and text_at(tokens, at - 3) == _ATTRIBUTE
    return text_at(tokens, at + 1) == b"(" and (is_attribute or (depth == 0 and tokens[at].text in _ALIGNMENT))


def _arguments(tokens: Sequence[Token], call: int) -> bytes:
    words = []
    for at, depth in walk(tokens, call, 1):
        if depth == 0:
            break
        words.append(b" " * (tokens[at].start > tokens[at - 1].end) + tokens[at].text)
    return b"".join(words[1:])
