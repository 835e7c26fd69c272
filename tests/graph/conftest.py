import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest
from toolbox import CXX

from opkiln.packaging import write_wheel
from opkiln.runtime import open_operators
from opkiln.soc import resolve

HERE = Path(__file__).parent


@pytest.fixture(scope="session")
def built_rig(build_ops):
    return build_ops(root=HERE / "ops")


@pytest.fixture(scope="session")
def rig(built_rig):
    return open_operators(built_rig, "ascend950", time_limit=60).rig


@pytest.fixture(scope="session")
def modes():
    """The values of RigMode."""
    names = ["plain", "count_tilings", "shift_is_length", "meet", "dawdle", "trap", "hang", "print", "die_once"]
    return SimpleNamespace(**{name: value for value, name in enumerate(names)})


@pytest.fixture(scope="session")
def wheels(build_ops, built_rig, repository, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheels")
    vendors = {"compute": build_ops(["add"]), "codec": build_ops(["hans_encode", "hans_decode"]), "rigs": built_rig}
    return {name: write_wheel(built, resolve("ascend950"), name, folder, repository) for name, built in vendors.items()}


@pytest.fixture(scope="session")
def compile_native(tmp_path_factory):
    def build(source, *flags, language="c++"):
        target = tmp_path_factory.mktemp("native") / Path(source).stem
        compiler = [*CXX, "-Wall", "-Wextra", "-Werror"]
        subprocess.run([*compiler, "-x", language, HERE / source, "-o", target, *flags], check=True)
        return target

    return build
