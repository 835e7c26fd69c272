// The untyped view of a context. Tests cast a context to it in order to take an input away.
#pragma once

#include <cstddef>

struct __attribute__((may_alias)) AsyncAnyValue {
    struct __attribute__((may_alias)) {
        void* pointer;
    } data;
};

// Only a context builder fills this in. `values[i]->data.pointer` is then the tensor of input i.
struct KernelRunContext {
    size_t input_size;
    AsyncAnyValue* const* values;
};

namespace gert {

class KernelContext {
public:
    KernelRunContext* GetContext() { return &context_; }

private:
    KernelRunContext context_ = {};
};

}  // namespace gert
