"""The audit that libraries pass before they are packed, and the writing of the wheel in one step."""

import resource
import signal

import msgspec
import pytest
from toolbox import build_c_library

import opkiln
from opkiln.packaging import write_wheel
from opkiln.soc import resolve


@pytest.fixture
def problems(built, soc, repository, tmp_path):
    """Packs `add` with some of its parts replaced, and returns the lines of the audit."""

    def pack(soc=soc, **changes):
        with pytest.raises(opkiln.BuildError) as failure:
            write_wheel([msgspec.structs.replace(built[0], **changes)], soc, "custom", tmp_path / "dist", repository)
        heading, *lines = str(failure.value).split("\n  ")
        assert heading == "the wheel was not written, because it failed its audit:"
        assert not (tmp_path / "dist").exists()
        return lines

    return pack


def test_a_missing_dtype(problems, built):
    definition = built[0].definition
    sides = {
        side: tuple(msgspec.structs.replace(p, dtypes=(*p.dtypes, "int8")) for p in getattr(definition, side))
        for side in ("inputs", "outputs")
    }
    found = "float32,float32,float32; float16,float16,float16; int32,int32,int32"
    assert problems(definition=msgspec.structs.replace(definition, combinations=4, **sides))[:2] == [
        f"lib/add_{name}.so has entries for {found}, but the OpDef needs {found}; int8,int8,int8"
        for name in ("kernel", "cpu_baseline")
    ]


def test_another_operators_host_code(problems, built):
    definition = msgspec.structs.replace(built[0].definition, type="Sum")
    assert problems(definition=definition) == ["lib/add_host.so defines Add, not Sum"]


def test_a_kernel_for_another_soc(problems):
    (problem,) = problems(soc=resolve("ascend910b"), cpu_libraries={})
    assert problem.startswith("lib/add_kernel.so does not load: lib/add_kernel.so was compiled for architecture 3510")


def test_stray_exports_and_paths(problems, repository, tmp_path):
    source = f'int helper; const char* opkiln_paths[] = {{"relative{repository}/fine.h", "{repository}/ops/x.h"}};'
    assert problems(kernel_library=build_c_library(source, tmp_path / "leaky.so"))[:2] == [
        "lib/add_kernel.so exports helper, which another package could bind to",
        f"lib/add_kernel.so holds a path of this machine: {repository}/ops/x.h",
    ]


def test_a_full_disk_leaves_the_earlier_wheel_and_nothing_else(built, soc, repository, tmp_path, monkeypatch):
    wheel = write_wheel(built, soc, "custom", tmp_path, repository)
    wheel.write_bytes(b"earlier")
    zipped, limits = opkiln.packaging.writing._zipped, resource.getrlimit(resource.RLIMIT_FSIZE)
    assert signal.getsignal(signal.SIGXFSZ) == signal.SIG_IGN

    def zip_then_fill_the_disk(members):
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
        return zipped(members)

    monkeypatch.setattr(opkiln.packaging.writing, "_zipped", zip_then_fill_the_disk)
    try:
        with pytest.raises(opkiln.BuildError, match=r"cannot write .*\.whl: File too large"):
            write_wheel(built, soc, "custom", tmp_path, repository)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == {wheel: b"earlier"}
