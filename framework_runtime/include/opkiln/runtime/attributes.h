// The attribute values of one call.
#ifndef OPKILN_RUNTIME_ATTRIBUTES_H
#define OPKILN_RUNTIME_ATTRIBUTES_H

#include <memory>
#include <vector>

#include "opkiln/abi/host.h"

namespace opkiln::runtime {

class Attributes {
public:
    // Starts with the defaults.
    explicit Attributes(const OpkilnOpDef& definition);

    // Copies `count` values of the attribute's own kind, laid out as OpkilnAttr's `values` are.
    void Set(uint32_t index, const void* values, uint32_t count);
    // Throws if a required attribute has not been set.
    const OpkilnAttr* Values() const;

private:
    OpkilnAttr Copy(const OpkilnAttr& value);

    const OpkilnOpDef* definition_;
    std::vector<OpkilnAttr> values_;
    std::vector<std::unique_ptr<char[]>> storage_;
};

}  // namespace opkiln::runtime

#endif  // OPKILN_RUNTIME_ATTRIBUTES_H
