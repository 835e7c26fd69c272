// The tiling structs of the high-level API, as kernels see them.
#pragma once

#include <cstdint>

// Each struct's fields, in order. U makes a uint32_t, and X a field of any type.
// clang-format off
#define OPKILN_FIELDS_OF_BatchNormTiling(U, X) \
    U(originalBLength) U(meanVarSize) U(meanTmpTensorPos) U(varianceTmpTensorPos) U(tmpBufSize) U(oneTmpSize) \
    U(firstTmpStartPos) U(secondTmpStartPos) U(thirdTmpStartPos) U(loopRound) U(inputTailSize) U(inputTailPos) \
    U(meanVarTailSize) U(meanVarTailPos) U(bshCurLength) U(shCurLength) X(float, firstDimValueBack) \
    U(castHalfRepStride) U(shCurLengthBlockNum) U(castHalfOutRepStride)
#define OPKILN_FIELDS_OF_ConfusionTransposeTiling(U, X) \
    U(param0) U(param1) U(param2) U(param3) U(param4) U(param5) U(param6) U(param7) U(param8) U(param9) U(param10) \
    U(param11) U(param12) U(param13) U(param14) U(param15) U(param16) U(param17)
#define OPKILN_FIELDS_OF_DeepNormTiling(U, X) \
    U(bLength) U(sLength) U(hLength) U(originalHLength) U(inputXSize) U(meanVarSize) U(numberOfTmpBuf) \
    U(meanTmpTensorPos) U(meanTmpTensorSize) U(varianceTmpTensorPos) U(varianceTmpTensorSize) U(tmpBufSize) \
    U(oneTmpSize) U(firstTmpStartPos) U(secondTmpStartPos) U(thirdTmpStartPos) U(loopRound) U(inputRoundSize) \
    U(inputTailSize) U(inputTailPos) U(meanVarRoundSize) U(meanVarTailSize) U(meanVarTailPos) U(bshCurLength) \
    U(bsCurLength) X(float, lastDimValueBack)
#define OPKILN_FIELDS_OF_GroupNormTiling(U, X) \
    U(n) U(c) U(hw) U(g) U(d) U(hwAlignSize) U(dhwAlignSize) U(inputXSize) U(meanVarSize) U(numberOfTmpBuf) \
    U(meanTmpTensorPos) U(meanTmpTensorSize) U(varianceTmpTensorPos) U(varianceTmpTensorSize) U(tmpBufSize) \
    U(oneTmpSize) U(firstTmpStartPos) U(secondTmpStartPos) U(thirdTmpStartPos) U(loopRound) U(inputRoundSize) \
    U(inputTailSize) U(inputTailPos) U(meanVarRoundSize) U(meanVarTailSize) U(meanVarTailPos) U(bshCurLength) \
    U(bsCurLength) X(float, factor) X(bool, smallShape)
#define OPKILN_FIELDS_OF_LayerNormGradBetaTiling(U, X) \
    U(stackBufferSize) U(bLength) U(sLength) U(hLength) U(originalHLength) U(bshLength) U(bsLength) U(oneCalSize) \
    U(numberOfTmpBuf) U(loopRound) U(inputTailSize) U(inputTailPos) U(bsTailSize) U(bshCurLength) U(bsCurLength) \
    U(gammaTempTensorPos) U(betaTempTensorPos) U(inputDyTmpTensorPos) U(resForGammaTmpTensorPos) U(reserved)
#define OPKILN_FIELDS_OF_LayerNormGradTiling(U, X) \
    U(stackBufferSize) U(bLength) U(sLength) U(hLength) U(originalHLength) U(oneCalSize) U(nohCalSize) U(loopNum) \
    U(tailSize) U(nohTailSize) U(tmpTensorBSHPos) U(tmpTensorBSHSize) U(pdVarTensorPos) U(pdVarTensorSize) \
    U(pdMeanTensorPos) U(pdMeanTensorSize) U(x1TensorPos) U(x1TensorSize) U(x2TensorPos) U(x2TensorSize) \
    U(x3TensorPos) U(x3TensorSize) U(tmpTensorPos) U(tmpTensorSize) U(tmpTensor1Pos) U(tmpTensor1Size) \
    U(tmpTensor2Pos) U(tmpTensor2Size) U(lastDimValueBack) U(lastDimValueBackMulTwo)
#define OPKILN_FIELDS_OF_LayerNormSeparateTiling(U, X) \
    U(aLength) U(rLength) U(halfAddRepeatTimes) U(rHeadLength) X(float, k2Rec) X(float, k2RRec) U(inputXSize) \
    U(meanVarSize) U(numberOfTmpBuf) U(varianceTmpTensorPos) U(varianceTmpTensorSize) U(tmpBufSize) U(oneTmpSize) \
    U(firstTmpStartPos) U(secondTmpStartPos) U(thirdTmpStartPos) U(loopRound) U(inputRoundSize) U(inputTailSize) \
    U(inputTailPos) U(meanVarRoundSize) U(meanVarTailSize) U(meanVarTailPos) U(arCurLength) U(aCurLength) \
    X(float, rValueBack)
#define OPKILN_FIELDS_OF_LayerNormTiling(U, X) \
    U(bLength) U(sLength) U(hLength) U(originalHLength) U(inputXSize) U(meanVarSize) U(numberOfTmpBuf) \
    U(meanTmpTensorPos) U(meanTmpTensorSize) U(varianceTmpTensorPos) U(varianceTmpTensorSize) U(tmpBufSize) \
    U(oneTmpSize) U(firstTmpStartPos) U(secondTmpStartPos) U(thirdTmpStartPos) U(loopRound) U(inputRoundSize) \
    U(inputTailSize) U(inputTailPos) U(meanVarRoundSize) U(meanVarTailSize) U(meanVarTailPos) U(bshCurLength) \
    U(bsCurLength) X(float, lastDimValueBack)
#define OPKILN_FIELDS_OF_PadTiling(U, X) \
    U(srcHeight) U(srcWidth) U(srcOriWidth) U(widthWithoutLastBlock) U(blocksPerRow) U(heightTiling) U(heightFractal) \
    U(heightFractalTail) U(mainLoopOffset) U(tailBlockOffset) U(tmpBuffer1BlockNum) U(tmpBuffer1RowNum) \
    U(tmpBuffer2Offset) U(widthTiling) U(widthFractal) U(widthFractalTail) U(widthFractalTailAlingned) U(brcbTiling) \
    U(brcbFractal) U(brcbFractalTail) U(maxRepeatTimes) U(brcbTilingRepeatTimes) U(brcbTilingRepeatTimesTail) \
    U(brcbFractalTailRepeatTimes) U(brcbFractalTailRepeatTimesTail) U(reserved)
#define OPKILN_FIELDS_OF_RmsNormTiling(U, X) \
    U(bLength) U(sLength) U(hLength) U(originalHLength) X(float, reciprocalOfHLength) U(mainBshLength) \
    U(mainBsLength) U(mainBsLengthAlign) U(loopRound) U(inputTailPos) U(tailBshLength) U(tailBsLength)
#define OPKILN_FIELDS_OF_SoftMaxTiling(U, X) \
    U(srcM) U(srcK) U(srcSize) U(outMaxM) U(outMaxK) U(outMaxSize) U(splitM) U(splitK) U(splitSize) U(reduceM) \
    U(reduceK) U(reduceSize) U(rangeM) U(tailM) U(tailSplitSize) U(tailReduceSize)
#define OPKILN_FIELDS_OF_TCubeTiling(U, X) \
    X(int32_t, usedCoreNum) X(int32_t, M) X(int32_t, N) X(int32_t, Ka) X(int32_t, Kb) X(int32_t, singleCoreM) \
    X(int32_t, singleCoreN) X(int32_t, singleCoreK) X(int32_t, baseM) X(int32_t, baseN) X(int32_t, baseK) \
    X(int32_t, depthA1) X(int32_t, depthB1) X(int32_t, stepM) X(int32_t, stepN) X(int32_t, isBias) \
    X(int32_t, transLength) X(int32_t, iterateOrder) X(int32_t, shareMode) X(int32_t, shareL1Size) \
    X(int32_t, shareL0CSize) X(int32_t, shareUbSize) X(int32_t, batchM) X(int32_t, batchN) X(int32_t, singleBatchM) \
    X(int32_t, singleBatchN) X(int32_t, stepKa) X(int32_t, stepKb) X(int32_t, depthAL1CacheUB) \
    X(int32_t, depthBL1CacheUB) X(int32_t, dbL0A) X(int32_t, dbL0B) X(int32_t, dbL0C) X(int32_t, ALayoutInfoB) \
    X(int32_t, ALayoutInfoS) X(int32_t, ALayoutInfoN) X(int32_t, ALayoutInfoG) X(int32_t, ALayoutInfoD) \
    X(int32_t, BLayoutInfoB) X(int32_t, BLayoutInfoS) X(int32_t, BLayoutInfoN) X(int32_t, BLayoutInfoG) \
    X(int32_t, BLayoutInfoD) X(int32_t, CLayoutInfoB) X(int32_t, CLayoutInfoS1) X(int32_t, CLayoutInfoN) \
    X(int32_t, CLayoutInfoG) X(int32_t, CLayoutInfoS2) X(int32_t, BatchNum) X(int32_t, mxTypePara)
#define OPKILN_FIELDS_OF_TopkTiling(U, X) \
    X(int32_t, tmpLocalSize) X(int32_t, allDataSize) X(int32_t, innerDataSize) U(sortRepeat) \
    X(int32_t, mrgSortRepeat) X(int32_t, kAlignFourBytes) X(int32_t, kAlignTwoBytes) X(int32_t, maskOffset) \
    X(int32_t, maskVreducev2FourBytes) X(int32_t, maskVreducev2TwoBytes) X(int32_t, mrgSortSrc1offset) \
    X(int32_t, mrgSortSrc2offset) X(int32_t, mrgSortSrc3offset) X(int32_t, mrgSortTwoQueueSrc1Offset) \
    X(int32_t, mrgFourQueueTailPara1) X(int32_t, mrgFourQueueTailPara2) X(int32_t, srcIndexOffset) \
    U(copyUbToUbBlockCount) X(int32_t, topkMrgSrc1MaskSizeOffset) X(int32_t, topkNSmallSrcIndexOffset) \
    U(vreduceValMask0) U(vreduceValMask1) U(vreduceIdxMask0) U(vreduceIdxMask1) X(uint16_t, vreducehalfValMask0) \
    X(uint16_t, vreducehalfValMask1) X(uint16_t, vreducehalfValMask2) X(uint16_t, vreducehalfValMask3) \
    X(uint16_t, vreducehalfValMask4) X(uint16_t, vreducehalfValMask5) X(uint16_t, vreducehalfValMask6) \
    X(uint16_t, vreducehalfValMask7)
#define OPKILN_FIELDS_OF_UnPadTiling(U, X) \
    U(srcHeight) U(srcWidth) U(tmpBuffer1BlockNum) U(tmpBuffer1RowNum) U(tmpBuffer2Offset) U(widthTiling) \
    U(widthFractal) U(widthFractalTail)
#define OPKILN_FIELDS_OF_LogSoftMaxTiling OPKILN_FIELDS_OF_SoftMaxTiling

#define OPKILN_TILING_STRUCTS(X) \
    X(BatchNormTiling) X(ConfusionTransposeTiling) X(DeepNormTiling) X(GroupNormTiling) X(LayerNormGradBetaTiling) \
    X(LayerNormGradTiling) X(LayerNormSeparateTiling) X(LayerNormTiling) X(LogSoftMaxTiling) X(PadTiling) \
    X(RmsNormTiling) X(SoftMaxTiling) X(TCubeTiling) X(TopkTiling) X(UnPadTiling)
// clang-format on

namespace AscendC {
namespace tiling {

#define OPKILN_FIELD(Type, name) Type name = 0;
#define OPKILN_WORD(name) uint32_t name = 0;
#define OPKILN_ROW(name)                                   \
    struct name {                                          \
        OPKILN_FIELDS_OF_##name(OPKILN_WORD, OPKILN_FIELD) \
    };
OPKILN_TILING_STRUCTS(OPKILN_ROW)
#undef OPKILN_ROW
#undef OPKILN_WORD
#undef OPKILN_FIELD

}  // namespace tiling
}  // namespace AscendC

namespace opkiln {

// Kernels compute this one too. Rows go through the temporary space as floats, as many at a time as fit.
template <typename Tiling>
constexpr Tiling SplitSoftmax(uint32_t rows, uint32_t columns, uint32_t perRow, uint32_t atOnce) {
    return {rows,
            columns,
            rows * columns,
            rows,
            perRow,
            rows * perRow,
            atOnce,
            columns,
            atOnce * columns,
            atOnce,
            perRow,
            atOnce * perRow,
            rows / atOnce,
            rows % atOnce,
            rows % atOnce * columns,
            rows % atOnce * perRow};
}

constexpr uint32_t RowsAtOnce(uint32_t rows, uint32_t columns, uint32_t bytes) {
    return rows == 0 || columns == 0 || bytes / 4 < columns ? 1
           : bytes / 4 / columns < rows                     ? bytes / 4 / columns
                                                            : rows;
}

// A row's maximum or sum fills a block, unless it is compact.
constexpr uint32_t CopiesOfStatistic(uint32_t typeSize, bool compact) {
    return compact || typeSize == 0 ? 1 : 32 / typeSize;
}

}  // namespace opkiln
