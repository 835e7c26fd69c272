"""Times the HANS host kernels through the Python call, beside ZipNN, Blosc2, zstd and memcpy.

.venv/bin/pip install -r benchmarks/requirements.txt
.venv/bin/python benchmarks/hans_host.py [--quick]

Speeds are GB/s of uncompressed data, from the shortest of several wall times. Sizes are output over input. Every
codec's round trip is checked. Inputs above 128 MiB repeat the first 128 MiB.
"""

import argparse
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import NamedTuple

import blosc2
import numpy as np
import zstandard
from real_tensors import DATA, SAMPLE_BYTES
from timing import BUILD, REPOSITORY, best_seconds, machine
from zipnn import ZipNN

from opkiln.building import build_operators
from opkiln.runtime import SIMD_LEVELS, open_operators
from opkiln.soc import resolve

KIB, MIB = 1 << 10, 1 << 20
SMALLEST = 64 * KIB
SIZES = (SMALLEST, MIB, 16 * MIB, SAMPLE_BYTES, 1024 * MIB)
HEADER_BYTES = 512
SIZE_WORDS = slice(8, 128)  # of the header: every core's bytes in fixed and in var

MEMCPY, MEMCPY_2 = "memcpy into a used buffer", "memcpy, 2 threads"
ZIPNN = "ZipNN"
COUNTING, FRESH, SUPPLIED = "HANS, recomputing the pdf", "HANS, recomputing the pdf, new outputs", "HANS, pdf supplied"
TWO_THREADS, MIXED, VAR_ONLY = (f"{SUPPLIED}, {how}" for how in ("2 threads", "mixed", "var only"))


class Codec(NamedTuple):
    size: float
    encode: Callable[[], object]
    decode: Callable[[], object]
    before_encode: Callable[[], object] | None = None
    is_slow: bool = False


class Figures(NamedTuple):
    size: float
    encode: float
    decode: float


def require_equal(restored, x):
    assert np.array_equal(np.frombuffer(restored, np.uint8), x.view(np.uint8)), "a round trip changed the data"


def hans(ops, x, y, *, statistic=False, fresh=False, reshuff=False, fixed_bytes=None):
    pdf = np.zeros(256, np.int32)
    fixed = fixed_bytes and np.zeros(fixed_bytes // x.itemsize, x.dtype)
    outputs = ops.hans_encode(x, pdf, out=(pdf, None, fixed, None), statistic=True, reshuff=reshuff)
    _, mantissa, fixed, var = outputs
    encode = partial(ops.hans_encode, x, pdf, out=None if fresh else outputs, statistic=statistic, reshuff=reshuff)
    decode = partial(ops.hans_decode, mantissa, fixed, var, pdf, out=None if fresh else y, reshuff=reshuff)
    y.view(np.uint8).fill(0)
    encode()
    require_equal(decode().view(np.uint8), x)
    stored = mantissa.nbytes + HEADER_BYTES + fixed.view(np.uint8)[:HEADER_BYTES].view(np.int32)[SIZE_WORDS].sum()
    return Codec(stored / x.nbytes, encode, decode)


def peer(x, y, compress, decompress):
    """ZipNN overwrites its input, so each peer works on a copy that is restored outside the timing."""
    scratch = y.view(np.uint8).data
    restore = partial(np.copyto, y.view(np.uint8), x.view(np.uint8))
    restore()
    packed = bytes(compress(scratch))
    y.view(np.uint8).fill(0)
    require_equal(decompress(packed), x)
    return Codec(len(packed) / x.nbytes, partial(compress, scratch), partial(decompress, packed), restore, is_slow=True)


def blosc(x, y, codec):
    target = y.view(np.uint8)

    def decompress(packed):
        blosc2.decompress2(packed, dst=target, nthreads=1)
        return target

    options = {"codec": codec, "clevel": 1, "typesize": x.itemsize, "filters": [blosc2.Filter.SHUFFLE], "nthreads": 1}
    return peer(x, y, partial(blosc2.compress2, **options), decompress)


def memcpy(x, y, pool=None):
    source, target = x.view(np.uint8), y.view(np.uint8)
    half = source.size // 2

    def in_halves():
        other = pool.submit(np.copyto, target[half:], source[half:])
        np.copyto(target[:half], source[:half])
        other.result()

    copy = in_halves if pool else partial(np.copyto, target, source)
    return Codec(1.0, copy, copy)


def codecs(ops, x, variants):
    y = np.empty_like(x)
    zipnn = ZipNN(bytearray_dtype=x.dtype.name, threads=1)
    found = {
        MEMCPY: memcpy(x, y),
        ZIPNN: peer(x, y, zipnn.compress, zipnn.decompress),
        "Blosc2, shuffle + zstd 1": blosc(x, y, blosc2.Codec.ZSTD),
        "Blosc2, shuffle + LZ4": blosc(x, y, blosc2.Codec.LZ4),
        "zstd 1": peer(x, y, zstandard.ZstdCompressor(1).compress, zstandard.ZstdDecompressor().decompress),
        FRESH: hans(ops, x, y, statistic=True, fresh=True),
        COUNTING: hans(ops, x, y, statistic=True),
        SUPPLIED: hans(ops, x, y),
    }
    if variants:
        found[MIXED] = hans(ops, x, y, fixed_bytes=x.size // 4)
        found[VAR_ONLY] = hans(ops, x, y, fixed_bytes=HEADER_BYTES)
        found[f"{SUPPLIED}, reshuff"] = hans(ops, x, y, reshuff=True)
        found[TWO_THREADS] = hans(ops.using(threads=2), x, y)
        found[MEMCPY_2] = memcpy(x, y, ThreadPoolExecutor(1))
        for level in SIMD_LEVELS[:-1]:
            found[f"{COUNTING}, {level}"] = hans(ops.using(simd=level), x, y, statistic=True)
    return found


def measure(found, size, effort):
    rounds = effort * min(max(16 * MIB // size, 1), 100)
    seconds = {}
    for is_slow in (False, True):
        group = {name: codec for name, codec in found.items() if codec.is_slow == is_slow}
        calls = {(name, way): getattr(codec, way) for name, codec in group.items() for way in ("encode", "decode")}
        before = {(name, "encode"): codec.before_encode for name, codec in group.items() if codec.before_encode}
        seconds |= best_seconds(calls, rounds if is_slow else 3 * rounds, before)
    return {
        name: Figures(codec.size, *(size / seconds[name, way] / 1e9 for way in ("encode", "decode")))
        for name, codec in found.items()
    }


def print_table(title, columns, rows):
    print(f"\n### {title}\n\n| | {' | '.join(columns)} |\n|---|{'--:|' * len(columns)}")
    for name, cells in rows.items():
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


def targets(by_size):
    """Each target's name, with what was measured."""
    at = by_size[SAMPLE_BYTES]
    size, smallest = min(by_size), by_size[min(by_size)]
    avx2 = at.get(f"{COUNTING}, avx2", at[COUNTING] if SIMD_LEVELS[-1] == "avx2" else None)

    def both(ours, other):
        return f"{ours.encode / other.encode:.2f}, {ours.decode / other.decode:.2f}" if ours else "no AVX2"

    def microseconds(*speeds):
        return ", ".join(f"{size / speed / 1e3:.1f}" for speed in speeds)

    return {
        "Encode, recomputing the pdf, new outputs, over ZipNN (6)": f"{at[FRESH].encode / at[ZIPNN].encode:.2f}",
        "Encode, recomputing the pdf, `out=`, over ZipNN (6)": f"{at[COUNTING].encode / at[ZIPNN].encode:.2f}",
        "Decode, `out=`, over ZipNN (4)": f"{at[SUPPLIED].decode / at[ZIPNN].decode:.2f}",
        "Encode with the pdf supplied, decode, over memcpy (0.55)": both(at[SUPPLIED], at[MEMCPY]),
        "AVX2 encode recomputing the pdf, decode, over ZipNN (2)": both(avx2, at[ZIPNN]),
        "Two threads over one: encode, decode (1.7, or the next row)": both(at[TWO_THREADS], at[SUPPLIED]),
        "Two threads over memcpy on two: encode, decode (1)": both(at[TWO_THREADS], at[MEMCPY_2]),
        "memcpy, two threads over one": f"{at[MEMCPY_2].encode / at[MEMCPY].encode:.2f}",
        "Mixed over fixed only: encode, decode (1)": both(at[MIXED], at[SUPPLIED]),
        "Var only over fixed only: encode, decode (1)": both(at[VAR_ONLY], at[SUPPLIED]),
        "Microseconds for the smallest input: encode recomputing the pdf, decode (40 at 64 KiB)": microseconds(
            smallest[FRESH].encode, smallest[FRESH].decode
        ),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--quick", action="store_true", help="only the smallest size and 128 MiB, in fewer rounds")
    options = parser.parse_args()
    print(f"{machine()}; {SIMD_LEVELS[-1]}. One thread and `out=`, unless a row says otherwise.")
    soc = resolve("ascend950")
    built = build_operators(soc, ["hans_encode", "hans_decode"], ops_root=REPOSITORY / "ops", build_dir=BUILD)
    ops = open_operators(built.require_success(), soc, platform="cpu", threads=1)
    summary = {}
    for title, load in DATA.items():
        sample = load()
        by_size = {}
        for size in (SMALLEST, SAMPLE_BYTES) if options.quick else SIZES:
            x = np.resize(sample, max(size // sample.itemsize, 32768))  # HANS takes no fewer elements
            by_size[x.nbytes] = measure(codecs(ops, x, size == SAMPLE_BYTES), x.nbytes, 2 if options.quick else 3)
        columns = [f"{size // MIB} MiB" if size >= MIB else f"{size // KIB} KiB" for size in by_size]
        rows = {
            name: ["{:.3f}, {:.2f}, {:.2f}".format(*at[name]) if name in at else "" for at in by_size.values()]
            for name in by_size[SAMPLE_BYTES]
        }
        print_table(f"{title}: size, encode, decode", columns, rows)
        for name, cell in targets(by_size).items():
            summary.setdefault(name, []).append(cell)
    print_table("Against the targets, in brackets", [title.partition(" of ")[0] for title in DATA], summary)


if __name__ == "__main__":
    main()
