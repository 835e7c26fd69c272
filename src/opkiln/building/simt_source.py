"""Rewrites SIMT code for what macros cannot do: built-in variables, launch bounds, and where threads meet.

Every line stays where it is.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from opkiln.building.front_ends import uses_simt
from opkiln.building.tokens import Edit, apply_edits, is_name, text_at, tokenize

_BUILT_INS = {b"threadIdx", b"blockIdx", b"blockDim", b"gridDim"}
_ENTRIES = {b"__simt_vf__", b"__global__"}
_BOUNDS = {b"__launch_bounds__", b"LAUNCH_BOUND", b"__maxnreg__"}
_HIDDEN_BOUNDS = re.compile(rb"#[ \t]*define\b(?:.*\\\r?\n)*.*\b(?:%b)" % b"|".join(_BOUNDS))
_MARKS = re.compile(rb"\b(?:__simt_callee__|%b)\b|\bextern\s+__ubuf__" % b"|".join(_BUILT_INS | _ENTRIES | _BOUNDS))
# The threads of a warp meet at these.
_WARP_CALL = re.compile(
    rb"\b(?:asc_(?:shfl\w*|reduce_\w+|all|any|ballot|activemask)|Warp\w+Sync|WarpActiveMask|Uni|volatile)\b"
)
_VOLATILE_NAME = re.compile(rb"\bvolatile [\w *&]*?(\w+) [;=,)\[]")
_GROUP_CALLS = b"shfl shfl_up shfl_down shfl_xor any all ballot sync coalesced_threads binary_partition".split()
_ASSIGNMENT = re.compile(rb"\s*(?:=(?!=)|(?:[-+*/%&|^]|<<|>>)=|\+\+|--)")
_LOOP_PRAGMA = re.compile(rb"(?m)^[ \t]*#[ \t]*pragma[ \t]+(?:(?:GCC |no)?unroll|clang loop)\b[^\r\n]*")
_CONTROL = {b"if", b"switch", b"for", b"while", b"do"}
_CLOSERS = {b"(": b")", b"{": b"}", b"[": b"]"}
_DEFAULT_BOUNDS = b"1024"


class _Function(NamedTuple):
    name: bytes
    head: range
    body: range

    @property
    def whole(self) -> range:
        return range(self.head.start, self.body.stop)


def rewrite_simt(texts: dict[Path, bytes]) -> dict[Path, bytes]:
    """Takes all the files of a build, since a warp call may be several functions away."""
    if not uses_simt(texts.values()):
        return texts
    code = b"\n".join(texts.values())
    warp_names = set(_WARP_CALL.findall(code)) | set(_GROUP_CALLS if b"cooperative_groups" in code else ())
    sources = {file: _Source(text) for file, text in texts.items() if warp_names or _MARKS.search(text)}
    while more := {name for source in sources.values() for name in source.callers_of(warp_names)} - warp_names:
        warp_names |= more
    default_bounds = b"" if _HIDDEN_BOUNDS.search(code) else _DEFAULT_BOUNDS
    return texts | {file: source.rewritten(warp_names, default_bounds) for file, source in sources.items()}


class _Source:
    def __init__(self, text: bytes) -> None:
        self.text = text
        self.with_directives = list(tokenize(text))
        self.tokens = [token for token in self.with_directives if not token.in_directive]
        self.words = [token.text for token in self.tokens]
        self.partner: dict[int, int] = {}
        open_brackets: list[int] = []
        for at, word in enumerate(self.words):
            if word in _CLOSERS:
                open_brackets.append(at)
            elif open_brackets and word == _CLOSERS[self.words[open_brackets[-1]]]:
                self.partner |= {open_brackets[-1]: at, at: open_brackets.pop()}
        self.functions = list(self._functions())
        # From the back, so that each finds the ends of those within it.
        self.ends: dict[int, int] = {}
        for at in reversed(range(len(self.words))):
            if self.words[at] in _CONTROL:
                last = self._parts(at)[-1].stop
                self.ends[at] = self._semicolon_end(last) if self.words[at] == b"do" else last

    def callers_of(self, names: set[bytes]) -> Iterator[bytes]:
        """The functions and macros that mention one of them, apart from those that threads start in."""
        for function in self.functions:
            if self._mentions(function.whole, names) and not self._mentions(function.head, _ENTRIES):
                yield function.name
        macro = b""
        for at, token in enumerate(self.with_directives):
            if not (token.in_directive and token.text):
                macro = b""
            elif text_at(self.with_directives, at - 1) == b"define":
                macro = token.text
            elif macro and token.text in names:
                yield macro

    def rewritten(self, warp_names: set[bytes], default_bounds: bytes) -> bytes:
        edits = [*self._built_ins(), *self._outer_dynamic_arrays()]
        starts: dict[int, bytes] = {}
        strided: set[int] = set()
        for function in self.functions:
            if self._mentions(function.head, {b"constexpr"}):
                continue
            bounds = self._bounds(function.head, default_bounds)
            prologue = b" OPKILN_LAUNCH_BOUNDS(%b)" % bounds if bounds else b""
            if self._mentions(function.whole, warp_names):
                code = b" ".join(self.words[function.whole.start : function.whole.stop])
                names = warp_names.union(_VOLATILE_NAME.findall(code))
                prologue += b" OPKILN_FUNCTION_SCOPE(%d)" % function.body.start
                starts |= {at: b" OPKILN_SCOPE(%d) " % at for at in self._branches(function.body, names)}
            strided.update(self._strided_loops(function))
            end = self.tokens[function.body.start].end
            edits.append(Edit(end - 1, end, b"{" + prologue))
        for loop in strided:
            starts[loop] = starts.get(loop, b"") + b" OPKILN_LONG_LOOP(%d) " % loop
            starts[self.partner[loop + 1]] = b", OPKILN_PASS(%d)" % loop
        edits += [Edit(self.tokens[at].start, self.tokens[at].start, text) for at, text in starts.items()]
        text = apply_edits(self.text, edits)
        # Such a pragma must come right before its loop.
        return _LOOP_PRAGMA.sub(b"", text) if starts else text

    def _word(self, at: int) -> bytes:
        return text_at(self.tokens, at)

    def _mentions(self, span: range, names: set[bytes]) -> bool:
        return not names.isdisjoint(self.words[span.start : span.stop])

    def _functions(self) -> Iterator[_Function]:
        """Lambdas too, under the name of the variable that holds them."""
        for body, end in self.partner.items():
            if self.words[body] != b"{":
                continue
            if (name := self._name_before(body)) is None:
                continue
            start = name
            while self._word(start - 1) not in (b";", b"{", b"}"):
                start -= 1
            if self._word(name) == b"]":
                name = self.partner.get(name, name) - 2
            yield _Function(
                self._word(name) if is_name(self.tokens, name) else b"", range(start, body), range(body, end)
            )

    def _name_before(self, body: int) -> int | None:
        """The name of the function that a brace starts, or the end of a lambda's captures."""
        close = body - 1
        if self._word(close) == b"]":
            return close if self._word(self.partner.get(close, close) - 1) in (b"=", b"(", b",") else None
        at = close
        while self._word(at) not in (b";", b"{", b"}", b"(", b"=", b"->"):
            at = min(at, self.partner.get(at, at)) - 1
        if has_trailing_type := self._word(at) == b"->":
            close = at - 1
        while self._word(close) in (b"const", b"noexcept", b"mutable", b"override"):
            close -= 1
        if self._word(close) != b")" or close not in self.partner:
            return None
        name = self.partner[close] - 1
        if has_trailing_type and self._word(name) != b"]" and self._word(name - 1) not in (b"auto", b"::"):
            return None
        return None if self._word(name) in _CONTROL or self._word(name) == b"constexpr" else name

    def _bounds(self, head: range, default: bytes) -> bytes:
        """The most threads that a function takes, if threads start in it."""
        stated = [at for at in head if self.words[at] in _BOUNDS and at + 1 in self.partner]
        if not stated:
            return default if self._mentions(head, _ENTRIES) else b""
        # Which of several holds depends on an #if.
        if len(stated) > 1:
            return b""
        first, last = self.tokens[stated[0] + 1], self.tokens[self.partner[stated[0] + 1]]
        value = re.sub(rb"//[^\r\n]*|[\r\n]", b" ", self.text[first.start : last.end])
        if self.words[stated[0]] != b"__maxnreg__":
            return value
        return b"%b <= 16 ? 2048 : %b <= 32 ? 1024 : %b <= 64 ? 512 : 256" % (value, value, value)

    def _branches(self, body: range, warp_names: set[bytes]) -> Iterator[int]:
        """The start of each branch or loop with warp calls, and of the statements that it chooses or repeats."""
        tails = set()
        for at in body:
            if self.words[at] not in _CONTROL or at in tails:
                continue
            parts = self._parts(at)
            if self.words[at] == b"do":
                tails.add(parts[0].stop)
            if self._mentions(range(at, self._end(at)), warp_names):
                yield at
                # A switch jumps into its body, past anything that would stand before it.
                yield from (part.start for part in parts if self.words[at] != b"switch")

    def _strided_loops(self, function: _Function) -> Iterator[int]:
        """The `for` loops of threads that add something other than a number in each pass."""
        is_for_threads = self._mentions(function.head, {b"__simt_callee__", *_ENTRIES})
        if not is_for_threads and not self._mentions(function.body, _BUILT_INS):
            return
        for at in function.body:
            if self.words[at] == b"for" and at + 1 in self.partner:
                *others, step = b" ".join(self.words[at + 2 : self.partner[at + 1]]).split(b";")
                if others and re.search(rb"\+ = (?!\d\w*$)", step):
                    yield at

    def _parts(self, control: int) -> list[range]:
        condition = control + 1 + (self._word(control + 1) == b"constexpr")
        start = control + 1 if self.words[control] == b"do" else self.partner.get(condition, condition) + 1
        parts = [range(start, self._end(start))]
        if self.words[control] == b"if" and self._word(parts[0].stop) == b"else":
            parts.append(range(parts[0].stop + 1, self._end(parts[0].stop + 1)))
        return parts

    def _end(self, statement: int) -> int:
        if self._word(statement) == b"{":
            return self.partner.get(statement, statement) + 1
        return self.ends.get(statement) or self._semicolon_end(statement)

    def _semicolon_end(self, at: int) -> int:
        while self._word(at) not in (b";", b"}"):
            at = max(at, self.partner.get(at, at)) + 1
        return at + (self._word(at) == b";")

    def _built_ins(self) -> Iterator[Edit]:
        """Makes `threadIdx.x` a plain number, for templates and `auto`. A variable of that name is none the worse."""
        tokens = self.with_directives
        for at, token in enumerate(tokens):
            if token.text not in _BUILT_INS or text_at(tokens, at + 1) != b".":
                continue
            if text_at(tokens, at + 2) not in (b"x", b"y", b"z") or text_at(tokens, at - 1) in (b".", b"->", b"::"):
                continue
            end = tokens[at + 2].end
            is_stepped = at >= 2 and self.text[tokens[at - 2].start : tokens[at - 1].end] in (b"++", b"--")
            if not is_stepped and not _ASSIGNMENT.match(self.text, end):
                yield Edit(token.start, end, b"OPKILN_BUILT_IN(%b)" % self.text[token.start : end])

    def _outer_dynamic_arrays(self) -> Iterator[Edit]:
        """Outside a function no core runs `extern __ubuf__ T x[];`, so the name becomes a call."""
        for at, word in enumerate(self.words):
            if (
                word != b"extern"
                or self._word(at + 1) != b"__ubuf__"
                or any(at in each.body for each in self.functions)
            ):
                continue
            end = self._end(at)
            if self.words[end - 3 : end] != [b"[", b"]", b";"]:
                continue
            name, last = self.tokens[end - 4], self.tokens[end - 1]
            element = b" ".join(self.words[at + 2 : end - 4])
            line = self.text.count(b"\n", 0, last.end) + 1
            definition = b"\n#define %b OPKILN_DYNAMIC_ARRAY(%b)\n#line %d\n" % (name.text, element, line)
            yield Edit(self.tokens[at].start, last.end, definition)
