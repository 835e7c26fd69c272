"""The control register, and the saturation that it switches on."""

import numpy as np
import pytest
from snippets import Snippets, on_950

snippets = Snippets("saturation")
OVERFLOWS = snippets.on_chip(
    """
    #if __NPU_ARCH__ == 2201
    SetSaturationFlag<SaturationMode::FLOAT>(p[0]);
    const bool saturates = GetSaturationFlag<SaturationMode::FLOAT>();
    #else
    SetCtrlSpr<48, 48>(!p[0]);
    const bool saturates = GetCtrlSpr<48, 48>() == 0;
    #endif
    Add(dst, src, src, 8);
    Cast(dst[16], wide, RoundMode::CAST_NONE, 4);
    BlockReduceSum(dst[32], src, 1, 4, 1, 1, 8);
    dst.SetValue(47, saturates);
    """,
    dst="half",
    src="half",
    wide="float",
)
RESET = snippets.on_chip(
    """
    SetCtrlSpr<48, 48>(0);
    SetCtrlSpr<53, 53>(1);
    SetDeqScale(half(3));
    TPipe pipe;
    Cast(dst, src, RoundMode::CAST_NONE, 1);
    printf("%d %d", GetCtrlSpr<48, 48>(), GetCtrlSpr<53, 53>());
    """,
    dst="half",
    src="int32_t",
)
WHOLE = snippets.kernel(
    """
    set_ctrl(sbitset0(sbitset1(get_ctrl(), 59), 48));
    printf("%d %d %lx", GetCtrlSpr<59, 59>(), GetCtrlSpr<48, 48>(), get_ctrl());
    """
)
BAD_BITS = snippets.kernel(
    """
    if (p[0] == 0) SetCtrlSpr<48, 48>(2);
    if (p[0] == 1) SetCtrlSpr<60, 60>(-1);
    if (p[0] == 2) ResetCtrlSpr<6, 8>();
    if (p[0] == 3) set_ctrl(sbitset1(get_ctrl(), 45));
    """
)


@pytest.mark.parametrize("saturates", [False, True])
def test_halves_saturate_on_request(run, saturates):
    dst, src = np.zeros(48, np.float16), np.float16([60000, 60000, -30000, 100, -60000, np.inf, np.nan, 1])
    run(OVERFLOWS, p=[saturates], dst=dst, src=src, wide=np.float32([1e9, -1e9, np.nan, 2]))
    most, nan = (65504, 0) if saturates else (np.inf, np.nan)
    np.testing.assert_array_equal(dst[:8], [most, most, -60000, 200, -most, most, nan, 2])
    np.testing.assert_array_equal(dst[16:20], [most, -most, nan, 2])
    assert (dst[32], dst[47]) == (np.float16(most) + (src[2] + src[3]), saturates)


def test_the_register_is_read_and_written_whole(run, soc):
    assert run(WHOLE) == f"1 0 {1 << 59 | (soc == 'ascend950') << 60:x}"


def test_a_pipe_resets_only_what_the_soc_documents(run, soc):
    dst = np.zeros(1, np.float16)
    assert (run(RESET, dst=dst, src=np.int32([5])), dst[0]) == (("0 0", 5) if soc == "ascend950" else ("0 1", 15))


@on_950
@pytest.mark.parametrize(
    ("call", "message"),
    [
        (0, "bit 48 of the control register is given 2; it takes 0 or 1"),
        (1, "bit 60 of the control register is given -1; it takes 0 or 1"),
        (2, "bits 6 to 8 of the control register are not simulated"),
        (3, "bit 45 of the control register is not simulated"),
    ],
)
def test_other_settings_are_refused(findings, call, message):
    assert [finding.message for finding in findings(BAD_BITS, p=[call])] == [message]
