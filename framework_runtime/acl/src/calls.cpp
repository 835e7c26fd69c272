#include "calls.h"

#include <sched.h>

#include <csignal>
#include <cstdarg>
#include <cstdio>
#include <mutex>
#include <set>

#include "opkiln/runtime/findings.h"
#include "opkiln/simulated_acl.h"

namespace opkiln::acl {
namespace {

struct Library {
    std::recursive_mutex mutex;
    std::shared_ptr<const Settings> settings;
    OpkilnFindingListener listener = nullptr;
    void* listenerContext = nullptr;
    OpkilnTextSink output = {nullptr,
                             [](void*, const char* text, size_t bytes) { std::fwrite(text, 1, bytes, stdout); }};
    std::set<std::string> printed;  // so that a launch in a loop says each thing once
    bool printsFailedCalls = false;
};

Library& TheLibrary() {
    static Library* const library = new Library;
    return *library;
}

// Plain, so that it outlives the thread's destructors.
struct LastError {
    aclError code;
    bool unread;
    char text[8192];
};

thread_local LastError lastError;

std::string TextOfList(const char* format, va_list arguments) {
    char* formatted = nullptr;
    if (vasprintf(&formatted, format, arguments) < 0) throw std::bad_alloc();
    return std::unique_ptr<char, void (*)(void*)>(formatted, std::free).get();
}

aclError Fail(const char* name, const Refusal& refusal) {
    std::snprintf(lastError.text, sizeof lastError.text, "%s: %s", name, refusal.message.c_str());
    lastError.unread = true;
    if (TheLibrary().printsFailedCalls && !refusal.reported) {
        std::fflush(stdout);
        std::fprintf(stderr, "warning: %s returns %d: %s\n", name, refusal.code, refusal.message.c_str());
    }
    return lastError.code = refusal.code;
}

}  // namespace

std::string Text(const char* format, ...) {
    va_list arguments;
    va_start(arguments, format);
    std::string text = TextOfList(format, arguments);
    va_end(arguments);
    return text;
}

void Refuse(aclError code, const char* format, ...) {
    va_list arguments;
    va_start(arguments, format);
    Refusal refusal{code, TextOfList(format, arguments)};
    va_end(arguments);
    throw refusal;
}

aclError CallErased(const char* name, void (*body)(void*), void* context) {
    const std::lock_guard<std::recursive_mutex> lock(TheLibrary().mutex);
    try {
        body(context);
        return ACL_SUCCESS;
    } catch (const Refusal& refusal) {
        return Fail(name, refusal);
    } catch (const std::exception& error) {
        return Fail(name, {ACL_ERROR_INTERNAL_ERROR, error.what()});
    }
}

std::string Report(const runtime::Finding& finding) {
    Library& library = TheLibrary();
    const std::string text = Describe(finding);
    if (library.listener != nullptr) {
        const OpkilnFinding view = ViewOf(finding);
        library.listener(library.listenerContext, &view, text.c_str());
    } else if (library.printed.insert(text).second) {
        std::fflush(stdout);
        std::fprintf(stderr, "%s\n", text.c_str());
    }
    return text;
}

std::string Report(Site site, const char* kind, std::string message, const char* cure) {
    const char* file = site.file != nullptr ? site.file : "";
    std::string text = Report({file, site.line, kind, std::move(message), cure, "", "", 0, 0, -1, 1, "", "", 0});
    if (runtime::IsDebugging()) std::raise(SIGTRAP);
    return text;
}

void PrintKernelOutput(const std::string& text) {
    TheLibrary().output.write(TheLibrary().output.context, text.data(), text.size());
}

void PrintFailedCalls() { TheLibrary().printsFailedCalls = true; }
bool HasPrintedFindings() { return !TheLibrary().printed.empty(); }

std::shared_ptr<const Settings> CurrentSettings() {
    if (TheLibrary().settings == nullptr) {
        Refuse(ACL_ERROR_UNINITIALIZE, "the simulator has no SoC; build the program with `opkiln run`");
    }
    return TheLibrary().settings;
}

}  // namespace opkiln::acl

using namespace opkiln::acl;

void opkiln_acl_configure(const OpkilnAclSettings* given) {
    Call(__func__, [&] {
        cpu_set_t cpus;
        sched_getaffinity(0, sizeof cpus, &cpus);
        opkiln::runtime::Options options;
        options.check = given->check != 0;
        options.threads = given->threads != 0 ? given->threads : CPU_COUNT(&cpus);
        options.timeLimitSeconds = given->time_limit_seconds;
        std::map<std::string, Installed> operators;
        for (const OpkilnAclOperator* op = given->operators; op != given->operators + given->operator_count; ++op) {
            operators[op->type] = {op->host_library, op->kernel_library};
        }
        TheLibrary().settings.reset(new Settings{
            {*given->soc, given->soc->family, given->soc->part}, options, given->zero_shared_memory != 0, operators});
    });
}

void opkiln_acl_listen(OpkilnFindingListener listener, void* context) {
    Call(__func__, [&] {
        TheLibrary().listener = listener;
        TheLibrary().listenerContext = context;
    });
}

void opkiln_acl_capture(OpkilnTextSink output) {
    Call(__func__, [&] { TheLibrary().output = output; });
}

const char* aclGetRecentErrMsg() { return std::exchange(lastError.unread, false) ? lastError.text : nullptr; }
aclError aclrtGetLastError(aclrtLastErrLevel) { return std::exchange(lastError.code, ACL_SUCCESS); }
aclError aclrtPeekAtLastError(aclrtLastErrLevel) { return lastError.code; }
