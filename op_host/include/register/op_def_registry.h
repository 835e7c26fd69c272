#pragma once

#include "register/op_def.h"

namespace opkiln {

// The functions run when a definition is first asked for, not while the library loads.
bool RegisterOpDef(const char* type, ops::OpDef (*make)(const char* type));
bool RegisterSocConfig(const char* type, const char* soc, ops::OpAICoreConfig (*make)());

}  // namespace opkiln

// CANN allows the name of a compile info type as a second argument; TilingParse<T> states it here.
#define OP_ADD(...) OPKILN_ADD_OP(__VA_ARGS__, )
#define OPKILN_ADD_OP(Type, ...)                                  \
    __attribute__((unused)) static const bool opkilnAdded##Type = \
        ::opkiln::RegisterOpDef(#Type, [](const char* type) -> ::ops::OpDef { return Type(type); })

#define REGISTER_OP_AICORE_CONFIG(Type, soc, ...)                       \
    __attribute__((unused)) static const bool opkilnConfig##Type##soc = \
        ::opkiln::RegisterSocConfig(#Type, #soc, __VA_ARGS__)
