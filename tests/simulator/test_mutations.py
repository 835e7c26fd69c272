"""Deletes each synchronisation call of the project's kernels in turn, and expects a finding every time.

The kernels are compiled once, with every such call behind a switch that the environment sets.
"""

import re

import numpy as np
import pytest

import opkiln
from opkiln.codegen import write_if_changed
from opkiln.runtime import open_operators
from opkiln.soc import resolve

FOLDERS = {
    "add": ["add/op_kernel"],
    "hans_encode": ["hans_encode/op_kernel", "hans_common"],
    "hans_decode": ["hans_decode/op_kernel", "hans_common"],
}
CALL = re.compile(
    r"(?P<queue>\w+)\.(?P<passes>EnQue|FreeTensor)\((?P<tensor>\w+)\)"
    r"|(?P<source>\w+)\.(?P<gives>DeQue|AllocTensor)<(?P<type>\w+)>\(\)"
    r"|\b(?:SyncAll|PipeBarrier|SetFlag|WaitFlag|DisableDmaAtomic|SetAtomicAdd|DataCacheCleanAndInvalid)\b[^;\n]*\)(?=;)"
)
# Without a call that gives a tensor, the kernel goes on with the one that it last passed to that queue.
SWITCHES = """
#pragma once
#include <cstdlib>
#include <cstring>
#include <map>
inline bool Deleted(const char* place) { return std::strstr(std::getenv("DELETED_CALLS"), place) != nullptr; }
inline std::map<const void*, opkiln::sim::LocalRef> passed;
template <typename T>
bool Has(const void* queue, AscendC::LocalTensor<T>& tensor) {
    const auto found = passed.find(queue);
    if (found != passed.end()) tensor = AscendC::LocalTensor<T>(found->second), passed.erase(found);
    return tensor.GetSize() != 0;
}
"""


def switched(call, place):
    deleted = f'Deleted("{place}")'
    if call["passes"]:
        return f"passed[&{call['queue']}] = {call['tensor']}.OpkilnRef(); if (!{deleted}) {call[0]}"
    if call["gives"]:
        kept = f"{deleted} && Has(&{call['source']}, kept) ? kept : {call[0]}"
        return f"[&] {{ AscendC::LocalTensor<{call['type']}> kept; return {kept}; }}()"
    return f"if (!{deleted}) {call[0]}"


@pytest.fixture(scope="module")
def mutants(repository, build_dir, build_native_ops):
    """The operators, and the places of the calls in each folder."""
    root = build_dir / "mutants"
    write_if_changed(root / "switches.h", SWITCHES)
    places = {}
    for source in sorted((repository / "ops").rglob("*")):
        name = source.relative_to(repository / "ops")
        if source.suffix not in (".h", ".cpp", ".toml") or {"tests", "op_kernel_cpu"} & set(name.parts):
            continue
        text = source.read_text()

        def switch(call, name=name, text=text):
            line = text.count("\n", 0, call.start()) + 1
            place = f"[{name.name}:{line} {call[0]}]"
            places.setdefault(str(name.parent), []).append(place)
            return switched(call, place)

        changed, count = CALL.subn(switch, text)
        write_if_changed(root / name, f'#include "switches.h"\n#line 1\n{changed}' if count else text)
    built = build_native_ops(list(FOLDERS), root=root)  # an emulated kernel would not see the switch change
    return open_operators(built, resolve("ascend950"), threads=1, aiv_cores=3), places


def workloads(ops):
    """For each operator, a call that reaches all of its synchronisation."""
    values = np.random.default_rng(0).standard_normal(3 << 16).astype(np.float16)
    pdf = np.zeros(256, np.int32)
    _, *stream = ops.hans_encode(values, pdf, statistic=True, reshuff=True)
    return {
        "add": lambda: ops.add(values, values),
        "hans_encode": lambda: ops.hans_encode(values, pdf.copy(), statistic=True, reshuff=True),
        "hans_decode": lambda: ops.hans_decode(*stream, pdf, out=np.empty_like(values), reshuff=True),
    }


def kinds_found(call):
    try:
        call()
    except opkiln.KernelError as error:
        return {finding.kind for finding in error.findings} - {"trap", "crash", "timeout"}
    return set()


@pytest.mark.parametrize("operator", FOLDERS)
def test_every_deletion_is_reported(mutants, monkeypatch, operator):
    ops, by_folder = mutants
    places = [place for folder in FOLDERS[operator] for place in by_folder[folder]]
    monkeypatch.setenv("DELETED_CALLS", "")
    call = workloads(ops)[operator]
    call()
    found = {}
    for place in places:
        monkeypatch.setenv("DELETED_CALLS", place)
        found[place] = kinds_found(call)
        print(place, *sorted(found[place]))
    assert len(found) >= 8
    assert [place for place, kinds in found.items() if not kinds] == []

    # The queues' books balance without both ends, so only the order of the pipes is left to tell.
    monkeypatch.setenv("DELETED_CALLS", "".join(place for place in places if re.search(r"\.(En|De)Que", place)))
    assert "race" in kinds_found(call)
