// What an operator's generated aclnn functions call. Released wheels do too, so these never change.
#ifndef OPKILN_SIMULATED_ACLNN_H
#define OPKILN_SIMULATED_ACLNN_H

#include "aclnn/acl_meta.h"

// `arguments` has the inputs, the attributes and the outputs that are not in place: the address of a number or a bool,
// and anything else as it was given.
ACL_FUNC_VISIBILITY aclnnStatus opkiln_aclnn_prepare(const char* function, const char* type,
                                                     const void* const* arguments, uint64_t* workspaceSize,
                                                     aclOpExecutor** executor);
ACL_FUNC_VISIBILITY aclnnStatus opkiln_aclnn_run(const char* function, const char* type, void* workspace,
                                                 uint64_t workspaceSize, aclOpExecutor* executor, aclrtStream stream);

#endif  // OPKILN_SIMULATED_ACLNN_H
