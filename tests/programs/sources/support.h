// What the test programs share. The first argument names the scenario to run.
#pragma once

#include <cstring>
#include <iostream>
#include <vector>

#include "acl/acl.h"

constexpr uint32_t kCount = 64;
constexpr size_t kBytes = kCount * sizeof(int32_t);

struct Scenario {
    Scenario(const char* name, void (*run)()) : name(name), run(run), next(first) { first = this; }

    static inline const Scenario* first = nullptr;
    const char* name;
    void (*run)();
    const Scenario* next;
};

#define SCENARIO(name)                                 \
    static void name();                                \
    static const Scenario name##Scenario(#name, name); \
    static void name()

inline aclrtStream stream = nullptr;

inline int32_t* Allocate() {
    void* data = nullptr;
    aclrtMalloc(&data, kBytes, ACL_MEM_MALLOC_HUGE_FIRST);
    return static_cast<int32_t*>(data);
}

// 0, 1, 2 and so on.
inline int32_t* Upload() {
    int32_t values[kCount];
    for (uint32_t i = 0; i < kCount; ++i) values[i] = i;
    int32_t* data = Allocate();
    aclrtMemcpy(data, kBytes, values, kBytes, ACL_MEMCPY_HOST_TO_DEVICE);
    return data;
}

// Prints the first value and the last.
inline void Show(const int32_t* data, uint32_t count = kCount) {
    int32_t values[kCount];
    aclrtMemcpy(values, kBytes, data, count * sizeof(int32_t), ACL_MEMCPY_DEVICE_TO_HOST);
    std::cout << values[0] << " " << values[count - 1] << std::endl;
}

inline void Finish(const int32_t* data, uint32_t count = kCount) {
    aclrtSynchronizeStream(stream);
    Show(data, count);
}

inline int RunScenario(const char* name) {
    aclInit(nullptr);
    aclrtSetDevice(0);
    aclrtCreateStream(&stream);
    const Scenario* scenario = Scenario::first;
    while (std::strcmp(scenario->name, name) != 0) scenario = scenario->next;
    scenario->run();
    return 0;
}
