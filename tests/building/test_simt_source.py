"""The rewriting of SIMT sources."""

import random
import re
from pathlib import Path

import pytest

from opkiln.building import build_kernels
from opkiln.building.simt_source import rewrite_simt
from opkiln.errors import BuildError
from opkiln.soc import resolve


def rewritten(*texts):
    """The last file, with its spaces and the numbers of places left out."""
    files = {Path(f"{at}.h"): text.encode() for at, text in enumerate(("simt_api/", *texts))}
    text = [*rewrite_simt(files).values()][-1].decode()
    return re.sub(r"OPKILN_|(?:(?<=SCOPE)|(?<=PASS)|(?<=LONG_LOOP))\(\d+\)|\s", "", text)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("f(threadIdx.x, s.blockIdx.y, blockIdx);", "f(BUILT_IN(threadIdx.x), s.blockIdx.y, blockIdx);"),
        ("blockDim.x = 2; ++gridDim.y; blockDim.z <<= 1; // threadIdx.x", None),
        ("#define ID blockIdx.x == 0", "#define ID BUILT_IN(blockIdx.x) == 0"),
        ("__simt_vf__ void f() {}", "__simt_vf__ void f() { LAUNCH_BOUNDS(1024) }"),
        ("LAUNCH_BOUND(N // n\n) void f() {}", "LAUNCH_BOUND(N // n\n) void f() { LAUNCH_BOUNDS((N)) }"),
        ("#define B __launch_bounds__(2048)\n__simt_vf__ B void f() {}", None),
        ("constexpr int f(volatile int* v) { return 1; }", None),
        (
            "void f(volatile int* v) { if (a) g(); if (b) *v = 1; }",
            "void f(volatile int* v) { FUNCTION_SCOPE if (a) g(); SCOPE if (b) SCOPE *v = 1; }",
        ),
        ("void f() { if (a) g(); while (b) {} }", None),
        (
            "auto f() const -> a::B<decltype(c), 2>& { return asc_any(1); } void g() { if (a) f(); }",
            "auto f() const -> a::B<decltype(c), 2>& { FUNCTION_SCOPE return asc_any(1); }"
            "void g() { FUNCTION_SCOPE SCOPE if (a) SCOPE f(); }",
        ),
        (
            "void g() { auto f = [&] { asc_any(1); }; int x[2]{asc_any(1)}; if (a) f(); }",
            "void g() { FUNCTION_SCOPE auto f = [&] { FUNCTION_SCOPE asc_any(1); }; int x[2]{asc_any(1)};"
            "SCOPE if (a) SCOPE f(); }",
        ),
        ("void g() { h(p()->a, T{asc_any(1)}); }", "void g() { FUNCTION_SCOPE h(p()->a, T{asc_any(1)}); }"),
        (
            "void g() { if (p()->a) { asc_any(1); } }",
            "void g() { FUNCTION_SCOPE SCOPE if (p()->a) SCOPE { asc_any(1); } }",
        ),
        (
            "int f() { if (a) x = asc_any(1); else if (b) {} return 0; }",
            "int f() { FUNCTION_SCOPE SCOPE if (a) SCOPE x = asc_any(1); else SCOPE if (b) {} return 0; }",
        ),
        (
            "void f() { do g(); while (asc_any(a)); h(); }",
            "void f() { FUNCTION_SCOPE SCOPE do SCOPE g(); while (asc_any(a)); h(); }",
        ),
        (
            "__simt_callee__ void f() {\n#pragma unroll\nfor (;; i += n) {} for (;; i += 4) {} }",
            "__simt_callee__ void f() { LONG_LOOP for (;; i += n, PASS) {} for (;; i += 4) {} }",
        ),
    ],
)
def test_what_is_rewritten(source, expected):
    assert rewritten(source) == re.sub(r"\s", "", expected or source)


def test_warp_calls_are_followed_through_other_files():
    header = "#define VOTE asc_all(1)\nint f() { return VOTE; }\n__global__ void k() { f(); }"
    assert rewritten(header, "void g() { f(); } void h() { k(); }") == "voidg(){FUNCTION_SCOPEf();}voidh(){k();}"


def test_any_text_keeps_its_lines():
    text = "if else for while do switch ( ) { } [ ] ; ; += f asc_any threadIdx.x __simt_vf__ __launch_bounds__"
    words = text.split()
    rng = random.Random(0)
    for _ in range(2000):
        text = " ".join(rng.choices([*words, "\n", "\n#define ", "f() {", "}"], k=30)).encode()
        assert rewrite_simt({Path("a"): text})[Path("a")].count(b"\n") == text.count(b"\n")


def test_a_long_chain_of_branches():
    chain = "else ".join(f"if (a == {at}) g();" for at in range(500))
    assert rewritten(f"void f() {{ {chain} else asc_any(1); }}").count("SCOPE") == 2 + 2 * 500


def test_a_soc_without_threads(tmp_path, build_dir):
    source = tmp_path / "threads.cpp"
    source.write_text("__simt_vf__ void f() { asc_syncthreads(); }\nvoid k() { asc_vf_call<f>(dim3(1)); }\n")
    with pytest.raises(
        BuildError, match=r"threads.cpp:1:\d+: error: this is SIMT code, and only ascend950 has SIMT threads"
    ):
        build_kernels(source, ["k"], resolve("ascend910b"), build_dir)
