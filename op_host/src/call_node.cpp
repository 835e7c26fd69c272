#include "call_node.h"

#include <algorithm>
#include <cstring>
#include <memory>

#include "refusal.h"

namespace opkiln {

CallNode::CallNode(const Operator& op, const OpkilnCall& call)
    : inputs_(MakeTensors(call.inputs, call.input_count, op.Inputs())),
      outputs_(MakeTensors(call.outputs, call.output_count, op.Outputs())),
      info_(op.Abi().type, op.Abi().type, ListTensors(inputs_, call.inputs, call.input_count, op.Inputs(), false),
            ListTensors(outputs_, call.outputs, call.output_count, op.Outputs(), true), MakeAttrs(op, call)) {}

template <typename T>
T* CallNode::MakeArray(size_t count) {
    static_assert(std::is_trivially_destructible_v<T>);
    T* items = static_cast<T*>(arena_.allocate(count * sizeof(T), alignof(T)));
    std::uninitialized_default_construct_n(items, count);
    return items;
}

gert::Tensor* CallNode::MakeTensors(const OpkilnTensor* tensors, size_t count,
                                    const std::vector<Operator::Param>& params) {
    gert::Tensor* made = MakeArray<gert::Tensor>(count);
    for (size_t index = 0; index < count; ++index) {
        const OpkilnTensor& source = tensors[index];
        if (source.param >= params.size() || (index > 0 && source.param < tensors[index - 1].param)) {
            Refuse("tensor %zu of the call belongs to parameter %u, out of the OpDef's order", index, source.param);
        }
        const Operator::Param& param = params[source.param];
        if (source.rank > OPKILN_MAX_RANK) {
            Refuse("'%s' has %d dimensions; at most %d are supported", param.abi.name, source.rank, OPKILN_MAX_RANK);
        }
        gert::Tensor& tensor = made[index];
        for (int32_t axis = 0; axis < source.rank; ++axis) {
            tensor.MutableOriginShape().AppendDim(source.dims[axis]);
            tensor.MutableStorageShape().AppendDim(source.dims[axis]);
        }
        tensor.SetDataType(static_cast<ge::DataType>(source.dtype));
        tensor.SetOriginFormat(static_cast<ge::Format>(source.format));
        tensor.SetStorageFormat(static_cast<ge::Format>(source.format));
        if (param.needsValues && source.data == nullptr && tensor.GetShapeSize() != 0) {
            Refuse("the operator's host code reads the values of '%s', which was given only as a shape",
                   param.abi.name);
        }
        // A null address means that the values are not at hand, so an empty tensor needs another.
        if (param.abi.tiling_reads_values) tensor.SetHostData(tensor.GetShapeSize() == 0 ? inline_ : source.data);
    }
    return made;
}

// As in CANN, tensors after an absent optional input move up by one place. A missing tensor that should be there, and
// any missing output, leaves a null in its place, so that operator code finds it missing and not replaced.
TensorList CallNode::ListTensors(gert::Tensor* tensors, const OpkilnTensor* described, size_t count,
                                 const std::vector<Operator::Param>& params, bool optionalKeepsPlace) {
    gert::Tensor** places = MakeArray<gert::Tensor*>(count + params.size());
    auto* anchors = MakeArray<gert::AnchorInstanceInfo>(params.size());
    size_t placeCount = 0;
    size_t next = 0;
    for (uint32_t param = 0; param < params.size(); ++param) {
        const size_t start = placeCount;
        while (next < count && described[next].param == param) places[placeCount++] = &tensors[next++];
        anchors[param] = {start, placeCount - start};
        const uint32_t kind = params[param].abi.kind;
        const bool keepsPlace = kind == OPKILN_REQUIRED || (kind == OPKILN_OPTIONAL && optionalKeepsPlace);
        if (placeCount == start && keepsPlace) places[placeCount++] = nullptr;
    }
    return {places, placeCount, anchors, params.size()};
}

gert::RuntimeAttrs CallNode::MakeAttrs(const Operator& op, const OpkilnCall& call) {
    const void** values = MakeArray<const void*>(call.attr_count + op.Impl().privateAttrs.size());
    size_t count = 0;
    for (; count < call.attr_count; ++count) values[count] = MakeAttr(call.attrs[count]);
    for (const ops::OpAttrDef& attr : op.Impl().privateAttrs) {
        const ops::OpAttrDef::Spec& spec = attr.GetSpec();
        values[count++] = MakeAttr({*spec.kind, spec.count, spec.bytes.data()});
    }
    return {values, count};
}

const void* CallNode::MakeAttr(const OpkilnAttr& attr) {
    switch (attr.kind) {
        case OPKILN_ATTR_INT:
        case OPKILN_ATTR_STRING:
            return attr.values;
        case OPKILN_ATTR_BOOL:
        case OPKILN_ATTR_FLOAT: {
            // Operators read scalars at whatever width they like, so each gets a whole word.
            uint64_t* word = MakeArray<uint64_t>(1);
            *word = 0;
            std::memcpy(word, attr.values, attr.kind == OPKILN_ATTR_BOOL ? sizeof(uint8_t) : sizeof(float));
            return word;
        }
        case OPKILN_ATTR_LIST_BOOL:
        case OPKILN_ATTR_LIST_INT:
        case OPKILN_ATTR_LIST_FLOAT:
            return &(*MakeArray<gert::ContinuousVector>(1) = {attr.values, attr.count});
        case OPKILN_ATTR_LIST_LIST_INT: {
            const auto* source = static_cast<const OpkilnAttr*>(attr.values);
            auto* lists = MakeArray<gert::ContinuousVector>(attr.count);
            for (uint32_t index = 0; index < attr.count; ++index)
                lists[index] = {source[index].values, source[index].count};
            return &(*MakeArray<gert::ContinuousVector>(1) = {lists, attr.count});
        }
        default:
            Refuse("an attribute has the kind %u, which this operator's library does not know", attr.kind);
    }
}

}  // namespace opkiln
