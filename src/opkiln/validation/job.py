"""The steps of `opkiln validate`: find the cases, get the wheel, run them and write the report."""

import hashlib
import platform
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, nullcontext
from datetime import datetime, timezone
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from typing import Literal

import msgspec

from opkiln import device
from opkiln.building import Builder, BuildFolder
from opkiln.cann import choose_cann
from opkiln.codegen import write_if_changed
from opkiln.discovery import Tree, discover
from opkiln.errors import UsageError
from opkiln.packaging import write_wheel
from opkiln.runtime import Package, load, npu
from opkiln.soc import Soc
from opkiln.validation import html, markdown
from opkiln.validation.declarations import Declaration, find_declarations
from opkiln.validation.devices import describe_devices, find_devices, timed
from opkiln.validation.execution import Execution
from opkiln.validation.inputs import StoredTensor, find_tensors
from opkiln.validation.records import CaseRecord, DeviceRecord, Report, count
from opkiln.wording import as_text

Platform = Literal["sim", "cpu", "npu"]

_VENDOR_NAME = "custom"


class Validation(msgspec.Struct, kw_only=True):
    soc: Soc
    names: Sequence[str] | None
    ops_root: Path
    build_dir: Path
    dist_dir: Path
    report_dir: Path
    wheel: Path | None
    platform: Platform
    devices: Sequence[int] | None
    inputs: Sequence[str]
    check: bool
    jobs: int | None
    ray: str | None
    command: str
    on_step: Callable[[str], None]
    on_case: Callable[[CaseRecord], None]
    _log: list[str] = []

    @property
    def json_file(self) -> Path:
        return self.report_dir / "validation.json"

    @property
    def markdown_file(self) -> Path:
        return self.report_dir / "validation.md"

    @property
    def html_file(self) -> Path:
        return self.report_dir / "validation.html"

    def run(self, cleanup: ExitStack) -> Report:
        """Leaving a cluster is left to `cleanup`: Ray can crash there, which must not cost the verdict."""
        started, clock = datetime.now(timezone.utc), time.perf_counter()
        self._clear_reports()
        devices = self._find_devices()
        tree = discover(self.ops_root)
        chosen = tree.select(self.names, self.soc.name)
        declarations = find_declarations(tree, chosen, of_others=self.names is not None)
        tensors = self._find_tensors() if self.inputs else None
        wheel, digest, package = self._open(self.wheel) if self.wheel else self._build(tree, declarations)

        wanted = [folder.name for folder in chosen] if self.names else list(package)
        if self.names and (missing := [name for name in wanted if name not in package]):
            raise UsageError(f"{wheel} does not hold {', '.join(missing)}; it holds {', '.join(package)}")
        absent = "cases_for" if self.inputs else "cases"
        reasons = dict.fromkeys(wanted, f"no tests/validation.py has {absent}() that yields a case for it")
        cases: list[CaseRecord] = []
        execution = cleanup.enter_context(self._executions(wheel, devices))
        for place in list(devices):
            self._step(f"Device {place.index}: {place.model}")
            on_device = package.using(device=place.index)
            cases += timed(self._run_cases(execution, declarations, on_device, tensors, reasons), place.index)
        if not devices:
            cases += self._run_cases(execution, declarations, package, tensors, reasons)
        covered = {operator for case in cases for operator in case.operators}
        counts = count(cases, malformed=False)
        source = package.manifest and package.manifest.source
        report = Report(
            ok=counts["passed"] > 0 and not any(case.is_problem for case in cases),
            counts=counts,
            malformed_counts=count(cases, malformed=True),
            started=started.isoformat(timespec="seconds"),
            seconds=time.perf_counter() - clock,
            command=as_text(self.command),
            commit=source.commit + " (modified)" * source.modified if source else None,
            soc=package.soc.part,
            platform=self.platform,
            ran_on=describe_devices(devices) if self.platform == "npu" else _ran_on(package),
            devices=tuple(devices),
            host=f"{platform.system()} {platform.machine()}, Python {platform.python_version()}",
            check=self.check and not any(package[name].simd for name in package) and all(d.simulated for d in devices),
            package=as_text(str(wheel)),
            package_sha256=digest,
            package_cann=package.manifest.device.cann if package.manifest and package.manifest.device else None,
            opkiln=version("opkiln"),
            inputs=tuple(map(as_text, self.inputs)),
            not_validated={name: reason for name, reason in reasons.items() if name in wanted and name not in covered},
            log=tuple(self._log),
            cases=tuple(cases),
        )
        write_if_changed(self.json_file, msgspec.json.format(msgspec.json.encode(report)) + b"\n")
        write_if_changed(self.markdown_file, markdown.render(report).encode())
        write_if_changed(self.html_file, html.render(report).encode())
        return report

    def _step(self, text: str) -> None:
        self._log.append(as_text(text))
        self.on_step(text)

    def _find_devices(self) -> list[DeviceRecord]:
        """Before anything is built, so that a missing device is found at once."""
        if self.platform != "npu":
            if self.devices is not None:
                raise UsageError(f"--device is for --platform npu, and the platform is {self.platform}")
            return []
        if self.ray is not None:
            if self.devices is not None:
                raise UsageError(
                    "--device cannot be used with --ray, which gives each case one of the cluster's devices"
                )
            return []
        return find_devices(self.soc, self.devices or [0])

    def _clear_reports(self) -> None:
        """A run that stops early must not leave the last one's verdict standing."""
        try:
            self.report_dir.mkdir(parents=True, exist_ok=True)
            for file in (self.json_file, self.markdown_file, self.html_file):
                file.unlink(missing_ok=True)
        except OSError as error:
            raise UsageError(f"cannot write the report to {self.report_dir}: {error.strerror}") from None

    def _find_tensors(self) -> list[StoredTensor]:
        tensors = []
        for source in self.inputs:
            found = find_tensors(source)
            self._step(f"Input {source}, tensors: {len(found)}")
            tensors += found
        return tensors

    def _build(self, tree: Tree, declarations: Sequence[Declaration]) -> tuple[Path, str, Package]:
        names = self.names and [*self.names, *(name for entry in declarations for name in entry.operators)]
        operators = tree.select(names, self.soc.name)
        self._step(f"Bringing {', '.join(operator.name for operator in operators)} up to date")
        with BuildFolder(self.build_dir) as folder:
            builder = Builder(folder, self.soc, jobs=self.jobs)
            built = builder.build_operators(tree, operators, kernels=True, required=bool(names)).require_success()
            cann, _ = choose_cann("npu" if self.platform == "npu" and not npu.acl().simulated else "sim")
            binaries = cann and device.build(cann, folder, tree, built, self.soc, _VENDOR_NAME, self.jobs)
            # Only the main job, which runs the tests, writes to dist/. Equal libraries give equal wheels.
            wheel = write_wheel(built, self.soc, _VENDOR_NAME, self.build_dir / "validation", tree.root, binaries)
            released = self.dist_dir / wheel.name
            return self._open(released if released.is_file() and released.read_bytes() == wheel.read_bytes() else wheel)

    def _open(self, wheel: Path) -> tuple[Path, str, Package]:
        # On a cluster only the workers need a device.
        here = "sim" if self.ray is not None and self.platform == "npu" else self.platform
        package = load(wheel, soc=self.soc, platform=here, check=self.check)
        self._step(f"Package {wheel}, operators: {', '.join(package)}")
        return wheel, hashlib.sha256(wheel.read_bytes()).hexdigest(), package

    def _executions(self, wheel: Path, devices: list[DeviceRecord]) -> AbstractContextManager[Callable[..., Execution]]:
        if self.ray is None:
            return nullcontext(Execution)
        import_module("opkiln.cluster")  # which says how to install Ray
        from opkiln.validation.on_cluster import on_cluster

        self._step(f"The cases run on the Ray cluster at {self.ray}")
        return on_cluster(self.ray, wheel, {"soc": self.soc, "platform": self.platform, "check": self.check}, devices)

    def _run_cases(
        self,
        execution: Callable[..., Execution],
        declarations: Sequence[Declaration],
        package: Package,
        tensors: Sequence[StoredTensor] | None,
        reasons: dict[str, str],
    ) -> Iterator[CaseRecord]:
        for declaration in declarations:
            if missing := [name for name in declaration.operators if name not in package]:
                reason = f"its cases need {', '.join(missing)}, which the package does not hold"
                reasons |= dict.fromkeys(declaration.operators, reason)
                continue
            self._step(f"Cases of {declaration.file}")
            for case in execution(declaration, package, package.soc).records(tensors):
                self.on_case(case)
                yield case


def _ran_on(package: Package) -> str:
    places = [f"the {package[name].simd} host kernel of {name}" for name in package if package[name].simd]
    if len(places) < len(package):
        places.append("the CPU simulator")
    return f"{', '.join(places)}, not on a device"
