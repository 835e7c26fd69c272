// What an operator's host library exports: its definition, shape inference, tiling and capacity rules.
// Data types and formats are the values of ge::DataType and ge::Format. Every function may run on many threads at once.
#ifndef OPKILN_ABI_HOST_H
#define OPKILN_ABI_HOST_H

#include "opkiln/abi/common.h"

#define OPKILN_MAX_RANK 8

typedef enum OpkilnParamKind { OPKILN_REQUIRED = 0, OPKILN_OPTIONAL = 1, OPKILN_DYNAMIC = 2 } OpkilnParamKind;

// How aclnn takes an input.
typedef enum OpkilnAclnnForm {
    OPKILN_ACLNN_TENSOR = 0,
    OPKILN_ACLNN_ARRAY = 1,  // ValueDepend
    OPKILN_ACLNN_SCALAR = 2,
    OPKILN_ACLNN_SCALAR_LIST = 3
} OpkilnAclnnForm;

// An input or output of an OpDef. An output named like an input is that input.
typedef struct OpkilnParamDef {
    uint32_t size;
    uint32_t kind;  // OpkilnParamKind
    const char* name;
    const int32_t* dtypes;  // one per combination
    const int32_t* formats;
    uint32_t tiling_reads_values;
    uint32_t has_initial_value;  // an output that is filled with `initial_value` before the launch
    double initial_value;
    uint32_t aclnn_form;  // OpkilnAclnnForm
} OpkilnParamDef;

typedef enum OpkilnAttrKind {
    OPKILN_ATTR_BOOL = 0,    // one uint8_t
    OPKILN_ATTR_INT = 1,     // one int64_t
    OPKILN_ATTR_FLOAT = 2,   // one float
    OPKILN_ATTR_STRING = 3,  // `count` chars and a NUL
    OPKILN_ATTR_LIST_BOOL = 4,
    OPKILN_ATTR_LIST_INT = 5,
    OPKILN_ATTR_LIST_FLOAT = 6,
    OPKILN_ATTR_LIST_LIST_INT = 7  // `count` OpkilnAttr, each a list of ints
} OpkilnAttrKind;

typedef struct OpkilnAttr {
    uint32_t kind;  // OpkilnAttrKind
    uint32_t count;
    const void* values;
} OpkilnAttr;

typedef struct OpkilnAttrDef {
    uint32_t size;
    uint32_t required;
    const char* name;
    OpkilnAttr default_value;  // of a required attribute, only the kind is set
} OpkilnAttrDef;

// An OpDef as it applies to one SoC.
typedef struct OpkilnOpDef {
    uint32_t size;
    uint32_t combination_count;  // the dtype and format combinations; 0 if the SoC is not among `socs`
    const char* type;            // such as "HansEncode"
    const char* kernel_file;     // opFile, without a suffix
    const char* kernel_function;
    const OpkilnParamDef* const* inputs;
    const OpkilnParamDef* const* outputs;
    const OpkilnAttrDef* const* attrs;
    const char* const* socs;  // as given to AddConfig
    uint32_t input_count;
    uint32_t output_count;
    uint32_t attr_count;
    uint32_t soc_count;
    uint32_t aclnn_version;  // the highest Version() of a parameter or attribute
} OpkilnOpDef;

// A contiguous tensor. `data` is null where only the shape is known.
typedef struct OpkilnTensor {
    void* data;
    int32_t dtype;
    int32_t format;
    int32_t rank;    // -1: an output that is not sized yet
    uint32_t param;  // the index of its input or output in the OpDef
    int64_t dims[OPKILN_MAX_RANK];
} OpkilnTensor;

// One call. Tensors are in OpDef order: none for an absent optional parameter, any number for a dynamic one.
typedef struct OpkilnCall {
    uint32_t size;
    uint32_t input_count;
    uint32_t output_count;
    uint32_t attr_count;  // every attribute of the OpDef, with defaults filled in
    const OpkilnTensor* inputs;
    OpkilnTensor* outputs;
    const OpkilnAttr* attrs;
    const OpkilnSoc* soc;
    OpkilnTextSink errors;  // one write per message of the operator's
} OpkilnCall;

typedef struct OpkilnTiling {
    uint32_t size;
    uint32_t blocks;
    uint64_t key;
    uint64_t workspace_bytes;     // the system's share included
    uint64_t local_memory_bytes;  // 0 unless tiling narrows the unified buffer
    uint32_t schedule_mode;
    uint32_t data_capacity;  // set by the caller
    void* data;              // set by the caller
    uint64_t data_bytes;
    const char* data_type;  // the qualified C++ name of the tiling data's type, or null; static
} OpkilnTiling;

typedef struct OpkilnHost {
    uint32_t size;
    uint32_t abi_version;
    // Null, with a message, unless the library holds exactly one well-formed OpDef. The result is never freed.
    const OpkilnOpDef* (*definition)(const OpkilnSoc* soc, OpkilnTextSink errors);
    // Sizes those outputs of rank -1 that the operator's shape inference sets, and leaves the others.
    OpkilnStatus (*infer_shapes)(OpkilnCall* call);
    OpkilnStatus (*tile)(const OpkilnCall* call, OpkilnTiling* tiling);
    // Sets the dtype of those outputs of rank -1 that the operator's dtype inference sets, and leaves the others.
    OpkilnStatus (*infer_dtypes)(OpkilnCall* call);
} OpkilnHost;

typedef enum OpkilnOutputUse {
    OPKILN_OUTPUT_WHOLE = 0,      // every byte is written
    OPKILN_OUTPUT_CONTAINER = 1,  // may stay partly unwritten
    OPKILN_OUTPUT_UNTOUCHED = 2   // not written in this call
} OpkilnOutputUse;

// An operator's capacity.toml, compiled.
typedef struct OpkilnRules {
    uint32_t size;
    // Sizes those outputs of rank -1 that have a default size, given the outputs that the caller supplied.
    OpkilnStatus (*size_outputs)(OpkilnCall* call);
    // Writes one OpkilnOutputUse per tensor of `call->outputs`.
    OpkilnStatus (*output_uses)(const OpkilnCall* call, uint32_t* uses);
} OpkilnRules;

OPKILN_EXPORT const OpkilnHost* opkiln_host(void);
// Exported only by an operator that has capacity rules.
OPKILN_EXPORT const OpkilnRules* opkiln_rules(void);

#endif  // OPKILN_ABI_HOST_H
