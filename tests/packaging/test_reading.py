import hashlib
import json
import os
import random
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest

import opkiln

KERNEL = "lib/add_kernel.so"
REBUILD = "opkiln --pkg --soc ascend950 --ops add --vendor_name custom"


def refusal(wheel, **options):
    with pytest.raises(opkiln.PackageError) as caught:
        opkiln.load(wheel, **options)
    return str(caught.value).removeprefix(f"{wheel}: ")


def doubles(package):
    x = np.arange(100, dtype=np.float16)
    return np.array_equal(package.add(x, x), x + x)


def test_load(wheel):
    package = opkiln.load(str(wheel), platform="sim", aiv_cores=2, threads=2, check=False)
    assert (list(package), package.soc.aiv_cores) == (["add"], 2)
    assert package.add.tiling(*[opkiln.TensorSpec(5, "int32")] * 2).fields["elements"] == 5
    assert doubles(package)


def test_the_first_manifest_format_still_loads(altered):
    """manifest_1.json stands for released wheels, so it never changes."""

    def use_first_format(manifest, _):
        kept = {key: manifest[key] for key in ("files", "machine")}
        manifest.clear()
        manifest.update(json.loads(Path(__file__).with_name("manifest_1.json").read_text()), **kept, added_later=[1])

    package = opkiln.load(altered(use_first_format))
    assert package.add.definition.layouts["AddTilingData"].decode(bytes(16)) == {"elements": 0, "tileElements": 0}
    assert doubles(package)


def test_no_such_package():
    for name in ("missing.whl", "missing", "json", "x" * 5000):
        with pytest.raises(opkiln.UsageError, match="is neither a wheel file nor the name of an installed operator"):
            opkiln.load(name)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (
            {"abi_version": 99, "operators": "unreadable"},
            f"it has ABI version 99, but this opkiln loads versions 1 to 1. "
            f"Upgrade opkiln, or rebuild it with: {REBUILD}",
        ),
        ({"format": 2}, "it has manifest format version 2, but this opkiln loads versions 1 to 1."),
        ({"machine": "riscv64"}, f"it was built for riscv64, but this machine is {os.uname().machine}. Rebuild it"),
        ({"files": {}}, "its manifest is malformed: it gives no digest for lib/add_host.so"),
        ({"name": "elsewhere"}, "its manifest lists elsewhere/lib/add_host.so, which it does not hold"),
    ],
)
def test_unsuitable_manifest(altered, cache, change, message):
    assert refusal(altered(lambda manifest, _: manifest.update(change))).startswith(message)
    assert not cache.exists()


def test_wrong_soc(wheel):
    assert refusal(wheel, soc="ascend910b") == (
        f"it was built for ascend950, but ascend910b is needed. Rebuild it with: {REBUILD.replace('950', '910b')}"
    )


def test_wrong_digest_even_when_cached(wheel, altered):
    packed = opkiln.load(wheel).manifest.files[KERNEL]
    zeros = bytes(packed.size)
    assert refusal(altered(lambda _, members: members.update({KERNEL: zeros}))) == (
        f"{KERNEL} has SHA-256 {hashlib.sha256(zeros).hexdigest()}, but its manifest says {packed.sha256}. "
        f"Rebuild it with: {REBUILD}"
    )
    assert refusal(altered(lambda _, members: members.update({KERNEL: b"short"}))).startswith(
        f"{KERNEL} has 5 bytes, but its manifest says {packed.size}."
    )


def test_a_changed_installed_library(wheel, tmp_path):
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path)
    library = tmp_path / "custom_ops_ascend950" / KERNEL
    library.write_bytes(library.read_bytes()[::-1])
    assert refusal(library.parents[1]).startswith(f"{KERNEL} has SHA-256 ")


def test_limits(altered):
    huge = altered(lambda manifest, _: manifest["files"][KERNEL].update(size=2**40))
    assert refusal(huge).endswith(f"bytes; the limit is {4 << 30}")
    padded = altered(
        lambda _, members: members.update({"opkiln-manifest.json": bytes(2**26 + 1)}), zipfile.ZIP_DEFLATED
    )
    assert refusal(padded) == f"its manifest has {2**26 + 1} bytes; the limit is {2**26}"
    nested = altered(lambda _, members: members.update({"opkiln-manifest.json": '{"a":' + "[" * 10**6}))
    assert refusal(nested).startswith("its manifest is malformed")


@pytest.mark.parametrize("name", ["../../../escaped.so", "/escaped.so", "lib/..", "lib/", "a\n", "a" * 5000])
def test_paths_stay_inside(altered, tmp_path, name):
    def add_file(manifest, members):
        manifest["files"][name] = manifest["files"][KERNEL]
        members[name] = members[KERNEL]

    assert refusal(altered(add_file)).startswith("its manifest is malformed: Expected `str` matching regex")
    assert [path.name for path in tmp_path.iterdir()] == ["altered.whl"]


def test_damage_is_refused_or_harmless(wheel, tmp_path):
    """Libraries are checked by digest, so the damage goes to the two ends, which hold the manifest and the index."""
    data, rng, damaged = wheel.read_bytes(), random.Random(1), tmp_path / "damaged.whl"
    original = opkiln.load(wheel).manifest
    for length in (0, 10, len(data) // 2, len(data) - 1):
        damaged.write_bytes(data[:length])
        assert refusal(damaged) == "it is damaged or is not a wheel: File is not a zip file"
    refused = 0
    for _ in range(300):
        changed = bytearray(data)
        for _ in range(rng.randint(1, 3)):
            changed[rng.randrange(-900, 300)] = rng.randrange(256)
        damaged.write_bytes(changed)
        try:
            assert opkiln.load(damaged).manifest == original
        except opkiln.PackageError:
            refused += 1
    assert refused > 100


def test_a_damaged_cache_is_mended(wheel, cache):
    digest = opkiln.load(wheel).manifest.files[KERNEL].sha256
    folder = cache / "libraries" / digest
    (folder / "add_kernel.so").write_bytes(b"cut short")
    (folder / ".partial").write_bytes(b"left by a killed load")
    assert doubles(opkiln.load(wheel))
    assert not (folder / ".partial").exists()


def test_loads_side_by_side(wheel):
    code = "import sys, opkiln; print(opkiln.load(sys.argv[1]).add.tiling(*[opkiln.TensorSpec(1, 'int32')] * 2).blocks)"
    children = [subprocess.Popen([sys.executable, "-c", code, wheel], stdout=subprocess.PIPE) for _ in range(4)]
    assert [child.communicate()[0] for child in children] == [b"1\n"] * 4


def test_a_cache_that_cannot_be_written(wheel, cache):
    cache.write_text("a file")
    assert refusal(wheel) == (
        f"cannot unpack into {cache / 'libraries'}: Not a directory; set OPKILN_CACHE_DIR to a writable folder"
    )
