"""The parts of Ascend C that kernel_operator.h leaves out, so that only a source that uses one compiles its header."""

import re
from collections.abc import Iterable

SIMT = "opkiln/ascendc/simt.h"
# Each header, with the words that show its use. A header includes all that it needs.
FRONT_ENDS: dict[str, bytes] = {
    SIMT: (
        rb"__simt_|simt_api/|Simt::|namespace (?:AscendC::)?Simt\b|__launch_bounds__|GetUintDivMagicAndShift|\bdim3 \w"
        rb"|(?:threadIdx|blockIdx|blockDim|gridDim)\.[xyz]\b|<<<(?:(?:[^;,()]|\([^;()]*\))*,){3}[^;,]*>>>"
    ),
    "opkiln/ascendc/regbase.h": (
        rb"\b(?:MicroAPI|RegTensor|MaskReg|Reg::\w+|__VEC_SCOPE__|__simd_vf__|__simd_callee__|SpecialPurposeReg)\b"
    ),
    "opkiln/ascendc/memory_sizes.h": rb"\bASC_(?:UB|L1|L0[ABC]|BT)_SIZE\b",
}


def front_end_flags(texts: Iterable[bytes]) -> list[str]:
    code = b"\n".join(texts)
    return [flag for header, words in FRONT_ENDS.items() if re.search(words, code) for flag in ("-include", header)]


def uses_simt(texts: Iterable[bytes]) -> bool:
    return any(re.search(FRONT_ENDS[SIMT], text) for text in texts)
