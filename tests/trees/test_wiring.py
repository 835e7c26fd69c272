"""What is read from CMake files and settings. Nothing is compiled."""

import json
import os

import pytest

from opkiln.discovery import discover
from opkiln.errors import BuildError, UsageError
from opkiln.wiring import evaluate, has_auto_sync
from opkiln.wiring.reader import SETTINGS_FILE

SCALE = {"math/scale/op_host/scale_def.cpp": "OP_ADD(Scale);"}
CMAKE = "math/scale/CMakeLists.txt"
OFF = "OPTIONS --cce-auto-sync=off"


def settings(**entry):
    return {SETTINGS_FILE: json.dumps([{"name": "Other", "auto_sync": False}, {"name": "Scale", **entry}])}


@pytest.mark.parametrize(
    ("more", "expected"),
    [
        ({}, True),
        ({CMAKE: f"add_ops_compile_options(ALL {OFF})"}, False),
        ({CMAKE: f"add_ops_compile_options(Other {OFF})"}, True),
        ({CMAKE: f"add_ops_compile_options(OP_NAME Scale COMPUTE_UNIT Ascend910B {OFF})"}, False),
        ({CMAKE: f"add_ops_compile_options(Scale COMPUTE_UNIT ascend950 {OFF})"}, True),
        ({"math/scale/op_kernel/CMakeLists.txt": f"npu_op_kernel_options(kernels Scale {OFF})"}, False),
        ({CMAKE: "add_kernel_sources(AUTO_SYNC false)"}, False),
        ({CMAKE: "add_kernel_sources(AUTO_SYNC true)"}, True),
        ({CMAKE: "add_kernel_sources(COMPUTE_UNITS ascend950 AUTO_SYNC false)"}, True),
        ({CMAKE: "\ufeff# 同步\r\nADD_KERNEL_SOURCES(\r\n  AUTO_SYNC FALSE)"}, False),
        (settings(compute_units=["ascend910b"], auto_sync=False), False),
        (settings(compute_units=["ascend950"], auto_sync=False), True),
        (settings(auto_sync={"ascend910b": False, "ascend950": True}), False),
        (settings(auto_sync={"ascend950": False}), True),
        (settings(compile_options={"ascend910b": ["-g --cce-auto-sync=off"]}), False),
    ],
)
def test_ways_to_turn_auto_sync_off(files, more, expected):
    files.write(SCALE | more)
    assert has_auto_sync(files.wiring("scale").kernel_options) == expected


def test_sources_follow_the_soc(files):
    files.write(SCALE)
    parts = ("scale_infershape", "aclnn_scale", "old/scale_tiling", "arch35/scale_tiling")
    files.write({f"math/scale/op_host/{part}.cpp": "" for part in parts})
    files.write({f"math/scale/tests/ut/op_host/{part}/test_scale_tiling.cpp": "" for part in ("old", "arch35")})
    files.write(
        {
            CMAKE: """set(units ascend910b ascend950)
            add_all_modules_sources(OPTYPE scale COMPUTE_UNIT ${units} TILING_DIR old arch35 DEPENDENCIES cast util)
            target_compile_definitions(${OPHOST_NAME}_tiling_obj PRIVATE DEPTH=2 $<$<CONFIG:Debug>:SLOW>)
            target_compile_options(${OPHOST_NAME}_tiling_obj PRIVATE -Werror)
            add_kernel_sources(KERNEL_SRC arch35/wide.cpp COMPUTE_UNITS ascend950 OPTIONS "-mllvm -x" -D A=1)"""
        }
    )
    old, new = files.wiring("scale"), files.wiring("scale", "ascend950")
    host = "math/scale/op_host"
    assert files.names(old.host_sources) == [
        f"{host}/{part}.cpp" for part in ("scale_def", "scale_infershape", "old/scale_tiling")
    ]
    assert files.names(new.host_sources[2:]) == [f"{host}/arch35/scale_tiling.cpp"]
    assert files.names(old.host_tests) == ["math/scale/tests/ut/op_host/old/test_scale_tiling.cpp"]
    assert (old.dependencies, old.flags("host")) == (["cast", "util"], ["-DDEPTH=2"])
    assert files.names([old.kernel_source("scale"), new.kernel_source("scale")]) == [
        "math/scale/op_kernel/scale.cpp",
        "math/scale/op_kernel/arch35/wide.cpp",
    ]
    assert (old.kernel_options, new.kernel_options) == ((), ("-mllvm", "-x", "-DA=1"))


def test_an_infershape_test_is_taken_once(files):
    tests = ["test_scale_infershape.cpp", "test_scale_tiling.cpp"]
    files.write({f"scale/tests/ut/op_host/{part}{name}": "" for part in ("", "arch22/") for name in tests})
    files.write({"scale/op_host/scale_infershape.cpp": ""})
    found = [name.removeprefix("scale/tests/ut/op_host/") for name in files.names(files.wiring("scale").host_tests)]
    assert found == [*tests, "arch22/test_scale_tiling.cpp"]


def test_a_kernel_suite_exists_only_for_the_socs_that_it_is_registered_for(files):
    tests = "math/scale/tests/ut/op_kernel"
    files.write(SCALE | {f"{tests}/{name}": "" for name in ("test_scale.cpp", "test_other.cpp", "scale_tiling.h")})
    (found,) = files.wiring("scale").kernel_tests
    assert files.names(found.sources) == [f"{tests}/test_other.cpp", f"{tests}/test_scale.cpp"]
    calls = """AddOpTestCase(scale "ascend910b" "-DDTYPE_X=float -O3" "")
    AddOpsTestCase(OP_NAME other SOC_VERSION ascend310p ascend910b)
    target_compile_definitions(other_Ascend910B1_cases_obj PRIVATE WIDE)"""
    files.write({f"{tests}/CMakeLists.txt": calls})
    assert [(files.names(found.sources), found.flags) for found in files.wiring("scale").kernel_tests] == [
        ([f"{tests}/test_scale.cpp"], ["-DDTYPE_X=float", "-include", f"{files.root}/{tests}/scale_tiling.h"]),
        ([f"{tests}/test_other.cpp"], ["-DWIDE"]),
    ]
    assert files.wiring("scale", "ascend950").kernel_tests == []


def test_the_trees_own_functions_and_inner_projects_do_nothing(files):
    files.write(SCALE)
    files.write(
        {
            "cmake/func.cmake": 'message(FATAL_ERROR "needs CANN")\nmacro(pack_it)\nendmacro()',
            CMAKE: "include(${PROJECT_SOURCE_DIR}/cmake/func.cmake)\npack_it()\nadd_subdirectory(examples)\n"
            "add_subdirectory(tests)\nadd_dependent_ops(cast)",
            "math/scale/examples/CMakeLists.txt": "broken(",
            "math/scale/tests/CMakeLists.txt": 'project(alone CXX)\nmessage(FATAL_ERROR "needs CANN")',
        }
    )
    assert files.wiring("scale").dependencies == ["cast"]


def test_cmake_runs_again_only_after_a_change(files, monkeypatch):
    runs = []
    run_cmake = evaluate._run_cmake
    monkeypatch.setattr(evaluate, "_run_cmake", lambda *arguments: runs.append(1) or run_cmake(*arguments))

    def read():
        wiring = files.wiring("scale")
        return len(runs), len(wiring.host_sources), wiring.dependencies

    files.write(SCALE)
    assert read() == (0, 1, [])
    files.write({CMAKE: "include(../needs.cmake)\nadd_all_modules_sources(DEPENDENCIES ${needs})"})
    files.write({"math/needs.cmake": "set(needs a)"})
    assert read() == read() == (1, 1, ["a"])
    files.write({"math/needs.cmake": "set(needs b)"})
    os.utime(files.root / "math/needs.cmake", (1, 1))
    assert read() == (2, 1, ["b"])
    files.write({"math/scale/op_host/scale_tiling.cpp": ""})
    assert read() == (3, 2, ["b"])


def test_a_name_that_is_not_text_is_remembered(files, monkeypatch):
    odd = os.fsdecode("中".encode("gbk"))
    files.write(SCALE | {CMAKE: "add_kernel_sources(AUTO_SYNC false)", f"math/scale/tests/{odd}/data.bin": ""})
    assert not has_auto_sync(files.wiring("scale").kernel_options)
    monkeypatch.delattr(evaluate, "_run_cmake")
    assert not has_auto_sync(files.wiring("scale").kernel_options)


def test_errors_name_the_file(files):
    files.write(SCALE | {CMAKE: "\nadd_moduls_sources()"})
    with pytest.raises(BuildError) as error:
        files.wiring("scale")
    assert str(error.value).startswith(
        f"the CMake files of {files.root}/math/scale cannot be evaluated:\n"
        f"CMake Error at {files.root}/{CMAKE}:2 (add_moduls_sources):\n"
        '  Unknown CMake command "add_moduls_sources".'
    )
    files.write({CMAKE: ""} | settings(auto_sync="no"))
    with pytest.raises(BuildError, match=r"ascendc_config.json is not a list of kernel settings: .* at `\$\[1\].auto_"):
        files.wiring("scale")


def test_a_flat_project_is_split_by_operator(files):
    files.write(
        {
            "CMakeLists.txt": "project(flat)\nfind_package(ASC REQUIRED)\nadd_subdirectory(op_kernel)",
            "op_host/add.cpp": "OP_ADD(Add);",
            "op_host/add_n.cpp": "OP_ADD(AddN);",
            "op_host/add_n_tiling.cpp": "",
            "op_host/helpers.cpp": "",
            "op_host/relu/host.cpp": "OP_ADD(Relu);",
            "op_host/relu/tiling.cpp": "",
            "op_kernel/CMakeLists.txt": "npu_op_kernel_sources(kernels OP_TYPE Relu KERNEL_DIR r KERNEL_FILE k.cpp)\n"
            f"npu_op_kernel_options(kernels AddN {OFF})",
        }
    )
    wirings = {name: files.wiring(name) for name in ("add", "add_n", "relu")}
    assert {name: [file.stem for file in wiring.host_sources] for name, wiring in wirings.items()} == {
        "add": ["add", "helpers"],
        "add_n": ["add_n", "add_n_tiling", "helpers"],
        "relu": ["helpers", "host", "tiling"],
    }
    kernels = files.names(wiring.kernel_source(name) for name, wiring in wirings.items())
    assert kernels == ["op_kernel/add.cpp", "op_kernel/add_n.cpp", "op_kernel/r/k.cpp"]
    assert [has_auto_sync(wiring.kernel_options) for wiring in wirings.values()] == [True, False, True]


def test_experimental_operators_stand_apart_and_may_depend_on_the_rest(files):
    files.write(SCALE | {"math/cast/op_host/cast_def.cpp": "OP_ADD(Cast);"})
    files.write({f"experimental/math/{name}/op_host/def.cpp": f"OP_ADD({name.title()});" for name in ("scale", "new")})
    tree = discover(files.root, experimental=True)
    assert files.names(tree.folder_named(name).path for name in ("scale", "cast")) == [
        "experimental/math/scale",
        "math/cast",
    ]
    with pytest.raises(UsageError, match="it is experimental, so add --experimental"):
        files.wiring("new")
    with pytest.raises(UsageError, match="it is not experimental, so leave out --experimental"):
        files.wiring("cast", experimental=True)
