import json
import zipfile

import pytest

from opkiln.packaging import write_wheel
from opkiln.soc import resolve


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("OPKILN_CACHE_DIR", str(tmp_path / "缓存 folder"))
    return tmp_path / "缓存 folder"


@pytest.fixture(scope="session")
def soc():
    return resolve("ascend950")


@pytest.fixture(scope="session")
def built(build_ops):
    return build_ops(["add"])


@pytest.fixture(scope="session")
def wheel(built, soc, repository, tmp_path_factory):
    return write_wheel(built, soc, "custom", tmp_path_factory.mktemp("dist"), repository)


@pytest.fixture
def altered(wheel, tmp_path):
    """Gives a copy of the wheel after `change(manifest, members)`; members are named from the package's folder."""

    def alter(change, compression=zipfile.ZIP_STORED):
        folder = "custom_ops_ascend950/"
        with zipfile.ZipFile(wheel) as archive:
            members = {
                name[len(folder) :]: archive.read(name) for name in archive.namelist() if name.startswith(folder)
            }
        manifest = json.loads(members.pop("opkiln-manifest.json"))
        change(manifest, members)
        with zipfile.ZipFile(tmp_path / "altered.whl", "w", compression) as archive:
            for name, data in {"opkiln-manifest.json": json.dumps(manifest), **members}.items():
                archive.writestr(folder + name, data)
        return tmp_path / "altered.whl"

    return alter
