"""What the tests of the Matmul API share: kernels around one Matmul object, and their tilings."""

import textwrap

import numpy as np
from fractals import random_matrix, raw

FIELDS = """
usedCoreNum M N Ka Kb singleCoreM singleCoreN singleCoreK baseM baseN baseK depthA1 depthB1 stepM stepN isBias
transLength iterateOrder shareMode shareL1Size shareL0CSize shareUbSize batchM batchN singleBatchM singleBatchN stepKa
stepKb depthAL1CacheUB depthBL1CacheUB dbL0A dbL0B dbL0C ALayoutInfoB ALayoutInfoS ALayoutInfoN ALayoutInfoG
ALayoutInfoD BLayoutInfoB BLayoutInfoS BLayoutInfoN BLayoutInfoG BLayoutInfoD CLayoutInfoB CLayoutInfoS1 CLayoutInfoN
CLayoutInfoG CLayoutInfoS2 BatchNum mxTypePara
""".split()  # noqa: SIM905

PRELUDE = """
#include "lib/matmul_intf.h"
using Bytes = GlobalTensor<uint8_t>;
using fp8 = opkiln::sim::NarrowFloat<opkiln::sim::Minifloat::E4M3>;
using fp4 = opkiln::sim::NarrowFloat<opkiln::sim::Minifloat::E2M1>;
using Scale = opkiln::sim::NarrowFloat<opkiln::sim::Minifloat::E8M0>;
constexpr CubeFormat ND = CubeFormat::ND, NZ = CubeFormat::NZ;
constexpr TPosition GM = TPosition::GM;

template <typename T, CubeFormat kFormat = ND, LayoutMode kLayout = LayoutMode::NONE, bool kShared = false>
using Of = MatmulType<GM, kFormat, T, true, kLayout, kShared>;
template <typename T, CubeFormat kFormat = ND>
using Shared = Of<T, kFormat, LayoutMode::NONE, true>;

template <typename Field, typename Value>
constexpr MatmulConfig With(Field field, Value value) {
    MatmulConfig config = CFG_NORM;
    config.*field = value;
    return config;
}

template <typename T>
GlobalTensor<T> As(const Bytes& bytes) { return bytes.ReinterpretCast<T>(); }

template <typename T>
LocalTensor<T> ToUb(const Bytes& from, int64_t bytes, uint32_t address = 0) {
    const LocalTensor<uint8_t> tensor(TPosition::VECOUT, address, bytes);
    DataCopy(tensor, from, bytes);
    return tensor.ReinterpretCast<T>();
}

template <typename T>
void FromUb(const Bytes& to, const LocalTensor<T>& tensor, int64_t bytes) {
    DataCopyPad(to, tensor.template ReinterpretCast<uint8_t>(), DataCopyExtParams(1, bytes, 0, 0, 0));
    PipeBarrier<PIPE_ALL>();
}
"""
TENSORS = ("a", "b", "c", "bias", "x", "y", "words")
GIVE = """
mm.SetTensorA(As<A::T>(a), p[0]);
mm.SetTensorB(As<B::T>(b), p[1]);
if (tiling.isBias) mm.SetBias(As<Bias::T>(bias));
"""
ALL = "mm.IterateAll(result);"
HALVES = ("Of<half>", "Of<half>", "Of<float>", "Of<float>")


def declare(kernels, a, b, c, bias="Of<float>", *rest, body=ALL, cores="AIC_ONLY", give=GIVE, kind="Matmul"):
    """`p` starts with whether A and B are transposed, and `q` is the rest of it."""
    head = f"""
        KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_{cores});
        using A = {a}; using B = {b}; using C = {c}; using Bias = {bias};
        const TCubeTiling tiling = *reinterpret_cast<const TCubeTiling*>(words.GetPhyAddr());
        const auto result = As<C::T>(c);
        const int64_t* q = p + 2;
        TPipe pipe;
        {kind}<{", ".join(("A", "B", "C", "Bias", *rest))}> mm;
        REGIST_MATMUL_OBJ(&pipe, GetSysWorkSpacePtr(), mm, &tiling);
        """
    return kernels.kernel("\n".join(map(textwrap.dedent, (head, give, body))), **dict.fromkeys(TENSORS, "uint8_t"))


def tiling_of(m, n, k, base=(32, 32, 32), **fields):
    shapes = {"M": m, "N": n, "Ka": k, "Kb": k, "singleCoreM": m, "singleCoreN": n, "singleCoreK": k}
    fields = {"depthA1": 1, "depthB1": 1} | shapes | dict(zip(("baseM", "baseN", "baseK"), base, strict=True)) | fields
    words = np.zeros(len(FIELDS), np.int32)
    for name, value in fields.items():
        words[FIELDS.index(name)] = value
    return words


def operands(tiling, c, **arrays):
    """Keywords for `run`. Inputs are given as their bytes, and those that are left out as a few zeros."""
    if "bias" in arrays:
        tiling[FIELDS.index("isBias")] = 1
    given = {name: raw(array) for name, array in arrays.items()}
    return {name: np.zeros(32, np.uint8) for name in TENSORS} | given | {"c": c, "words": tiling}


def inputs(dtype, m, n, k):
    return random_matrix(dtype, m, k), random_matrix(dtype, k, n, seed=1)
