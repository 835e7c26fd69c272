// The main function of every GoogleTest program. It tells opkiln what happens, one line of JSON at a time.
#include <fcntl.h>
#include <gtest/gtest.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <string>

#if __has_include("opkiln/simulated_acl.h")
#include "opkiln/simulated_acl.h"
#define OPKILN_HAS_KERNELS
#endif

namespace {

int eventDescriptor = -1;

class Event {
public:
    explicit Event(const char* type) : text_(std::string("{\"type\":\"") + type + '"') {}

    Event& Text(const char* name, const char* value) {
        text_ += std::string(",\"") + name + "\":\"";
        for (const char* at = value != nullptr ? value : ""; *at != 0; ++at) {
            const bool plain = static_cast<unsigned char>(*at) >= ' ' && *at != '"' && *at != '\\';
            char escaped[8];
            std::snprintf(escaped, sizeof escaped, plain ? "%c" : "\\u%04x", *at);
            text_ += escaped;
        }
        text_ += '"';
        return *this;
    }

    Event& Number(const char* name, long long value) {
        text_ += std::string(",\"") + name + "\":" + std::to_string(value);
        return *this;
    }

    // With how much has been printed so far, which tells each case's output from the others'.
    void Send() {
        std::cout.flush();
        std::fflush(nullptr);
        Number("printed", lseek(STDOUT_FILENO, 0, SEEK_CUR));
        if (eventDescriptor >= 0) dprintf(eventDescriptor, "%s}\n", text_.c_str());
    }

private:
    std::string text_;
};

std::string NameOf(const testing::TestInfo& test) { return std::string(test.test_suite_name()) + "." + test.name(); }

class Reporter : public testing::EmptyTestEventListener {
    void OnTestIterationStart(const testing::UnitTest& all, int) override {
        for (int suite = 0; suite < all.total_test_suite_count(); ++suite) {
            for (int index = 0; index < all.GetTestSuite(suite)->total_test_count(); ++index) {
                const testing::TestInfo& test = *all.GetTestSuite(suite)->GetTestInfo(index);
                const char* type = test.should_run() ? "selected" : test.is_reportable() ? "disabled" : "deselected";
                Event(type).Text("name", NameOf(test).c_str()).Send();
            }
        }
    }
    void OnTestSuiteStart(const testing::TestSuite& suite) override {
        Event("fixture").Text("name", suite.name()).Send();
    }
    void OnTestStart(const testing::TestInfo& test) override {
        Event("start").Text("name", NameOf(test).c_str()).Send();
    }
    void OnTestPartResult(const testing::TestPartResult& part) override {
        if (part.passed()) return;
        Event(part.skipped() ? "skip" : "failure")
            .Text("file", part.file_name())
            .Number("line", part.line_number())
            .Text("message", part.summary())
            .Send();
    }
    void OnTestEnd(const testing::TestInfo& test) override {
        Event(test.result()->Skipped() ? "skipped" : "end").Send();
    }
    void OnTestSuiteEnd(const testing::TestSuite&) override { Event("fixture_end").Send(); }
    void OnTestProgramEnd(const testing::UnitTest&) override { Event("finished").Send(); }
};

#ifdef OPKILN_HAS_KERNELS
void SendFinding(void*, const OpkilnFinding* finding, const char* text) {
    if (eventDescriptor < 0) return ADD_FAILURE() << text;
    Event event("finding");
#define OPKILN_TEXT(field) Text(#field, finding->field)
#define OPKILN_NUMBER(field) Number(#field, finding->field)
    event.OPKILN_TEXT(file).OPKILN_TEXT(kind).OPKILN_TEXT(message).OPKILN_TEXT(cure).OPKILN_TEXT(pipe);
    event.OPKILN_TEXT(buffer).OPKILN_TEXT(related).OPKILN_TEXT(related_file);
    event.OPKILN_NUMBER(line).OPKILN_NUMBER(first_byte).OPKILN_NUMBER(end_byte).OPKILN_NUMBER(core);
    event.OPKILN_NUMBER(count).OPKILN_NUMBER(related_line).Send();
}
#endif

}  // namespace

// Tests often drop the status of a script, and then pass whatever it found.
extern "C" int __real_system(const char* command);
extern "C" int __wrap_system(const char* command) {
    Event("command").Send();
    const int status = __real_system(command);
    if (command != nullptr && status != 0) {
        const int code = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
        Event("command_failed").Text("message", command).Number("status", code).Send();
    }
    return status;
}

int main(int count, char** arguments) {
    testing::InitGoogleTest(&count, arguments);
    if (const char* descriptor = std::getenv("OPKILN_EVENT_DESCRIPTOR")) {
        eventDescriptor = std::atoi(descriptor);
        fcntl(eventDescriptor, F_SETFD, FD_CLOEXEC);
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        setvbuf(stdout, nullptr, _IOLBF, 0);
        testing::TestEventListeners& listeners = testing::UnitTest::GetInstance()->listeners();
        delete listeners.Release(listeners.default_result_printer());
        listeners.Append(new Reporter);
    }
#ifdef OPKILN_HAS_KERNELS
    opkiln_acl_listen(SendFinding, nullptr);
#endif
    return RUN_ALL_TESTS();
}
