"""Launches become C++ without any line moving."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from opkiln.building.launches import rewrite
from opkiln.building.plain_copies import write_plain_copies

quick = settings(max_examples=300, derandomize=True, database=None, deadline=None)

CALLEES = [
    "k",
    "::a::b::k",
    "a<int>::template k<1>",
    "k<A<B<int>>, (1 > 2), 1 << 3, x[0]>",
    "k<>",
    "k\n  <1, /* > */ '>'>",
    "(*pointer)",
    "table[i > 0].kernel",
    "self->kernel",
    "Pick<2>(a, b)",
    "k##T",
    "核",
]
CONFIGS = [
    "1",
    "1'000, 0, s",
    "n >> 1, nullptr",
    "static_cast<A<B<int>>>(x), 0, s",
    "a > b, static_cast<A<B<C<int>>>>(x)",
    "a < b ? a : b",
    'f(">>>"),\n 0',
    "N<2>",
    "N<A<B<2>>>",
]
AFTER = ["", ", v<a<b<c>>>", ", f<a<b<c>>>(x)"]
BEFORE = ["", "x = a > b;", "if (a < b) ", "else ", "return ", "{", "#include <map>\n", "#endif\n", "case 1: ", "f(), "]
INERT = [
    "// k<<<1>>>();\n",
    "// \\\n k<<<1>>>();\n",
    "/* k<<<1>>>(); */",
    '"\\" k<<<1>>>()";',
    'R"x(")" k<<<1>>>();)x";',
    "#error don't k<<<1>>>\n",
    "friend S& operator<<<T>(S&, A<B<C<T>>>);",
    "k<<<1, 0;",
    ";<<<1>>>();",
]


@quick
@given(st.lists(st.tuples(*map(st.sampled_from, (INERT, BEFORE, CALLEES, CONFIGS, AFTER))), min_size=1, max_size=3))
def test_launches_are_rewritten_and_nothing_else(parts):
    source = "".join("\n{}\n{}{} <<<{}>>> (a){};".format(*part) for part in parts)
    plain = "".join("\n{}\n{} OPKILN_LAUNCH({} )({}) (a){};".format(*part) for part in parts)
    assert rewrite(source.encode()).decode() == plain


@pytest.mark.parametrize(
    ("source", "plain"),
    [
        (
            "#define GO(k) (k)<<<1, \\\r\n 0>>>\nA<B<C<D>>> x;",
            "#define GO(k)  OPKILN_LAUNCH((k))(1, \\\r\n 0)\nA<B<C<D>>> x;",
        ),
        ("#define GO (k)<<<1>>>()", "#define GO  OPKILN_LAUNCH((k))(1)()"),
        ("a<<<1>>>(), b<<<2>>>();", " OPKILN_LAUNCH(a)(1)(),  OPKILN_LAUNCH(b)(2)();"),
        ("k<<<\n#if A > 1\n1\n#endif\n>>>();", " OPKILN_LAUNCH(k)(\n#if A > 1\n1\n#endif\n)();"),
        ("__cube__ void k(T a = {}) {}", "__cube__ void k(T a = {}) { OPKILN_KERNEL_CORES(1, 0)}"),
        ("__mix__(1,\n2) void k() {}", "__mix__(1,\n2) void k() { OPKILN_KERNEL_CORES( 1 , 2 )}"),
        ("__vector__ void k() {}", "__vector__ void k() { OPKILN_KERNEL_CORES(0, 1)}"),
        ("k(__kfc_workspace__ T* w, U u) {}", "k(__kfc_workspace__ T* w, U u) { OPKILN_SYSTEM_WORKSPACE(w)}"),
        ("k(T* __kfc_workspace__ w) {}", "k(T* __kfc_workspace__ w) { OPKILN_SYSTEM_WORKSPACE(w)}"),
        (
            "k(__kfc_workspace__ T*) {} k(__kfc_workspace__ T w);",
            "k(__kfc_workspace__ T*) {} k(__kfc_workspace__ T w);",
        ),
        ("#if A\n__cube__ void k() {}\n#endif", "#if A\n__cube__ void k() { OPKILN_KERNEL_CORES(1, 0)}\n#endif"),
        (
            "#if A == 1\n#else\n__cube__\n#endif\nvoid k() {}",
            "#if A == 1\n#else\n__cube__\n#endif\nvoid k() {"
            "\n#if A == 1\n#else\nOPKILN_KERNEL_CORES(1, 0)\n#endif\n#line 5\n}",
        ),
        ("__cube__ void k(); void f() {}", "__cube__ void k(); void f() {}"),
    ],
)
def test_edges(source, plain):
    assert rewrite(source.encode()).decode() == plain


PIECES = [
    *"<>()[]{};,#'\"\\\r\n k0",
    "<<<",
    ">>>",
    "::",
    "/*",
    "*/",
    "//",
    'R"(',
    "__mix__",
    "__cube__",
    "__vector__",
    "define",
    "\0",
]


@quick
@given(st.lists(st.sampled_from(PIECES), max_size=30).map(lambda pieces: "".join(pieces).encode()))
def test_any_text_keeps_its_line_ends(source):
    assert re.findall(rb"[\r\n]", rewrite(source)) == re.findall(rb"[\r\n]", source)


def test_a_variable_template_of_options_needs_no_copy(tmp_path):
    plain = b"struct A {\n    static constexpr CastTrait kCast = {};\n};"
    template = plain.replace(b"\n    ", b"\n    template <typename T>\r\n    ")
    texts = {tmp_path / "plain.h": plain, tmp_path / "template.h": template}
    assert list(write_plain_copies(texts, [], tmp_path)) == [tmp_path / "plain.h"]
