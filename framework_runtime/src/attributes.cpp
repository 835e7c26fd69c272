#include "opkiln/runtime/attributes.h"

#include <cstring>

#include "opkiln/runtime/failure.h"

namespace opkiln::runtime {
namespace {

size_t AttributeValueBytes(uint32_t kind) {
    switch (kind) {
        case OPKILN_ATTR_INT:
        case OPKILN_ATTR_LIST_INT:
            return sizeof(int64_t);
        case OPKILN_ATTR_FLOAT:
        case OPKILN_ATTR_LIST_FLOAT:
            return sizeof(float);
        case OPKILN_ATTR_LIST_LIST_INT:
            return sizeof(OpkilnAttr);
        default:
            return 1;
    }
}

}  // namespace

Attributes::Attributes(const OpkilnOpDef& definition) : definition_(&definition) {
    values_.reserve(definition.attr_count);
    for (uint32_t i = 0; i < definition.attr_count; ++i) {
        const OpkilnAttrDef& attr = *definition.attrs[i];
        values_.push_back(attr.required ? OpkilnAttr{attr.default_value.kind, 0, nullptr} : attr.default_value);
    }
}

void Attributes::Set(uint32_t index, const void* values, uint32_t count) {
    values_[index] = Copy({values_[index].kind, count, values});
}

OpkilnAttr Attributes::Copy(const OpkilnAttr& value) {
    const size_t bytes = value.count * AttributeValueBytes(value.kind);
    char* copy = storage_.emplace_back(new char[bytes + 1]).get();
    if (bytes > 0) std::memcpy(copy, value.values, bytes);
    copy[bytes] = '\0';
    if (value.kind == OPKILN_ATTR_LIST_LIST_INT) {
        auto* rows = reinterpret_cast<OpkilnAttr*>(copy);
        for (uint32_t i = 0; i < value.count; ++i) rows[i] = Copy(rows[i]);
    }
    return {value.kind, value.count, copy};
}

const OpkilnAttr* Attributes::Values() const {
    for (uint32_t i = 0; i < definition_->attr_count; ++i) {
        const OpkilnAttrDef& attr = *definition_->attrs[i];
        if (attr.required && values_[i].values == nullptr) {
            throw Failure(Failure::Kind::kArgument, std::string("attribute '") + attr.name + "' is required");
        }
    }
    return values_.data();
}

}  // namespace opkiln::runtime
