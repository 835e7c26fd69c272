"""Declarations of on-chip arrays become references, and nothing else changes."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from opkiln.building.arrays import rewrite_arrays

ALIGNED = "__attribute__((aligned(64)))"


def bound(position, alignment="1"):
    return f" = OPKILN_DECLARED_ARRAY({position}, ({alignment}))"


@pytest.mark.parametrize(
    ("statement", "expected"),
    [
        ("__ubuf__ float x[N];", f"__ubuf__ float (&x)[N]{bound('VECCALC')};"),
        ("__cc__ a::T<1> x[n[0]]\n[2];", f"__cc__ a::T<1> (&x)[n[0]]\n[2]{bound('CO1')};"),
        ("static __ca__ T x[1], y[2];", f" __ca__ T (&x)[1]{bound('A2')}, (&y)[2]{bound('A2')};"),
        ("__ubuf__ P<A, B> x{}, y;", f"__ubuf__ P<A, B> (&x){bound('VECCALC')}, (&y){bound('VECCALC')};"),
        ("__ubuf__ T x[1] = {}, y[2];", f"__ubuf__ T (&x)[1]  {bound('VECCALC')}, (&y)[2]{bound('VECCALC')};"),
        (f"__ubuf__ T x[1] {ALIGNED};", f"__ubuf__ T (&x)[1] {ALIGNED}{bound('VECCALC', '64')};"),
        (f"{ALIGNED} __ubuf__ T x[1];", f"{ALIGNED} __ubuf__ T (&x)[1]{bound('VECCALC', '64')};"),
        (f"__ubuf__ {ALIGNED} T x[1];", f"__ubuf__ {ALIGNED} T (&x)[1]{bound('VECCALC', '64')};"),
        ("extern __ubuf__ char x[];", f" __ubuf__ char (&x)[]{bound('VECCALC')};"),
        ("if (a) {} __biasbuf__ T x[1];", f"if (a) {{}} __biasbuf__ T (&x)[1]{bound('C2')};"),
        ("__align__(2 * 64) __ubuf__ T x[1];", f"__align__(2 * 64) __ubuf__ T (&x)[1]{bound('VECCALC', '2 * 64')};"),
        (
            "alignas(sizeof(long\nint)>>1) __ca__ T x[1];",
            f"alignas(sizeof(long\nint)>>1) __ca__ T (&x)[1]{bound('A2', 'sizeof(long int)>>1')};",
        ),
    ],
)
def test_a_declaration_is_bound(statement, expected):
    around = "namespace n {{ void f() {{ {} }} }}"
    assert rewrite_arrays(around.format(statement).encode()).decode() == around.format(expected)


@pytest.mark.parametrize(
    "source",
    [
        "void f(__ubuf__ float x[4], __ubuf__ float y[]) { g(x[0]); }",
        "void f() { __ubuf__ float* p[4]; __ubuf__ float *q = p[0], r = q[1]; __ubuf__ T& s = q[0]; }",
        "void f() { typedef __ubuf__ float Row[4]; Box<__ubuf__ float> boxes[2]; }",
        "void f() { __ubuf__ float* p = {}; __ubuf__ float x[2] = {1, 2}; }",
        "void f() { /* __ubuf__ float x[4]; */ }",
        '#include <a>\nextern "C" { namespace n { extern __ubuf__ char x[]; } }',
    ],
)
def test_other_uses_of_a_qualifier_stay(source):
    assert rewrite_arrays(source.encode()).decode() == source


@settings(max_examples=300, derandomize=True, database=None, deadline=None)
@given(st.lists(st.sampled_from(["__ubuf__ T x[1]", "__cb__", "static", "alignas", "#define", *'x[](){};,*\n"/'])))
def test_no_text_moves_a_line(words):
    source = " ".join(words).encode()
    assert rewrite_arrays(source).count(b"\n") == source.count(b"\n")
