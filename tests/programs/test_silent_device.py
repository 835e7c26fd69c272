"""What only a device's ACL leads to, against a stand-in that computes nothing and answers with a chosen status."""

import os
import pickle
import re
import subprocess
import sys

import pytest
from toolbox import build_c_library

OWN_ANSWERS = {
    "aclrtGetSocName": 'const char* aclrtGetSocName() { return getenv("MODEL"); }',
    "aclGetRecentErrMsg": 'const char* aclGetRecentErrMsg() { return "see the log"; }',
    "aclrtGetDeviceCount": "int aclrtGetDeviceCount(unsigned* count) { *count = 1; return 0; }",
    "aclCreateTensor": 'const char* aclCreateTensor() { return ""; }',
    "aclrtSynchronizeStreamWithTimeout": 'int aclrtSynchronizeStreamWithTimeout() { return atoi(getenv("STATUS")); }',
}

CALL = """
import os, pickle, sys, numpy as np, opkiln
from opkiln.runtime.operator import Libraries, Operator
from opkiln.runtime.settings import Settings
from opkiln.soc import resolve

op, aclnn = pickle.load(sys.stdin.buffer)
soc = resolve("ascend950")
libraries = Libraries(op.definition, soc, op.host_library, op.kernel_library, None, device_aclnn=aclnn)
for os.environ["MODEL"], os.environ["STATUS"] in (case.split() for case in sys.argv[1:]):
    try:
        add = Operator(libraries, Settings(soc).changed(platform="npu"))
        add(np.ones(4, np.float32), np.ones(4, np.float32))
        print(add.soc.aiv_cores, os.environ["ASCEND_CUSTOM_OPP_PATH"])
    except opkiln.Error as error:
        print(f"{type(error).__name__}: {error}")
"""


@pytest.fixture
def cann(repository, tmp_path):
    table = (repository / "framework_runtime/src/npu/acl_functions.h").read_text()
    names = [*re.findall(r"X\((acl\w+)\)", table), "aclnnAdd", "aclnnAddGetWorkspaceSize"]
    functions = "\n".join(OWN_ANSWERS.get(name, f"int {name}() {{ return 0; }}") for name in names)
    (tmp_path / "lib64").mkdir()
    build_c_library(functions, tmp_path / "lib64/libascendcl.so")
    for name in ("lib64/libnnopbase.so", "vendors/custom/op_api/lib/libcust_opapi.so"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).symlink_to(tmp_path / "lib64/libascendcl.so")
    return tmp_path


def test_model_package_path_and_failures(build_ops, cann):
    cases = ["Ascend950PR_9579 0", "Ascend910B3 0", *(f"Ascend950PR_9579 {code}" for code in (507035, 507046, 507899))]
    environment = {**os.environ, "ASCEND_HOME_PATH": str(cann), "ASCEND_CUSTOM_OPP_PATH": "/other", "OPKILN_ACL": ""}
    given = pickle.dumps((*build_ops(["add"]), cann / "vendors/custom/op_api/lib/libcust_opapi.so"))
    printed = subprocess.check_output([sys.executable, "-c", CALL, *cases], input=given, env=environment)
    assert printed.decode().splitlines() == [
        f"56 {cann}/vendors/custom:/other",
        "PackageError: the device is Ascend910B3, but the operators are for ascend950; build with --soc ascend910b",
        "KernelError: error: trap: aclrtSynchronizeStreamWithTimeout returned 507035: see the log",
        "KernelError: error: timeout: aclrtSynchronizeStreamWithTimeout returned 507046: see the log",
        "DeviceError: add: aclrtSynchronizeStreamWithTimeout returned 507899: see the log",
    ]
