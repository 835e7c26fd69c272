#include <cinttypes>

#include "ascendc/host_api/tiling/template_argument.h"
#include "opkiln/host_call.h"

namespace opkiln {
namespace {

constexpr uint32_t kKeyBits = 64;

// After its form, a declaration holds a count of ranges and their first and last values, or single values, or both.
bool FindPlace(std::initializer_list<TemplateValue> declared, uint64_t value, uint64_t& place) {
    if (declared.size() < 2) return false;
    const TemplateValue* next = declared.begin();
    const uint64_t form = next++->value;
    place = 0;
    if (form != ASCENDC_TPL_UI_LIST) {
        for (uint64_t ranges = next++->value; ranges > 0 && declared.end() - next >= 2; --ranges) {
            const uint64_t first = next++->value;
            const uint64_t last = next++->value;
            if (first <= value && value <= last) {
                place += value - first;
                return true;
            }
            if (first <= last) place += last - first + 1;
        }
    }
    for (; form != ASCENDC_TPL_UI_RANGE && next != declared.end(); ++next, ++place) {
        if (next->value == value) return true;
    }
    return false;
}

}  // namespace

uint64_t EncodeTemplateKey(std::initializer_list<TemplateArgument> arguments,
                           std::initializer_list<TemplateValue> values) {
    uint64_t key = 0;
    uint32_t usedBits = 0;
    const TemplateValue* given = values.begin();
    for (const TemplateArgument& argument : arguments) {
        if (given == values.end()) break;
        const uint64_t value = given++->value;
        uint64_t field = value;
        if (argument.indexed && !FindPlace(argument.declared, value, field)) {
            FailCall("the template argument %s is %" PRIu64 ", which its ASCENDC_TPL_UINT_DECL does not list",
                     argument.name, value);
            return INVALID_TILING_KEY;
        }
        if (usedBits + argument.bits > kKeyBits) {
            FailCall("the template arguments up to %s need %u bits; a tiling key has %u", argument.name,
                     usedBits + argument.bits, kKeyBits);
            return INVALID_TILING_KEY;
        }
        if (usedBits < kKeyBits) key |= field << usedBits;
        usedBits += argument.bits;
    }
    return key;
}

}  // namespace opkiln
