"""A test that takes 9 GB of memory, so it runs only when this file is named.

python build.py selftest tests/host_kernels/huge_tensor.py
"""

import numpy as np
import pytest
from hans_model import HEADER_BYTES

import opkiln
from opkiln.runtime import open_operators


def test_more_than_2_to_the_31_elements_round_trip(build_ops):
    host = open_operators(build_ops(["hans_encode", "hans_decode"]), "ascend950", platform="cpu")
    # The period is no power of two, so an offset that wrapped would find other values.
    period = np.arange(3 << 20, dtype=np.uint32) % 251 + 0x3F00
    period[::4099] += 0x8000
    x = np.empty((700, period.size), np.uint16)
    x[:] = period = period.astype(np.uint16)
    values = x.view(np.float16)
    pdf = np.zeros(256, np.int32)
    with pytest.raises(
        opkiln.TilingError, match=r"the last of 1 core\(s\) may write \d+ bytes; a header word can count at most"
    ):
        host.hans_encode.using(aiv_cores=1)(values, pdf)

    mantissa, large = np.empty(x.size // 2, np.float16), np.empty(x.size * 6 // 10, np.float16)
    small = np.empty(HEADER_BYTES // 2, np.float16)
    for fixed, var in ((large, small), (small, large)):
        host.hans_encode(values, pdf, out=(pdf, mantissa, fixed, var), statistic=True)
        assert pdf.view(np.uint32).tolist() == (len(x) * np.bincount(period >> 8, minlength=256)).tolist()
        assert pdf[0x3F] < 0  # so this symbol is ranked last, and the payloads reach beyond 2 GiB too
        x[:] = 0
        host.hans_decode(mantissa, fixed, var, pdf, out=values)
        assert all(np.array_equal(row, period) for row in x)
