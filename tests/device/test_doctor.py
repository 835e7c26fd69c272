import os
import re
import subprocess
import sys

import pytest
from toolbox import build_c_library

from opkiln.device import machine

ACL = """
#include <stdio.h>
int aclInit(const char* config) { printf("log line"); if (getenv("CRASH")) abort(); return atoi(getenv("STATUS")); }
int aclrtGetDeviceCount(unsigned* count) { *count = atoi(getenv("COUNT")); return 0; }
const char* aclrtGetSocName(void) { return getenv("MODEL"); }
int aclFinalize(void) { return 0; }
"""


def doctor(**variables):
    command = [sys.executable, "-m", "opkiln", "doctor"]
    run = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)
    assert run.stderr == ""
    rows = re.findall(r"^  (\w+) +(found|missing) +(.*)$", run.stdout, re.MULTILINE)
    return run.returncode, {name: (state, text) for name, state, text in rows}


@pytest.fixture
def acl(cann):
    build_c_library(ACL, cann / "lib64/libascendcl.so")
    return {"STATUS": "0", "COUNT": "8", "MODEL": "Ascend910B3"}


def test_a_machine_without_cann_is_enough(tmp_path):
    (tmp_path / "gtest").mkdir()
    (tmp_path / "gtest/gtest.h").touch()
    status, rows = doctor(CXXFLAGS=f"-I{tmp_path}")
    assert (status, rows["compiler"][0], rows["GoogleTest"]) == (0, "found", ("found", f"{tmp_path}/gtest/gtest.h"))
    assert rows["CANN"][1].startswith("ASCEND_HOME_PATH is not set. Install the CANN toolkit")
    assert doctor(CXXFLAGS="-nostdinc")[1]["GoogleTest"] == ("missing", "apt install libgtest-dev")


def test_a_machine_without_tools():
    status, rows = doctor(PATH="/nonexistent", CXX="c++")
    assert (status, rows["objcopy"], rows["ccache"][1]) == (
        1,
        ("missing", "apt install binutils"),
        "apt install ccache",
    )
    assert rows["compiler"][1].startswith("the C++ compiler 'c++' was not found. Install GCC 11")


def test_devices(cann, acl):
    _, rows = doctor(**acl)
    assert rows["CANN"] == ("found", f"0.0-stand-in in {cann}")
    assert rows["devices"] == ("found", "8 x Ascend910B3; use --soc Ascend910B3")


@pytest.mark.parametrize(
    ("variables", "text"),
    [
        ({"MODEL": "Ascend9999"}, "8 x Ascend9999; it has no profile"),
        ({"COUNT": "0"}, "ACL sees none. Install the Ascend driver"),
        ({"STATUS": "507899"}, "aclInit returned 507899. Install"),
        ({"CRASH": "1"}, "ACL ended the process with status -6. Install"),
    ],
)
def test_troubled_devices(acl, monkeypatch, variables, text):
    from opkiln.cli.doctor import _devices

    for name, value in (acl | variables).items():
        monkeypatch.setenv(name, value)
    assert _devices().text.startswith(text)


def test_versions_come_from_where_the_driver_was_installed(tmp_path, monkeypatch):
    monkeypatch.setattr(machine, "INSTALL_RECORD", tmp_path / "install.info")
    monkeypatch.setattr(machine, "DEFAULT_FOLDER", tmp_path / "default")
    assert machine.installed_version("driver") is None
    (tmp_path / "install.info").write_text(f"UserName=x\nDriver_Install_Path_Param={tmp_path}\n")
    files = {"driver": "package_version=1\nVersion=25.2.0\r\nInnerversion=V100\n", "default/firmware": "Version=7.7"}
    for folder, text in files.items():
        (tmp_path / folder).mkdir(parents=True)
        (tmp_path / folder / "version.info").write_text(text)
    assert [machine.installed_version(part) for part in ("driver", "firmware")] == ["25.2.0 (V100)", "7.7"]
