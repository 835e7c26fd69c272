// How findings are shown, in Python and in programs alike.
#ifndef OPKILN_RUNTIME_FINDINGS_H
#define OPKILN_RUNTIME_FINDINGS_H

#include <string>

#include "opkiln/abi/kernel.h"
#include "opkiln/runtime/failure.h"

namespace opkiln::runtime {

// "FILE:LINE: text", and that line of the source if it can be read.
std::string Diagnostic(const std::string& file, uint32_t line, const std::string& text);
std::string Describe(const Finding& finding);

Finding CopyOf(const OpkilnFinding& finding);
// The result points into `finding`.
OpkilnFinding ViewOf(const Finding& finding);

// Whether the process runs under --gdb: it then stops at a finding, and has one thread and no time limit.
bool IsDebugging();

}  // namespace opkiln::runtime

#endif  // OPKILN_RUNTIME_FINDINGS_H
