"""Tiny kernels for the simulator's tests. A test module declares its own, and they compile together, once per SoC."""

import textwrap
from dataclasses import dataclass

import numpy as np
import pytest

SOCS = ("ascend950", "ascend910b")
on_950 = pytest.mark.parametrize("soc", ["ascend950"])
on_910b = pytest.mark.parametrize("soc", ["ascend910b"])

# Staged tensors are placed by address and synchronised by hand, so a snippet is free to use a TPipe's events and modes.
PRELUDE = """
using namespace AscendC;
// Only ascend950 has these names, and one source serves every SoC.
using complex32 = opkiln::sim::Complex<half>;
using complex64 = opkiln::sim::Complex<float>;

template <typename T>
GlobalTensor<T> Global(GM_ADDR address) {
    GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer(reinterpret_cast<T*>(address));
    return tensor;
}

template <typename T>
LocalTensor<T> StageIn(LocalMemAllocator<>& memory, GM_ADDR address, uint32_t bytes) {
    LocalTensor<uint8_t> tensor = memory.Alloc<uint8_t>(bytes);
    DataCopyPad(tensor, Global<uint8_t>(address), DataCopyExtParams(1, bytes, 0, 0, 0), {});
    return tensor.ReinterpretCast<T>();
}

template <typename T>
void StageOut(const LocalTensor<T>& tensor, GM_ADDR address, uint32_t bytes) {
    DataCopyPad(Global<uint8_t>(address), tensor.template ReinterpretCast<uint8_t>(),
                DataCopyExtParams(1, bytes, 0, 0, 0));
}
"""

# For the prelude of kernels that take bytes and choose the element type at run time.
BYTES_AS = """
template <typename T>
__attribute__((noinline)) LocalTensor<T> As(const LocalTensor<uint8_t>& bytes) { return bytes.ReinterpretCast<T>(); }
"""


def switch(selector, statements):
    """C++ that runs the statement whose index is `selector`."""
    cases = "".join(f"case {index}: {{ {statement} }} break;\n" for index, statement in enumerate(statements))
    return f"switch ({selector}) {{\n{cases}default: Trap();\n}}"


def if_950(code):
    """C++ that only ascend950 compiles."""
    return f"\n#if __NPU_ARCH__ == 3510\n{code}\n#endif\n"


def if_910b(code):
    return f"\n#if __NPU_ARCH__ == 2201\n{code}\n#endif\n"


@dataclass(frozen=True)
class Snippet:
    """A kernel. `tensors` maps its arguments' names to C++ element types; `p` holds its integer parameters."""

    owner: "Snippets"
    name: str
    body: str
    tensors: dict
    staged: bool

    def source(self):
        parameters = "".join(f"GM_ADDR {name}Address, " for name in self.tensors)
        before, after = [], []
        for index, (name, element) in enumerate(self.tensors.items()):
            if self.staged:
                before.append(f"auto {name} = StageIn<{element}>(memory, {name}Address, sizes[{index}]);")
                after.append(f"StageOut({name}, {name}Address, sizes[{index}]);")
            else:
                before.append(f"auto {name} = Global<{element}>({name}Address);")
        if self.staged:
            before = ["LocalMemAllocator<> memory;", *before, "PipeBarrier<PIPE_ALL>();"]
            after = ["PipeBarrier<PIPE_ALL>();", *after]
        return "\n".join(
            [
                f"void {self.name}({parameters}GM_ADDR integers) {{",
                "const int64_t* sizes = reinterpret_cast<int64_t*>(integers);",
                f"const int64_t* p = sizes + {len(self.tensors)};",
                *before,
                f'#line 1 "{self.name}"',
                self.body,
                f'#line 1 "after_{self.name}"',
                *after,
                "}",
            ]
        )

    def line_of(self, text):
        """The line, as findings give it, of the one line of the body that holds `text`."""
        (line,) = (number for number, line in enumerate(self.body.splitlines(), 1) if text in line)
        return line

    def arguments(self, arrays, integers):
        sizes = [arrays[name].nbytes for name in self.tensors]
        words = np.array([value % 2**64 for value in (*sizes, *map(int, integers))], np.uint64)
        return [*(arrays[name] for name in self.tensors), words]


class Snippets:
    """The kernels of one test module. `prelude` is C++ that they share."""

    def __init__(self, name, prelude=""):
        self.name = name
        self.prelude = textwrap.dedent(prelude)
        self.all = []

    def on_chip(self, body, **tensors):
        """A kernel whose arrays are LocalTensors: each is copied in before `body` and back after it."""
        return self._add(body, tensors, staged=True)

    def kernel(self, body, **tensors):
        """A kernel whose arrays are GlobalTensors."""
        return self._add(body, tensors, staged=False)

    def _add(self, body, tensors, staged):
        self.all.append(Snippet(self, f"{self.name}_{len(self.all)}", textwrap.dedent(body).strip(), tensors, staged))
        return self.all[-1]

    def source(self):
        return "\n".join([PRELUDE, self.prelude, *(snippet.source() for snippet in self.all), ""])
