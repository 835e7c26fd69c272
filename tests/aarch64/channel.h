// The socket between bridge.cpp and server.cpp. Both architectures lay the ABI's structs out alike.
#pragma once

#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <set>
#include <string>

#include "opkiln/abi/kernel.h"

// A run of memory that one or more buffers cover. The bytes before `skipped` mean nothing, and do not travel.
struct Region {
    char* start;
    uint64_t bytes;
    uint64_t skipped;
    bool writable;
};

enum class Reply { kOutput, kFinding, kContent, kProfile, kDone };

inline constexpr const char* OpkilnFinding::* kFindingTexts[] = {
    &OpkilnFinding::file, &OpkilnFinding::kind,   &OpkilnFinding::message, &OpkilnFinding::cure,
    &OpkilnFinding::pipe, &OpkilnFinding::buffer, &OpkilnFinding::related, &OpkilnFinding::related_file};

struct Channel {
    struct Closed {};

    void SendBytes(const void* data, size_t bytes) const { Move(write, static_cast<const char*>(data), bytes); }
    void ReceiveBytes(void* data, size_t bytes) const { Move(read, static_cast<char*>(data), bytes); }

    template <typename T>
    void Send(const T& value) const {
        SendBytes(&value, sizeof value);
    }

    template <typename T>
    T Receive() const {
        T value;
        ReceiveBytes(&value, sizeof value);
        return value;
    }

    void SendText(const std::string& text) const {
        Send(text.size());
        SendBytes(text.data(), text.size());
    }

    std::string ReceiveText() const {
        std::string text(Receive<size_t>(), '\0');
        ReceiveBytes(text.data(), text.size());
        return text;
    }

    // A text that may be null, and that lasts as long as the process.
    void SendStatic(const char* text) const {
        Send(text != nullptr);
        if (text != nullptr) SendText(text);
    }
    const char* ReceiveStatic() const {
        static std::set<std::string> texts;
        return Receive<bool>() ? texts.insert(ReceiveText()).first->c_str() : nullptr;
    }

    template <typename Call, typename Byte>
    void Move(Call call, Byte* data, size_t bytes) const {
        for (ssize_t moved; bytes > 0; data += moved, bytes -= moved) {
            if ((moved = call(socket, data, bytes)) <= 0) throw Closed();
        }
    }

    int socket;
};
