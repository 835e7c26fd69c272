"""Times the families of PTO and of the C API as instruction_families.py does, and the cube's calls in every API.

.venv/bin/python benchmarks/front_end_families.py [--no-check] [WORD...]
"""

import numpy as np
from instruction_families import FAMILIES, parse_options, print_table
from timing import machine


def like(name):
    """NumPy's form of a row of the basic API."""
    return FAMILIES[name][1]


PTO = {
    "TLOAD": ("TLOAD(Z, Table(values, rows, 64))", np.copy),
    "TLOAD, rows of 63": ("TLOAD(Z63, Table(values, rows, 63))", lambda x: x[:, :63].copy()),
    "TSTORE": ("TSTORE(Table(output, rows, 64), X)", np.copy),
    "TEXPANDS": ("TEXPANDS(Z, 1.0f)", np.ones_like),
    "TADD": ("TADD(Z, X, Y)", lambda x: x + x),
    "TADD, rows of 63": ("TADD(Z63, X63, X63)", lambda x: x[:, :63] + x[:, :63]),
    "TPARTADD": ("TPARTADD(Z, X63, Y)", lambda x: x[:, :63] + x[:, :63]),
    "TEXP": ("TEXP(Z, X)", np.exp),
    "TXOR": ("TXOR(WORDS, INDICES, INDICES, TMP)", lambda x: x.view(np.int32) ^ x.view(np.int32)),
    "TFMOD": ("TFMOD(Z, X, Y)", lambda x: np.fmod(x, x[::-1])),
    "TPOW": ("TPOW(Z, X, Y, TMP)", lambda x: x**x),
    "TROWSUM": ("TROWSUM(COLUMN, X, TMP)", lambda x: x.sum(1)),
    "TROWSUM, rows of 63": ("TROWSUM(COLUMN, X63, TMP)", lambda x: x[:, :63].sum(1)),
    "TROWMAX": ("TROWMAX(COLUMN, X, TMP)", lambda x: x.max(1)),
    "TROWARGMAX": ("TROWARGMAX(PLACES, X, TMP)", lambda x: x.argmax(1)),
    "TCOLSUM": ("TCOLSUM(LINE, X)", lambda x: x.sum(0)),
    "TCOLARGMAX": ("TCOLARGMAX(WORDS, X, TMP)", lambda x: x.argmax(0)),
    "TROWEXPAND": ("TROWEXPAND(Z, COLUMN)", lambda x: x[:, 0].repeat(64)),
    "TROWEXPANDSUB": ("TROWEXPANDSUB(Z, X, COLUMN)", lambda x: x - x[:, :1]),
    "TCOLEXPANDMUL": ("TCOLEXPANDMUL(Z, X, LINE)", lambda x: x * x[:1]),
    "TCVT to float16": ("TCVT(HZ, X, pto::RoundMode::CAST_RINT)", like("Cast to float16")),
    "TCVT to int32": ("TCVT(WORDS, X, pto::RoundMode::CAST_TRUNC)", lambda x: x.astype(np.int32)),
    "TQUANT to int8": ("pto::TQUANT<pto::QuantType::INT8_SYM>(BYTES, X, COLUMN)", like("AscendQuant")),
    "TQUANT to MXFP8": ("pto::TQUANT<pto::QuantType::MXFP8>(BYTES, X, &GROUPS, &Y, &MERGED)", None),
    "TCMP": ("TCMP(MASK, X, Y, pto::CmpMode::LT)", like("Compare")),
    "TSEL": ("TSEL(Z, MASK, X, Y, TMP)", like("Select")),
    "TTRANS": ("TTRANS(TURNED, X, TMP)", lambda x: x.T.copy()),
    "TMOV to NZ": ("TMOV(FRACTALS, X)", lambda x: x.reshape(-1, 8, 8).transpose(1, 0, 2).copy()),
    "TGATHER": ("TGATHER(Z, X, INDICES, TMP)", like("Gather")),
    "TGATHER, a pattern": ("pto::TGATHER<void, void, pto::MaskPattern::P0101>(Z, X)", lambda x: x[:, ::2].copy()),
    "TSCATTER": ("TSCATTER(Z, X, INDICES)", lambda x: np.zeros_like(x).put(np.arange(x.size), x)),
    "MGATHER, elements": ("pto::MGATHER<pto::Coalesce::Elem>(Z, Table(values, 64, 64), INDICES)", like("Gather")),
    "TSORT32": ("TSORT32(RECORDS, X, INDICES)", like("Sort32")),
    "TMRGSORT": ("TMRGSORT(MERGED, RUNS, 64)", lambda x: x.reshape(-1, 128).argsort(kind="stable")),
    "TTRI": ("pto::TTRI<void, 0>(Z, 0)", lambda x: np.tri(64, dtype=np.float32)),
}

C_API = {
    "asc_copy_gm2ub": ("asc_copy_gm2ub(z, in, 4 * n)", np.copy),
    "asc_add": ("asc_add(z, x, y, n)", like("Add")),
    "asc_exp": ("asc_exp(z, x, n)", np.exp),
    "asc_float2half_rn": ("asc_float2half_rn(hz, x, n)", like("Cast to float16")),
    "asc_repeat_reduce_sum": ("asc_repeat_reduce_sum(z, x, n)", like("WholeReduceSum")),
}

C_API_ON_REGISTERS = {
    "asc_loadalign, asc_add and asc_storealign": (
        """vector_float a, b;
        const vector_bool all = asc_create_mask_b32(PAT_ALL);
        for (int i = 0; i < n; i += 64) {
            asc_loadalign(a, x + i), asc_loadalign(b, y + i), asc_add(a, a, b, all), asc_storealign(z + i, a, all);
        }""",
        like("Add"),
    ),
}

# The few elements are 16 rows here, which is one band of fractals.
CUBE_STEPS = {
    "ND to NZ": (
        "DataCopy(l1, in, Nd2NzParams(1, m, 64, 0, 64, m, 1, 0))",
        "TLOAD(L1, IN)",
        "asc_copy_gm2l1_nd2nz(l1Array, inArray, 128, 0, m, 64, 0, false)",
        "Te::Copy(Te::MakeCopy(Te::CopyGM2L1()), teL1, teIn)",
    ),
    "L1 to L0A": (
        "LoadData(a, l1, LoadData2DParamsV2(0, 0, bands, 4, bands, bands, false, 0))",
        "TMOV(A, L1)",
        "asc_copy_l12l0a(aArray, l1Array, 0, 0, bands, 4, bands, bands)",
        "Te::Copy(Te::MakeCopy(Te::CopyL12L0A()), teA, teL1)",
    ),
    "L1 to L0B, transposed": (
        "LoadData(b, l1, LoadData2DParamsV2(0, 0, bands, 4, bands, 4, true, 0))",
        "TMOV(TURNED, L1)",
        "asc_copy_l12l0b_transpose(bArray, l1Array, 0, 0, bands, 4, bands, 4)",
        "Te::Copy(Te::MakeCopy(Te::CopyL12L0B()), teTurned, teL1)",
    ),
    "Product": (
        "Mmad(c, a, b, MmadParams(m, 64, 64, 0, false, true))",
        "TMATMUL(C, A, B)",
        "asc_mmad(cArray, aArray, bArray, m, 64, 64, 0, true, false, true)",
        "Te::Mmad(Te::MakeMmad(Te::MmadOperation()).with(Te::MmadParams(m, 64, 64, 0, true)), teC, teA, teB)",
    ),
    "L0C to ND": (
        "Fixpipe(out, c, FixpipeParamsV220(64, m, m, 64, false))",
        "TSTORE(OUT, C)",
        "asc_set_l0c2gm_nz2nd(1, 0, 0);"
        "asc_copy_l0c2gm(outArray, cArray, 64, m, 64, m, 0, 0, 0, NoQuant, 0, false, true, 0, 0, 0, 0, 0, 0, 0, 0)",
        "Te::Copy(Te::MakeCopy(Te::CopyL0C2GM()), teOut, teC)",
    ),
}
CUBE = {
    f"{step}, {api}": (statement, None)
    for step, statements in CUBE_STEPS.items()
    for api, statement in zip(("basic API", "PTO", "C API", "Tensor API"), statements, strict=True)
}

if __name__ == "__main__":
    options = parse_options(__doc__)
    print(machine())
    print_table(PTO, "pto_families.cpp", options)
    print_table(C_API, "c_api_families.cpp", options, "ascend910b")
    print_table(C_API_ON_REGISTERS, "c_api_families.cpp", options)
    print_table(CUBE, "cube_families.cpp", options)
