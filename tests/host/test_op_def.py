"""What an OpDef says for each SoC, and the mistakes in one that are refused."""

import re

import pytest

from opkiln import BuildError
from opkiln.codegen import write_if_changed


def combinations(definition):
    return list(zip(*(parameter.dtypes for parameter in (*definition.inputs, *definition.outputs)), strict=True))


def test_lists_multiply_the_stated_combinations_and_followers_copy(built):
    assert combinations(built["struct_style"].definition) == [
        (x, x, sizes, x, x) for x in ("float32", "float16") for sizes in ("int32", "int64")
    ]


def test_parameters_and_attributes(built):
    definition = built["struct_style"].definition
    assert [(p.name, p.kind, p.tiling_reads_values) for p in definition.inputs] == [
        ("x", "required", False),
        ("bias", "optional", False),
        ("sizes", "required", True),
        ("extras", "dynamic", False),
    ]
    assert definition.outputs[0].initial_value == 1.5
    assert {attr.kind: attr.default for attr in definition.attrs} == {
        "bool": True,
        "int": -3,
        "float": 0.25,
        "string": "same",
        "list_bool": [False, True],
        "list_int": [4, 5],
        "list_float": [2.5],
        "list_list_int": [[1], [2, 3]],
    }
    assert definition.socs == ("ascend950", "ascend910b", "ascend310p")


def test_a_config_replaces_dtypes_and_the_kernel_file_on_its_soc(built, build_ops):
    (narrow,) = build_ops(soc="ascend910b", root=built["struct_style"].folder.parent, kernels=False)
    assert combinations(narrow.definition) == [
        ("bfloat16", "bfloat16", sizes, "bfloat16", "bfloat16") for sizes in ("int32", "int64")
    ]
    assert narrow.definition.kernel_file == "struct_style_a2"
    assert built["struct_style"].definition.kernel_file == "struct_style"


# One library makes each mistake in turn, picked when it is loaded, so that it is compiled once.
MISTAKES = {
    'Input("b");': "'b' has no DataType, DataTypeList or Follow",
    'Input("b").DataType({});': "'b' has an empty list of dtypes",
    'Input("b").DataType({ge::DT_INT8});': "'b' lists 1 dtypes; it needs 2, as 'x' lists 2 dtypes",
    'Input("b").Follow("c");': "'b' follows 'c', which is not an input",
    'Input("b").Follow("b");': "'b' follows a chain of inputs that never ends",
    'Attr("n");': "the attribute 'n' has no type, such as Int() or Bool()",
}
MISTAKEN = """#include <cstdlib>
#include "register/op_def_registry.h"
namespace ops {
struct Wrong : OpDef {
    explicit Wrong(const char* name) : OpDef(name) {
        Input("x").DataType({ge::DT_FLOAT, ge::DT_INT8});
        Output("y").Follow("x");
        AICore().AddConfig("ascend950");
        switch (std::atoi(std::getenv("MISTAKE"))) { CASES }
    }
};
OP_ADD(Wrong);
}
""".replace("CASES", " ".join(f"case {index}: {code} break;" for index, code in enumerate(MISTAKES)))


@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_malformed_op_def_fails_the_build(build_dir, build_ops, monkeypatch, mistake):
    root = build_dir / "malformed_tree"
    write_if_changed(root / "wrong/op_host/wrong.cpp", MISTAKEN)
    monkeypatch.setenv("MISTAKE", str(list(MISTAKES).index(mistake)))
    with pytest.raises(BuildError, match=re.escape(f"the OpDef of Wrong is malformed: {MISTAKES[mistake]}") + "$"):
        build_ops(root=root, kernels=False)
