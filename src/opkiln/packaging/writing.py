"""Writes a wheel: in one step, and the same bytes for the same libraries."""

import base64
import hashlib
import io
import os
import re
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from opkiln.codegen import write_if_changed
from opkiln.definition import BuiltOperator
from opkiln.errors import BuildError, UsageError
from opkiln.runtime.manifest import (
    FILE_NAME,
    FORMAT,
    VENDORS,
    DeviceBuild,
    Manifest,
    PackedFile,
    PackedOperator,
    Source,
    Target,
)
from opkiln.soc import Soc

if TYPE_CHECKING:
    from opkiln.device import DevicePackage

EARLIEST_ZIP_TIME = (1980, 1, 1, 0, 0, 0)


def package_name(soc: Soc, vendor_name: str) -> str:
    if not re.fullmatch(r"[A-Za-z](_?[A-Za-z0-9]){0,63}", vendor_name):
        raise UsageError(
            f"the vendor name is {vendor_name!r}, but it must be up to 64 ASCII letters and digits, "
            "starting with a letter, with single underscores between them if you like"
        )
    return f"{vendor_name}_ops_{soc.name}".lower()


def installer_path(soc: Soc, vendor_name: str, dist_dir: Path) -> Path:
    """CANN's own name for an installer is the same for every vendor and SoC."""
    return dist_dir / f"{package_name(soc, vendor_name)}-{_platform_tag()}.run"


def remove_wheels(soc: Soc, vendor_name: str, dist_dir: Path, *, but: Path | None = None) -> None:
    """Deletes this vendor's wheels and installer for this SoC, so that a failed build leaves none looking current."""
    installer_path(soc, vendor_name, dist_dir).unlink(missing_ok=True)
    for wheel in dist_dir.glob(f"{package_name(soc, vendor_name)}-*-py3-none-{_platform_tag()}.whl"):
        if wheel != but:
            wheel.unlink(missing_ok=True)


def write_wheel(
    built: Sequence[BuiltOperator],
    soc: Soc,
    vendor_name: str,
    dist_dir: Path,
    source_root: Path,
    device: "DevicePackage | None" = None,
) -> Path:
    """Packs the operators, in place of this vendor's earlier wheels for the SoC. `device` brings an installer too."""
    from concurrent.futures import ThreadPoolExecutor

    from opkiln._native import ABI_VERSION
    from opkiln.packaging.audit import audit
    from opkiln.packaging.module_files import module_files

    name = package_name(soc, vendor_name)
    built = sorted(built, key=lambda op: op.definition.name)
    if not built:
        raise BuildError("there are no operators to pack")
    files: dict[str, Path] = {}
    operators = []
    for op in built:
        host, kernel = (f"lib/{op.definition.name}_{side}.so" for side in ("host", "kernel"))
        if op.kernel_library is None:
            raise BuildError(f"{op.definition.name} cannot be packed, because its kernel was not built")
        files |= {host: op.host_library, kernel: op.kernel_library}
        levels = {level: f"lib/{op.definition.name}_cpu_{level}.so" for level in op.cpu_libraries}
        files |= {path: op.cpu_libraries[level] for level, path in levels.items()}
        aclnn = None
        if op.aclnn_library:
            files[aclnn := f"lib/{op.definition.name}_aclnn.so"] = op.aclnn_library
        operators.append(PackedOperator(op.definition, host, kernel, levels, aclnn))
    with ThreadPoolExecutor() as pool:
        libraries = dict(zip(files, pool.map(_stripped, files.values()), strict=True))
    audit(built, operators, libraries, soc, source_root)
    device_build = None
    if device:
        folder = f"{VENDORS}{vendor_name}/"
        libraries |= {folder + path: data for path, data in device.read_files().items()}
        device_build = DeviceBuild(device.cann_version, folder + device.ACLNN_LIBRARY)
    names = ",".join(op.definition.name for op in built)
    manifest = Manifest(
        format=FORMAT,
        abi_version=ABI_VERSION,
        machine=os.uname().machine,
        rebuild_command=f"opkiln --pkg --soc {soc.name} --ops {names} --vendor_name {vendor_name}"
        + " --target npu" * bool(device),
        name=name,
        vendor=vendor_name,
        soc=msgspec.convert(soc, Target, from_attributes=True),
        source=_source(source_root, built),
        operators=tuple(operators),
        files={path: PackedFile(len(data), hashlib.sha256(data).hexdigest()) for path, data in libraries.items()},
        device=device_build,
    )
    encoded = msgspec.json.format(msgspec.json.encode(manifest))
    # pip skips a wheel whose version is installed already, so other contents need another version.
    version = f"1.0+h{hashlib.sha256(encoded).hexdigest()[:10]}"
    contents = {FILE_NAME: encoded, **module_files(manifest), **libraries}
    members = {f"{name}/{path}": data for path, data in contents.items()}
    members |= _dist_info(members, manifest, version)
    wheel = dist_dir / f"{name}-{version}-py3-none-{_platform_tag()}.whl"
    _write(wheel, _zipped(members))
    remove_wheels(soc, vendor_name, dist_dir, but=wheel)
    if device:
        installer = installer_path(soc, vendor_name, dist_dir)
        _write(installer, device.installer.read_bytes())
        installer.chmod(0o755)
    return wheel


def _platform_tag() -> str:
    return f"linux_{os.uname().machine}"


def _stripped(library: Path) -> bytes:
    """The library without its debug information, which names folders of this machine, or the hash of that."""
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(scratch, "library.so")
        command = [
            "objcopy",
            "--strip-debug",
            "--remove-section=.note.gnu.build-id",
            str(library.absolute()),
            str(copy),
        ]
        try:
            subprocess.run(command, check=True, capture_output=True, text=True, errors="replace")
        except FileNotFoundError:
            raise BuildError("objcopy was not found; install binutils (such as `apt install binutils`)") from None
        except subprocess.CalledProcessError as error:
            raise BuildError(f"cannot pack {library}: {error.stderr.strip()}") from None
        return copy.read_bytes()


def _source(root: Path, built: Sequence[BuiltOperator]) -> Source | None:
    def git(*arguments: str) -> str:
        command = ["git", "--no-optional-locks", "--literal-pathspecs", "-C", str(root), *arguments]
        return subprocess.run(command, check=True, capture_output=True, text=True, errors="replace").stdout.strip()

    # Untracked files count only where they are compiled; elsewhere they may be this build's own outputs.
    parts = ("op_host", "op_kernel", "op_kernel_cpu", "capacity.toml")
    compiled = [str(op.folder.resolve() / part) for op in built for part in parts]
    try:
        changes = git("status", "--porcelain", "--untracked-files=no", ".")
        untracked = git("ls-files", "--others", "--exclude-standard", "--", *compiled)
        return Source(git("rev-parse", "HEAD"), bool(changes or untracked))
    except (FileNotFoundError, subprocess.CalledProcessError):
        return None


def _dist_info(members: dict[str, bytes], manifest: Manifest, version: str) -> dict[str, bytes]:
    folder = f"{manifest.name}-{version}.dist-info"
    metadata = (
        f"Metadata-Version: 2.1\nName: {manifest.name}\nVersion: {version}\n"
        f"Summary: Ascend custom operators for {manifest.soc.name}\nRequires-Python: >=3.10\nRequires-Dist: opkiln\n"
    )
    tags = f"Wheel-Version: 1.0\nGenerator: opkiln\nRoot-Is-Purelib: false\nTag: py3-none-{_platform_tag()}\n"
    files = {f"{folder}/METADATA": metadata.encode(), f"{folder}/WHEEL": tags.encode()}
    record = "".join(
        f"{path},sha256={base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode().rstrip('=')},{len(data)}\n"
        for path, data in (members | files).items()
    )
    return files | {f"{folder}/RECORD": f"{record}{folder}/RECORD,,\n".encode()}


def _zipped(members: dict[str, bytes]) -> bytes:
    import zipfile

    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for path, data in members.items():
            entry = zipfile.ZipInfo(path, EARLIEST_ZIP_TIME)
            entry.external_attr = 0o100644 << 16
            # The usual level takes three times as long, for a tenth fewer bytes.
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED, compresslevel=1)
    return packed.getvalue()


def _write(path: Path, data: bytes) -> None:
    try:
        write_if_changed(path, data)
    except OSError as error:
        raise BuildError(f"cannot write {path}: {error.strerror}") from None
