// Between Python's values and an OpDef's attributes.
#ifndef OPKILN_PYTHON_ATTRIBUTE_VALUES_H
#define OPKILN_PYTHON_ATTRIBUTE_VALUES_H

#include <pybind11/pybind11.h>

#include "opkiln/runtime/attributes.h"

namespace opkiln::python {

// The defaults, overridden by a call's keywords.
runtime::Attributes ReadAttributes(const OpkilnOpDef& definition, const pybind11::dict& keywords);

pybind11::object AttributeToPython(const OpkilnAttr& attr);
// As opkiln.definition.AttributeKind has it.
const char* AttributeKindName(uint32_t kind);

}  // namespace opkiln::python

#endif  // OPKILN_PYTHON_ATTRIBUTE_VALUES_H
