#include "attribute_values.h"

#include <cmath>
#include <cstring>

#include "opkiln/runtime/failure.h"
#include "tensors.h"

namespace opkiln::python {
namespace {

struct AttributeKind {
    const char* name;
    const char* needed;
};

constexpr AttributeKind kAttributeKinds[] = {{"bool", "True or False"},
                                             {"int", "a 64-bit integer"},
                                             {"float", "a 32-bit float"},
                                             {"string", "a string without NUL"},
                                             {"list_bool", "a list of True and False"},
                                             {"list_int", "a list of 64-bit integers"},
                                             {"list_float", "a list of 32-bit floats"},
                                             {"list_list_int", "a list of lists of 64-bit integers"}};

bool IsBool(py::handle value) {
    return PyBool_Check(value.ptr()) || std::strncmp(Py_TYPE(value.ptr())->tp_name, "numpy.bool", 10) == 0;
}

// Nothing is coerced across kinds: "false" is not a bool, and 2.5 is not an integer.
void Require(bool fits) {
    if (fits && PyErr_Occurred() == nullptr) return;
    PyErr_Clear();
    throw Unfit{};
}

uint8_t ReadBool(py::handle value) {
    Require(IsBool(value));
    return PyObject_IsTrue(value.ptr()) == 1;
}

int64_t ReadInt(py::handle value) {
    Require(!IsBool(value));
    const int64_t number = PyLong_AsLongLong(value.ptr());
    Require(true);
    return number;
}

float ReadFloat(py::handle value) {
    Require(!IsBool(value));
    const double number = PyFloat_AsDouble(value.ptr());
    Require(std::isinf(static_cast<float>(number)) == std::isinf(number));
    return static_cast<float>(number);
}

template <typename T>
std::vector<T> ReadList(py::handle value, T (*read)(py::handle)) {
    Require(PySequence_Check(value.ptr()) != 0 && !PyUnicode_Check(value.ptr()) && PySequence_Size(value.ptr()) >= 0);
    std::vector<T> items;
    for (const py::handle item : value) items.push_back(read(item));
    return items;
}

std::vector<int64_t> ReadInts(py::handle value) { return ReadList(value, ReadInt); }

void SetAttribute(runtime::Attributes& attributes, uint32_t index, uint32_t kind, py::handle value) {
    const auto one = [&](auto item) { attributes.Set(index, &item, 1); };
    const auto many = [&](const auto& items) { attributes.Set(index, items.data(), items.size()); };
    switch (kind) {
        case OPKILN_ATTR_BOOL:
            return one(ReadBool(value));
        case OPKILN_ATTR_INT:
            return one(ReadInt(value));
        case OPKILN_ATTR_FLOAT:
            return one(ReadFloat(value));
        case OPKILN_ATTR_STRING: {
            py::ssize_t bytes = 0;
            const char* text = PyUnicode_AsUTF8AndSize(value.ptr(), &bytes);
            Require(text != nullptr && std::strlen(text) == static_cast<size_t>(bytes));
            return many(std::string_view(text));
        }
        case OPKILN_ATTR_LIST_BOOL:
            return many(ReadList(value, ReadBool));
        case OPKILN_ATTR_LIST_INT:
            return many(ReadInts(value));
        case OPKILN_ATTR_LIST_FLOAT:
            return many(ReadList(value, ReadFloat));
        default: {
            const auto lists = ReadList(value, ReadInts);
            std::vector<OpkilnAttr> rows;
            for (const auto& list : lists) rows.push_back({OPKILN_ATTR_LIST_INT, uint32_t(list.size()), list.data()});
            return many(rows);
        }
    }
}

[[noreturn]] void RefuseKeyword(const OpkilnOpDef& definition, py::handle keyword) {
    py::list attrs;
    py::list inputs;
    for (uint32_t i = 0; i < definition.attr_count; ++i) attrs.append(definition.attrs[i]->name);
    for (uint32_t i = 0; i < definition.input_count; ++i) inputs.append(definition.inputs[i]->name);
    const py::object explain = py::module_::import("opkiln.runtime.failures").attr("unknown_keyword");
    throw runtime::Failure(runtime::Failure::Kind::kArgument, py::str(explain(keyword, attrs, inputs)));
}

template <typename T, typename Convert>
py::object ListToPython(const OpkilnAttr& attr, Convert convert) {
    py::list items;
    for (uint32_t i = 0; i < attr.count; ++i) items.append(convert(static_cast<const T*>(attr.values)[i]));
    return std::move(items);
}

}  // namespace

runtime::Attributes ReadAttributes(const OpkilnOpDef& definition, const py::dict& keywords) {
    runtime::Attributes attributes(definition);
    for (const auto& [keyword, value] : keywords) {
        uint32_t index = 0;
        while (index < definition.attr_count &&
               PyUnicode_CompareWithASCIIString(keyword.ptr(), definition.attrs[index]->name) != 0) {
            ++index;
        }
        if (index == definition.attr_count) RefuseKeyword(definition, keyword);
        const OpkilnAttrDef& attr = *definition.attrs[index];
        try {
            SetAttribute(attributes, index, attr.default_value.kind, value);
        } catch (const Unfit&) {
            const std::string found = py::str(py::module_::import("reprlib").attr("repr")(value));
            throw runtime::Failure(runtime::Failure::Kind::kArgument,
                                   std::string("attribute '") + attr.name + "' is " + found + ", but it must be " +
                                       kAttributeKinds[attr.default_value.kind].needed);
        }
    }
    return attributes;
}

py::object AttributeToPython(const OpkilnAttr& attr) {
    switch (attr.kind) {
        case OPKILN_ATTR_BOOL:
            return py::bool_(*static_cast<const uint8_t*>(attr.values) != 0);
        case OPKILN_ATTR_INT:
            return py::int_(*static_cast<const int64_t*>(attr.values));
        case OPKILN_ATTR_FLOAT:
            return py::float_(*static_cast<const float*>(attr.values));
        case OPKILN_ATTR_STRING:
            return py::str(static_cast<const char*>(attr.values), attr.count);
        case OPKILN_ATTR_LIST_BOOL:
            return ListToPython<uint8_t>(attr, [](uint8_t item) { return py::bool_(item != 0); });
        case OPKILN_ATTR_LIST_INT:
            return ListToPython<int64_t>(attr, [](int64_t item) { return py::int_(item); });
        case OPKILN_ATTR_LIST_FLOAT:
            return ListToPython<float>(attr, [](float item) { return py::float_(item); });
        default:
            return ListToPython<OpkilnAttr>(attr, AttributeToPython);
    }
}

const char* AttributeKindName(uint32_t kind) { return kAttributeKinds[kind].name; }

}  // namespace opkiln::python
