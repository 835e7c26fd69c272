import functools

import pytest
from snippets import SOCS

import opkiln
from opkiln import soc as socs
from opkiln.codegen import write_if_changed
from opkiln.runtime import KernelLibrary

BUFFER_FLAGS = ("results", "undefined", "whole")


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
    """A test that needs one SoC says so with `pytest.mark.parametrize("soc", [...])`."""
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
