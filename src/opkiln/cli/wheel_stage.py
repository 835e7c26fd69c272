"""The main job's last stage: the device build if there is CANN, and the wheel."""

from collections.abc import Sequence

from opkiln import device, packaging
from opkiln.building import Builder
from opkiln.cann import choose_cann, clash_warnings
from opkiln.cli.progress import ProgressLine
from opkiln.cli.request import Request
from opkiln.definition import BuiltOperator
from opkiln.discovery import Tree
from opkiln.soc import Soc


class WheelStage:
    """Made before anything is compiled: a missing CANN shows at once, and a failure leaves no earlier wheel."""

    def __init__(self, request: Request, soc: Soc, progress: ProgressLine) -> None:
        self._request = request
        self._soc = soc
        self._progress = progress
        self._cann, self._why_not = choose_cann(request.target)
        packaging.remove_wheels(soc, request.vendor_name, request.dist_dir)

    def run(self, builder: Builder, tree: Tree, built: Sequence[BuiltOperator]) -> list[tuple[str, str]]:
        """Returns the summary's rows for what was written."""
        soc, vendor_name, dist_dir = self._soc, self._request.vendor_name, self._request.dist_dir
        binaries = None
        if self._cann:
            self._progress.print(clash_warnings(self._cann, soc, built))
            self._progress.stage("Building for the device")
            binaries = device.build(self._cann, builder.folder, tree, built, soc, vendor_name, builder.jobs)
        wheel = ("wheel", str(packaging.write_wheel(built, soc, vendor_name, dist_dir, tree.root, binaries)))
        if binaries is None:
            return [wheel, ("", f"It has simulator kernels and no device binaries: {self._why_not}.")]
        state = "just built" if binaries.rebuilt else "up to date"
        about = f"It has simulator kernels, and device binaries from CANN {binaries.cann_version} ({state}; not run)."
        return [wheel, ("", about), ("installer", str(packaging.installer_path(soc, vendor_name, dist_dir)))]
