"""op_kernel/load_store_utils.h, which RegBase kernels of existing trees include."""

import numpy as np
import pytest
from numerics import DTYPES, blank, is_blank
from snippets import Snippets, on_950, switch

PAIRS = [("half", "float"), ("bfloat16_t", "half"), ("float", "bfloat16_t")]
PAIRS += [("float", result) for result in ("int32_t", "int16_t", "int8_t", "uint8_t")]

kernels = Snippets(
    "load_store_utils",
    """
    #include "op_kernel/load_store_utils.h"

    template <typename From, typename To>
    __simd_vf__ void AddRows(void* sums, void* rows) {
        uint32_t count = 50;
        Reg::MaskReg mask = Reg::UpdateMask<float>(count);
        Reg::RegTensor<float> a, b;
        ops::LoadTwoTensorForDtypeT((From*)rows, (From*)rows, a, b, mask, mask, 0, 64);
        Reg::Add(a, a, b, mask);
        ops::StoreOneTensorForDtypeT((To*)sums, a, mask, 64);
    }
    """,
)
add_rows = kernels.on_chip(
    switch("p[0]", [f"asc_vf_call<AddRows<{a}, {b}>>(y.GetPhyAddr(), x.GetPhyAddr());" for a, b in PAIRS]),
    y="uint8_t",
    x="uint8_t",
)


@on_950
@pytest.mark.parametrize("pair", PAIRS)
def test_rows_convert_on_their_way_through_floats(run, pair):
    source, result = (DTYPES[name] for name in pair)
    x = np.random.default_rng(0).uniform(0 if pair[1] == "uint8_t" else -60, 60, (2, 64)).astype(source)
    y = blank((2, 64), result)
    run(add_rows, [PAIRS.index(pair)], y=y.reshape(-1).view(np.uint8), x=x.reshape(-1).view(np.uint8))
    assert y[1, :50].tolist() == x.astype(np.float32).sum(0).astype(result)[:50].tolist()
    assert is_blank(y[0])
    assert is_blank(y[1, 50:])
