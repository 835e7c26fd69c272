"""A plain NumPy model of the HANS stream of docs/hans.md, against which the kernels are compared."""

from dataclasses import dataclass

import numpy as np

GROUP = 64
TILE = 4096
HEADER_BYTES = 512
WIDTHS_BYTES = 128
STATES_BYTES = 8192
TAIL_BYTES = 8448
MAX_CORES = 56
CORE_ELEMENTS = 32768  # a core is used for each whole multiple of this
MAGIC = 12138
PAYLOAD_WORD = 8
RAW_WORD = 64

_WIDTH_OF_RANK = np.array([max(1, rank.bit_length()) for rank in range(256)], np.uint32)


@dataclass(frozen=True)
class Dialect:
    stop_margin: int
    magic_times_cores: bool

    def magic(self, cores):
        return MAGIC * cores if self.magic_times_cores else MAGIC


DIALECT_950 = Dialect(stop_margin=0, magic_times_cores=False)
DIALECT_910B = Dialect(stop_margin=128, magic_times_cores=True)


class BadStreamError(Exception):
    """The stream fails one of the decoder's checks."""


@dataclass(frozen=True)
class Stream:
    pdf: np.ndarray
    mantissa: np.ndarray
    header: np.ndarray
    payloads: list[np.ndarray]
    offsets: list[int]  # of the payloads in fixed
    raw: np.ndarray

    @property
    def packed_bytes(self):
        return HEADER_BYTES + sum(payload.size for payload in self.payloads)

    def write(self, fixed, var):
        """Puts the stream into two byte arrays, and leaves their unspecified bytes alone."""
        fixed[:HEADER_BYTES] = self.header.view(np.uint8)
        for offset, payload in zip(self.offsets, self.payloads, strict=True):
            fixed[offset : offset + payload.size] = payload
        var[: self.raw.size] = self.raw


def share(total, cores):
    return [total // cores] * (cores - 1) + [total // cores + total % cores]


def count_cores(elements, aiv_cores):
    return min(elements // CORE_ELEMENTS, aiv_cores, MAX_CORES)


def worst_payload(elements):
    return elements + WIDTHS_BYTES * -(-elements // TILE) + TAIL_BYTES


def ample_fixed(elements, cores):
    """A size of fixed that leaves nothing for var."""
    return HEADER_BYTES + cores * worst_payload(GROUP * share(elements // GROUP, cores)[-1])


def order_symbols(pdf):
    return np.argsort(-pdf.astype(np.int64).ravel(), kind="stable").astype(np.uint8)


def stored_bytes(header):
    """How many bytes of fixed and var the stream with this header fills."""
    return HEADER_BYTES + int(header[PAYLOAD_WORD:].sum(dtype=np.int64))


def encode(values, pdf, dialect, cores, fixed_bytes, reshuff):
    """Encodes a flat array. A `pdf` of None is counted from the data."""
    split = values.view(np.uint8).reshape(values.size, values.itemsize)
    symbols = np.ascontiguousarray(split[:, -1])
    if pdf is None:
        pdf = np.bincount(symbols, minlength=256).astype(np.int32)
    ranks = np.argsort(order_symbols(pdf)).astype(np.uint8).take(symbols)

    groups = values.size // GROUP
    header = np.zeros(HEADER_BYTES // 4, np.int32)
    payloads, offsets, raw = [], [], []
    first, offset = 0, HEADER_BYTES
    slots = share(fixed_bytes - HEADER_BYTES, cores)
    for core, core_groups in enumerate(share(groups, cores)):
        end = first + core_groups * GROUP
        payload, packed = _pack(ranks[first:end], np.inf if reshuff else slots[core], dialect.stop_margin)
        payloads.append(payload)
        offsets.append(offset)
        raw.append(symbols[first + packed : end])
        header[[PAYLOAD_WORD + core, RAW_WORD + core]] = payload.size, raw[-1].size
        first, offset = end, offset + (payload.size if reshuff else slots[core])
    var_groups = sum(part.size for part in raw) // GROUP
    header[:5] = dialect.magic(cores), cores, groups, groups - var_groups, var_groups
    return Stream(pdf, split[:, :-1].flatten(), header, payloads, offsets, np.concatenate(raw))


def _pack(ranks, slot_bytes, margin):
    """Returns one core's payload, and how many ranks it holds."""
    if slot_bytes < TAIL_BYTES:
        return np.empty(0, np.uint8), 0
    states = np.zeros((TILE // GROUP, GROUP), np.uint32)
    fills = np.zeros(TILE // GROUP, np.uint32)
    parts, used, packed = [], 0, 0
    while packed < ranks.size:
        tile = ranks[packed : packed + TILE].reshape(-1, GROUP)
        widths = np.zeros_like(fills)
        widths[: len(tile)] = _WIDTH_OF_RANK[tile.max(axis=1)]
        spills = np.flatnonzero(fills + widths > 16)
        used += 2 * GROUP * spills.size + WIDTHS_BYTES
        if used + TAIL_BYTES + margin > slot_bytes:
            break
        states <<= widths[:, None]
        states[: len(tile)] += tile
        fills += widths
        parts += [states[spills].astype(np.uint16).ravel(), widths.astype(np.uint16)]
        states[spills] >>= 16
        fills[spills] -= 16
        packed += tile.size
    parts += [states.astype(np.uint16).ravel(), fills.view(np.uint16)]
    return np.concatenate(parts).view(np.uint8), packed


def _require(holds):
    if not holds:
        raise BadStreamError


def decode_symbols(fixed, var, pdf, dialect, elements, aiv_cores, reshuff):
    """Returns the symbols in two byte arrays, or raises BadStreamError."""
    _require(fixed.size >= HEADER_BYTES)
    header = fixed[:HEADER_BYTES].view(np.int32).tolist()
    magic, cores, groups, fixed_groups, var_groups = header[:5]
    _require(magic == dialect.magic(cores) and 1 <= cores <= min(aiv_cores, MAX_CORES))
    _require(groups > 0 and groups * GROUP == elements and fixed_groups + var_groups == groups)
    _require(sum(header[RAW_WORD : RAW_WORD + cores]) == var_groups * GROUP <= var.size)

    order, parts, offset, raw_offset = order_symbols(pdf), [], HEADER_BYTES, 0
    slots = share(fixed.size - HEADER_BYTES, cores)
    for core, core_groups in enumerate(share(groups, cores)):
        size, raw = header[PAYLOAD_WORD + core], header[RAW_WORD + core]
        packed = core_groups * GROUP - raw
        _require(raw >= 0 and packed >= 0 and raw % GROUP == 0)
        if size or packed:
            _require(TAIL_BYTES <= size <= (fixed.size - offset if reshuff else slots[core]))
            parts.append(order[_unpack(fixed[offset : offset + size], packed)])
        parts.append(var[raw_offset : raw_offset + raw])
        offset, raw_offset = offset + (size if reshuff else slots[core]), raw_offset + raw
    return np.concatenate(parts)


def _unpack(payload, count):
    cursor = payload.size

    def read_back(size, dtype):
        nonlocal cursor
        cursor -= size
        _require(cursor >= 0)
        return payload[cursor : cursor + size].copy().view(dtype).astype(np.int64)

    fills = read_back(TAIL_BYTES - STATES_BYTES, np.int32)
    _require(((fills >= 0) & (fills <= 16)).all())
    states = read_back(STATES_BYTES, np.uint16).reshape(-1, GROUP)
    ranks = np.empty(count, np.uint8)
    for first in reversed(range(0, count, TILE)):
        tile = ranks[first : first + TILE].reshape(-1, GROUP)
        widths = read_back(WIDTHS_BYTES, np.uint16)
        present = widths[: len(tile)]
        _require(((present >= 1) & (present <= 8)).all() and not widths[len(tile) :].any())
        if first > 0:
            spills = np.flatnonzero(fills[: len(tile)] <= present)
            words = read_back(2 * GROUP * spills.size, np.uint16).reshape(-1, GROUP)
            states[spills] = (states[spills] << 16) + words
            fills[spills] += 16
        tile[:] = states[: len(tile)] & ((1 << present[:, None]) - 1)
        states >>= widths[:, None]
        fills -= widths
    _require(cursor == 0 and not fills.any())
    return ranks
