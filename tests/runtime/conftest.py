import json
import subprocess
from pathlib import Path

import msgspec
import pytest
from toolbox import CXX

from opkiln.runtime import open_operators

HERE = Path(__file__).parent


@pytest.fixture(scope="session")
def build_recorder(repository, tmp_path_factory):
    def build(abi_version=1, library=None):
        library = library or tmp_path_factory.mktemp("recorder") / "recorder.so"
        flags = ["-shared", "-fPIC", f"-I{repository / 'tiling/include'}", f"-DRECORDER_ABI_VERSION={abi_version}"]
        subprocess.run([*CXX, *flags, HERE / "recorder.cpp", "-o", library], check=True)
        return library

    return build


@pytest.fixture(scope="session")
def recorder(build_recorder):
    return build_recorder()


@pytest.fixture(scope="session")
def host_only(build_ops):
    return build_ops(root=HERE / "ops", kernels=False)


@pytest.fixture(scope="session")
def recorded(host_only, recorder):
    """The operators of ops/, with recorder.cpp for their kernels."""
    return [msgspec.structs.replace(op, kernel_library=recorder) for op in host_only]


@pytest.fixture(scope="session")
def ops(recorded):
    return open_operators(recorded, "ascend950")


@pytest.fixture
def last_launch(capsys):
    """Gives what the recorder printed since this was last called."""
    return lambda: json.loads(capsys.readouterr().out)


@pytest.fixture
def refusal():
    """Gives the text of the error that a call raises."""

    def catch(error_type, function, /, *arguments, **keywords):
        with pytest.raises(error_type) as caught:
            function(*arguments, **keywords)
        return str(caught.value)

    return catch
