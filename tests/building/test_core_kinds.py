"""Which kinds of core a source is compiled for, and starts on."""

import pytest

from opkiln import BuildError
from opkiln.building.cores import likely_cores, one_build_flags


def test_a_program_tells_the_cores_apart_only_at_run_time():
    assert one_build_flags([b"#ifdef __DAV_VEC__\nif constexpr (g_coreType == AIV) {}"]) == []
    with pytest.raises(BuildError, match="tests __DAV_C220_CUBE__, but it is compiled once for both kinds of core"):
        one_build_flags([b"#ifdef __DAV_C220_CUBE__\nMmad(c, a, b, params);"])


@pytest.mark.parametrize(
    ("code", "cores"),
    [
        ("TQue<TPosition::VECIN, 1> q; void LoadData(int MAX_AIC_NUM); // Mmad(c)", (0, 1)),
        ("Mmad(c, a, b, params);", (1, 0)),
        ("TQue<QuePosition::VECIN, 1> q; Fixpipe(z, c, params);", (1, 2)),
        ("KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIC_1_1);", (1, 1)),
        ("REGIST_MATMUL_OBJ(&pipe, w, mm);", (1, 2)),
        ("MatmulImpl<A, B, C> mm;", (1, 0)),
        ("#define ASCENDC_CUBE_ONLY\nREGIST_MATMUL_OBJ(&pipe, w, mm);", (1, 0)),
    ],
)
def test_a_kernel_starts_on_the_cores_that_it_has_work_for(code, cores):
    assert likely_cores([code.encode()]) == cores
