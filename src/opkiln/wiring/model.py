"""One operator's wiring for one SoC. Where its CMake files say nothing, the layout's conventions hold."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from opkiln.discovery import OperatorFolder, sources_in
from opkiln.soc import Soc
from opkiln.wiring.evaluate import Records

AUTO_SYNC_OFF = "--cce-auto-sync=off"
# What each option gives back to the kernel, of the 8 KiB of the unified buffer that arch 3510 reserves.
_RESERVED_UB_BYTES = {"--cce-disable-asc-reserved-ubuf": 2 << 10, "--cce-disable-vf-stack-reserved-ubuf": 6 << 10}


def arch_folder(soc: Soc) -> str:
    """The subfolder of op_host/ and op_kernel/ for code that suits one architecture: arch35 for 3510."""
    return f"arch{soc.arch // 100}"


def has_auto_sync(kernel_options: Sequence[str]) -> bool:
    """As in CANN's build, one option that turns auto-sync off outweighs any that turn it on."""
    return AUTO_SYNC_OFF not in kernel_options


def freed_ub_bytes(kernel_options: Sequence[str], soc: Soc) -> int:
    return sum(size for option, size in _RESERVED_UB_BYTES.items() if option in kernel_options and soc.arch == 3510)


def preprocessor_flags(options: Iterable[str]) -> list[str]:
    """The options that decide what a source says. The rest are for another compiler or another standard library."""
    flags = []
    unreserved = {}
    words = iter(options)
    for word in words:
        if word in ("-D", "-U", "-I"):
            word += next(words, "")
        if word == "-include":
            flags += [word, next(words, "")]
        elif word.startswith(("-D", "-U", "-I")) and "_GLIBCXX_USE_CXX11_ABI" not in word:
            flags.append(word)
        elif word in _RESERVED_UB_BYTES:
            unreserved[word] = _RESERVED_UB_BYTES[word]
    return flags + [f"-DOPKILN_UNRESERVED_UB_BYTES={sum(unreserved.values())}"] * bool(unreserved)


class KernelTests(NamedTuple):
    """One registration. A folder may have several, such as one for each dtype."""

    name: str
    sources: Sequence[Path]
    flags: Sequence[str]


class Wiring(NamedTuple):
    operator: OperatorFolder
    soc: Soc
    records: Records
    has_cmake: bool
    binary_folder: Path
    """What the CMake files know as CMAKE_BINARY_DIR."""
    tree_options: Sequence[str]
    """Kernel options from the tree's settings and the command line."""

    @property
    def dependencies(self) -> list[str]:
        return self._values("dependencies")

    @property
    def host_sources(self) -> list[Path]:
        folder = self.operator.path / "op_host"
        listed = [Path(source) for source in self._values("host.sources")]
        if self.operator.sources:
            return list(self.operator.sources)
        if "host.listed" in self.records:
            return listed
        return list(dict.fromkeys([*sources_in(folder), *sources_in(folder / arch_folder(self.soc)), *listed]))

    def flags(self, part: str) -> list[str]:
        """`part` is "host" or "host_test", say."""
        return preprocessor_flags(self.records.get(f"{part}.flags", ()))

    @property
    def kernel_options(self) -> tuple[str, ...]:
        """For the device compiler."""
        options = " ".join((*self._kernel("options"), *self.tree_options))
        return tuple(re.sub(r"(?<!\S)(-[DUI]) ", r"\1", options).split())

    def kernel_source(self, stem: str) -> Path:
        """The kernel's file, or else where it belongs."""
        base = Path(next(iter(self._values("kernel.base")), self.operator.path / "op_kernel"))
        folder = base.joinpath(*self._kernel("folder")[-1:])
        name = (self._kernel("file") or [f"{stem}.cpp"])[-1]
        candidates = [folder / name, folder / arch_folder(self.soc) / name]
        return next(filter(Path.is_file, candidates), candidates[0])

    @property
    def host_tests(self) -> list[Path]:
        folder = self.operator.path / "tests/ut/op_host"
        subfolders = self._values("host_test.subfolder") or [arch_folder(self.soc)]
        found = _tests_in(folder)
        # Shapes are the same everywhere, so the layout takes their tests from the folder itself.
        copies = {test.name for test in found if "infershape" in test.name}
        found += [test for part in subfolders for test in _tests_in(folder / part) if test.name not in copies]
        return list(dict.fromkeys([*found, *map(Path, self._values("host_test.sources"))]))

    @property
    def kernel_tests(self) -> list[KernelTests]:
        if self.has_cmake:
            found = [
                KernelTests(
                    name,
                    list(map(Path, self._values(f"kernel_test.{name}.sources"))),
                    self.flags(f"kernel_test.{name}"),
                )
                for name in self._values("kernel_tests")
            ]
        else:
            found = [KernelTests(self.operator.name, _tests_in(self.operator.path / "tests/ut/op_kernel"), [])]
        return [tests for tests in found if tests.sources]

    def _values(self, key: str) -> list[str]:
        return list(dict.fromkeys(self.records.get(key, ())))

    def _kernel(self, what: str) -> list[str]:
        owners = ("ALL", *self.operator.types)
        return [value for owner in owners for value in self.records.get(f"kernel.{owner}.{what}", ())]


def _tests_in(folder: Path) -> list[Path]:
    return [
        source for source in sources_in(folder) if source.name.startswith("test_") and not source.stem.endswith("_main")
    ]
