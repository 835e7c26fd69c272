// Opens operators' libraries.
#ifndef OPKILN_RUNTIME_SRC_SHARED_LIBRARY_H
#define OPKILN_RUNTIME_SRC_SHARED_LIBRARY_H

#include <string>

#include "opkiln/abi/common.h"

namespace opkiln::runtime {

// A library stays loaded for good, since definitions and tilings point into it. Its symbols are private to it.
class SharedLibrary {
public:
    explicit SharedLibrary(const std::string& path);

    // What the exported function `name` returns, or null if there is no such function.
    template <typename Table>
    const Table* FindTable(const char* name) const {
        const auto function = reinterpret_cast<const Table* (*)()>(FindSymbol(name));
        return function != nullptr ? function() : nullptr;
    }

    // As FindTable, but throws unless there is a table of an ABI version that this runtime knows.
    template <typename Table>
    const Table* RequireTable(const char* name) const {
        const Table* table = FindTable<Table>(name);
        CheckAbi(name, table != nullptr ? table->abi_version : 0);
        return table;
    }

private:
    void* FindSymbol(const char* name) const;
    void CheckAbi(const char* name, uint32_t version) const;

    std::string path_;
    void* handle_;
};

// A sink that appends to `text`.
OpkilnTextSink AppendTo(std::string& text);
// A sink that makes each write a line of `text`.
OpkilnTextSink AppendLinesTo(std::string& text);

}  // namespace opkiln::runtime

#endif  // OPKILN_RUNTIME_SRC_SHARED_LIBRARY_H
