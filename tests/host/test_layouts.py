"""Layouts read from a host library, and the structs that kernels get from them."""

import struct
import subprocess
from pathlib import Path

import pytest
from toolbox import CXX

from opkiln import BuildError
from opkiln.layouts import Field, Layout, kernel_tiling_header
from opkiln.layouts.dwarf import read_layouts

WORD = Field("word", 0, "uint64", 8)


@pytest.fixture(scope="module")
def layouts(built):
    return read_layouts(built["macro_style"].host_library)


def test_offsets_and_registrations(layouts):
    layout = layouts["optiling::MacroTiling"]
    assert (layout.size, layout.from_macros, layout.registered_for) == (48, True, ("MacroStyle",))
    assert [(f.name, f.offset, f.kind, f.shape) for f in layout.fields] == [
        ("rank", 0, "uint8", ()),
        ("elements", 8, "int64", ()),
        ("scale", 16, "float32", ()),
        ("window", 24, "struct", ()),
        ("dims", 32, "uint32", (3,)),
    ]
    assert layouts["optiling::KeyedTiling"].registered_for == ("MacroStyle_7",)


def test_short_data_gives_the_fields_that_it_holds_whole(layouts):
    assert layouts["optiling::MacroTiling"].decode(struct.pack("<B7xq3x", 1, -2)) == {"rank": 1, "elements": -2}


def test_the_kernels_structs_have_the_hosts_offsets(layouts):
    checks = """#include <cstddef>
static_assert(offsetof(OPKILN_TILING_TYPE, elements) == 8 && offsetof(MacroTiling, window.pads[1]) == 28);
static_assert(offsetof(MacroTiling, dims[2]) == 40 && sizeof(KeyedTiling::word) == 8);
"""
    command = [*CXX, "-std=c++17", "-fsyntax-only", "-w", "-xc++", "-"]
    command.append(f"-I{Path(__file__).parents[2]}/tiling/include")
    source = kernel_tiling_header(layouts, "MacroStyle") + checks
    done = subprocess.run(command, input=source, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize(
    ("classes", "message"),
    [
        (
            [("A", WORD, "Op"), ("B", WORD, "Op")],
            "REGISTER_TILING_DATA_CLASS gives Op both A and B; it needs one class",
        ),
        (
            [("a::T", WORD, "Op"), ("b::T", Field("other", 0, "int64", 8), "Op_1")],
            "a::T and b::T would have one name in the kernel; rename one of them",
        ),
        (
            [("A", Field("pointer", 0, "bytes", 8), "Op")],
            "the field pointer of A needs to be a number, an array of numbers, or a struct declared with "
            "BEGIN_TILING_DATA_DEF",
        ),
    ],
)
def test_classes_that_a_kernel_cannot_have(classes, message):
    layouts = {name: Layout(name, 8, (field,), True, (key,)) for name, field, key in classes}
    with pytest.raises(BuildError) as caught:
        kernel_tiling_header(layouts, "Op")
    assert str(caught.value) == message
