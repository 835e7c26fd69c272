// The matrix unit, and the pipe that takes its results out of L0C.
#pragma once

#include "opkiln/engine/memory.h"

// Name, source, results, and whether arch 2201 has it. Each has a twin with a V in front, for a scale per column.
#define OPKILN_SCALED_QUANT_MODES(X)          \
    X(DEQF16, I32, F16, true)                 \
    X(QF322B8_PRE, F32, I8 | U8, true)        \
    X(REQ8, I32, I8 | U8, true)               \
    X(QF322FP8_PRE, F32, E4M3, false)         \
    X(QF322HIF8_PRE, F32, HiF8, false)        \
    X(QF322HIF8_PRE_HYBRID, F32, HiF8, false) \
    X(QS322BF16_PRE, I32, BF16, false)        \
    X(QF322F16_PRE, F32, F16, false)          \
    X(QF322BF16_PRE, F32, BF16, false)        \
    X(QF322F32_PRE, F32, F32, false)

// The device compiler declares it in the global namespace.
enum QuantMode_t {
    NoQuant,
    F322F16,
    F322BF16,
#define OPKILN_ROW(name, ...) name, V##name,
    OPKILN_SCALED_QUANT_MODES(OPKILN_ROW)
#undef OPKILN_ROW
};

namespace opkiln::sim {

struct MmadParams {
    MmadParams() {}
    MmadParams(uint16_t m, uint16_t n, uint16_t k, bool isBias, int32_t fmOffset, bool enSsparse, bool enWinogradA,
               bool enWinogradB)
        : m(m),
          n(n),
          k(k),
          isBias(isBias),
          fmOffset(fmOffset),
          enSsparse(enSsparse),
          enWinogradA(enWinogradA),
          enWinogradB(enWinogradB) {}
    MmadParams(uint16_t m, uint16_t n, uint16_t k, uint8_t unitFlag, bool cmatrixSource, bool cmatrixInitVal)
        : m(m), n(n), k(k), unitFlag(unitFlag), cmatrixSource(cmatrixSource), cmatrixInitVal(cmatrixInitVal) {}

    uint16_t m = 0;
    uint16_t n = 0;
    uint16_t k = 0;
    bool isBias = false;
    int32_t fmOffset = 0;
    bool enSsparse = false;
    bool enWinogradA = false;
    bool enWinogradB = false;
    uint8_t unitFlag = 0;
    bool kDirectionAlign = false;
    bool cmatrixSource = false;
    bool cmatrixInitVal = true;
    bool disableGemv = false;
};

enum class ProductForm : uint8_t { Dense, Sparse, Scaled };

// `bias` may be null.
void Mmad(ProductForm form, const LocalRef& c, const LocalRef& a, const LocalRef& b, const LocalRef* bias,
          const MmadParams& params, Site site);
void SetHf32(bool on, Site site);
void SetHf32Ties(bool towardZero, Site site);

enum class ResultLayout : uint8_t { NZ, ROW_MAJOR, COLUMN_MAJOR };

// The matrices of one call. Strides in L0C count rows of 16 elements, and the other counts elements.
struct ResultBatch {
    uint32_t count = 1;
    uint32_t srcStride = 0;
    uint32_t dstStride = 0;
    uint32_t srcRowStride = 1;
};

struct ResultMove {
    ResultLayout layout;
    uint32_t n;
    uint32_t m;
    uint32_t srcStride;
    uint32_t dstStride;
    bool stridesBlocks;  // whether dstStride of a fractal result counts blocks, not elements
    QuantMode_t quantMode;
    uint64_t quantiser;
    const LocalRef* quantisers;  // one for each column; may be null
    bool relu;
    uint8_t unitFlag;
    bool splitsChannels;
    ResultBatch batch;
    uint8_t halves = 0;  // 1 gives each vector core half of the rows, and 2 half of the columns
    uint32_t subBlock = 0;
    bool usesRegisters = false;  // for the quantisers and the batch, as DataCopy does
};

template <typename Destination>
void MoveResult(const Destination& dst, DType dtype, const LocalRef& src, const ResultMove& move, Site site);
void SetResultBatch(const ResultBatch& batch, Site site);
void SetResultQuantiser(uint64_t quantiser, Site site);
void SetResultQuantisers(const LocalRef& quantisers, bool clearsUnitFlags, Site site);

}  // namespace opkiln::sim
