// Turns what AddressSanitizer catches in a host kernel into a finding. Only a build with --asan links this.
#include "checker/asan_reports.h"
#include "opkiln/cpu_entry.h"

namespace opkiln::sim {
namespace {

void FailOnAccess(void* code, const uint8_t*, size_t bytes, const char* verb) {
    cpu::AbandonAccess(SiteOf(code, Site()), verb, bytes);
}

}  // namespace
}  // namespace opkiln::sim
