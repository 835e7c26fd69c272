#include "opkiln/runtime/findings.h"

#include <sys/stat.h>

#include <cstdio>
#include <cstdlib>

namespace opkiln::runtime {
namespace {

// Lines end as compilers end them: at LF, CR LF or CR.
std::string ReadLine(const std::string& path, uint32_t number) {
    struct stat status;
    FILE* file =
        stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode) ? std::fopen(path.c_str(), "rbe") : nullptr;
    if (file == nullptr) return {};
    std::string text;
    uint32_t line = 1;
    for (int byte, previous = 0; line <= number && (byte = std::getc(file)) != EOF; previous = byte) {
        if (byte == '\r' || byte == '\n') {
            line += byte == '\r' || previous != '\r';
        } else if (line == number) {
            text += static_cast<char>(byte);
        }
    }
    std::fclose(file);
    return text.rfind("\xEF\xBB\xBF", 0) == 0 ? text.substr(3) : text;
}

std::string Shortened(std::string text) {
    constexpr size_t kMostCharacters = 200;
    constexpr const char* kSpace = " \t\f\v";
    text.erase(text.find_last_not_of(kSpace) + 1).erase(0, text.find_first_not_of(kSpace));
    for (size_t at = 0, characters = 0; at < text.size(); ++at) {
        const bool continues = (text[at] & 0xC0) == 0x80;
        if (!continues && ++characters > kMostCharacters) return text.substr(0, at);
    }
    return text;
}

}  // namespace

std::string Diagnostic(const std::string& file, uint32_t line, const std::string& text) {
    if (file.empty()) return text;
    const std::string heading = file + ":" + std::to_string(line) + ": " + text;
    const std::string source = Shortened(ReadLine(file, line));
    char margin[24];
    std::snprintf(margin, sizeof margin, "\n%5u | ", line);
    return source.empty() ? heading : heading + margin + source;
}

std::string Describe(const Finding& finding) {
    std::string text = Diagnostic(finding.file, finding.line, "error: " + finding.kind + ": " + finding.message);
    const char* separator = "\n  ";
    const auto add = [&](const std::string& fact) { text += std::exchange(separator, ", ") + fact; };
    if (finding.core >= 0) add((finding.onCubeCore ? "cube core " : "core ") + std::to_string(finding.core));
    if (!finding.pipe.empty()) add("pipe " + finding.pipe);
    if (!finding.buffer.empty()) {
        add("bytes [" + std::to_string(finding.firstByte) + ", " + std::to_string(finding.endByte) + ") of " +
            finding.buffer);
    }
    if (finding.count > 1) add("found " + std::to_string(finding.count) + " times");
    if (!finding.related.empty()) {
        text += "\n" + Diagnostic(finding.relatedFile, finding.relatedLine, "note: " + finding.related);
    }
    if (!finding.cure.empty()) text += "\n  cure: " + finding.cure;
    return text;
}

Finding CopyOf(const OpkilnFinding& f) {
    const auto text = [](const char* value) { return std::string(value != nullptr ? value : ""); };
    return {text(f.file),
            f.line,
            text(f.kind),
            text(f.message),
            text(f.cure),
            text(f.pipe),
            text(f.buffer),
            f.first_byte,
            f.end_byte,
            f.core,
            f.count,
            text(f.related),
            text(f.related_file),
            f.related_line,
            f.size > offsetof(OpkilnFinding, on_cube_core) && f.on_cube_core != 0};
}

OpkilnFinding ViewOf(const Finding& f) {
    return {sizeof(OpkilnFinding),
            f.line,
            f.file.c_str(),
            f.kind.c_str(),
            f.message.c_str(),
            f.cure.c_str(),
            f.pipe.c_str(),
            f.buffer.c_str(),
            f.firstByte,
            f.endByte,
            f.core,
            f.count,
            f.related.c_str(),
            f.relatedFile.c_str(),
            f.relatedLine,
            f.onCubeCore};
}

bool IsDebugging() {
    static const bool debugging = std::getenv("OPKILN_GDB") != nullptr;
    return debugging;
}

}  // namespace opkiln::runtime
