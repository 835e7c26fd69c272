"""What PTO refuses at compile time, and the words for it."""

import subprocess

import pytest
from toolbox import CXX

from opkiln.errors import BuildError

FLOATS = "Tile<TileType::Vec, float,"
RULES = {
    f"{FLOATS} 4, 7> a;": "each row of a row-major tile must be a multiple of 32 bytes",
    f"{FLOATS} 7, 8, BLayout::ColMajor> a;": "each column of a column-major tile must be a multiple of 32 bytes",
    f"{FLOATS} DYNAMIC, 8> a;": "only its valid region can be DYNAMIC",
    f"{FLOATS} 4, 8, BLayout::RowMajor, 5> a;": "a tile's valid region must lie within its Rows and Cols",
    f"{FLOATS} 512, 256> a;": "a tile must fit in the memory that its TileType names on this SoC",
    f"{FLOATS} 16, 8, BLayout::ColMajor, 16, 8, SLayout::RowMajor, 64> a;": "a fractal has 512 bytes",
    "TileLeft<half, 16, 24> a;": "a boxed tile must be whole fractals",
    "Tile<TileType::Vec, long double, 4, 8> a;": "a tile's elements must be integers or floats",
    f"{FLOATS} 4, 8> a(4, 8);": "a tile's constructor takes one value for each",
    f"{FLOATS} 4, 8> a; a.SetValidRow(2);": "only a tile whose valid rows are DYNAMIC can change them",
    f"{FLOATS} 4, 8> a; TASSIGN<16>(a);": "a tile's address must be a multiple of 32",
    f"{FLOATS} 4, 8> a; TASSIGN<(256 << 10) - 96>(a);": "at this address the tile passes the end of the memory",
    "Shape<1, 1, 1, DYNAMIC, DYNAMIC> a(4);": "a Shape takes one value for each axis that is DYNAMIC",
    "TileLeft<half, 16, 16> a; TFILLPAD<decltype(a), PadValue::Max>(a, a);": "this form of TFILLPAD pads with zeros",
    "TSYNC<Op::TADD>();": "on Ascend950 TSYNC<Op> takes only the operations of MTE2 and MTE3",
    "TPipe<0, DIR_C2V, 1024, 0> a(nullptr, 0, 0);": "a TPipe needs at least one slot",
}


def kernel_of(statements):
    blocks = "".join(f"{{ {each} }}\n" for each in statements)
    return (
        f'#include <pto/pto-inst.hpp>\nusing namespace pto;\nextern "C" __global__ AICORE void rules() {{\n{blocks}}}\n'
    )


@pytest.fixture(scope="module")
def errors(repository):
    command = [*CXX, "-std=c++17", "-fsyntax-only", "-w", "-D__NPU_ARCH__=3510"]
    command += [*(f"-I{repository / part}/include" for part in ("op_kernel", "tiling")), "-xc++", "-"]
    done = subprocess.run(command, input=kernel_of(RULES), capture_output=True, text=True, check=False)
    return [line for line in done.stderr.splitlines() if " error: static" in line]


@pytest.mark.parametrize("rule", list(RULES.values()))
def test_the_error_states_the_rule(errors, rule):
    assert any(rule in error for error in errors)


def test_a_build_reports_it_at_the_tile(build_source, tmp_path):
    statement, rule = next(iter(RULES.items()))
    (tmp_path / "rules.cpp").write_text(kernel_of([statement]))
    with pytest.raises(BuildError, match=rf"rules.cpp:4:\d+: error: .*{rule}"):
        build_source(tmp_path / "rules.cpp", ["rules"], "ascend950")
