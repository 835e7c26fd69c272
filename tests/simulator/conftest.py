"""Fixtures that build a module's snippets and launch them."""

import functools
import shutil

import pytest
from snippets import SOCS

import opkiln
from opkiln import soc as socs
from opkiln.codegen import write_if_changed
from opkiln.runtime import KernelLibrary

BUFFER_FLAGS = ("results", "undefined", "whole")
LOWER_SIMD_LEVELS = ("baseline", "avx2")


@pytest.fixture(scope="session")
def library_of(build_dir, build_source):
    @functools.cache
    def build(snippets, soc):
        source = build_dir / "snippets" / f"{snippets.name}.cpp"
        write_if_changed(source, snippets.source())
        return KernelLibrary(build_source(source, [each.name for each in snippets.all], soc), socs.resolve(soc))

    return build


@pytest.fixture(params=SOCS)
def soc(request):
    """A test that needs one SoC is marked `on_950` or `on_910b`."""
    return request.param


@pytest.fixture
def run(library_of, soc):
    """`run(snippet, p=[...], **arrays)` works on the arrays in place, and returns what the kernel printed.

    Options of `KernelLibrary.launch` pass through; those that list buffers take the arrays' names.
    """

    def launch(snippet, p=(), **given):
        names = list(snippet.tensors)
        arrays = {name: given.pop(name) for name in names}
        given.update({flag: tuple(map(names.index, given[flag])) for flag in BUFFER_FLAGS if flag in given})
        return library_of(snippet.owner, soc).launch(snippet.name, *snippet.arguments(arrays, p), **given)

    return launch


@pytest.fixture
def findings(run):
    """Like `run`, for a launch that must fail: returns its findings."""

    def launch(snippet, **given):
        with pytest.raises(opkiln.KernelError) as failure:
            run(snippet, **given)
        return failure.value.findings

    return launch


@pytest.fixture(scope="session")
def library_at(library_of, tmp_path_factory):
    """A library chooses its SIMD level when it is loaded, so each level gets a copy of the file."""

    @functools.cache
    def load(snippets, soc, level):
        built = library_of(snippets, soc)
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("OPKILN_SIMD", level)
            return KernelLibrary(shutil.copy(built.path, tmp_path_factory.mktemp(level)), built.soc)

    return load


@pytest.fixture
def run_every_level(run, library_at, soc):
    """Like `run`, and requires the same bytes at the lower SIMD levels, which run without the optional checks."""

    def launch(snippet, p=(), **arrays):
        copies = {level: {name: array.copy() for name, array in arrays.items()} for level in LOWER_SIMD_LEVELS}
        run(snippet, p, **arrays)
        for level, own in copies.items():
            library_at(snippet.owner, soc, level).launch(snippet.name, *snippet.arguments(own, p), check=False)
            assert [name for name in arrays if own[name].tobytes() != arrays[name].tobytes()] == [], level

    return launch


@pytest.fixture
def refusal(findings):
    """Like `run`, for a launch that must fail with one finding: returns it as "kind: message"."""

    def launch(snippet, **given):
        (finding,) = findings(snippet, **given)
        return f"{finding.kind}: {finding.message}"

    return launch
