#pragma once

#include <cstdint>

int64_t InferredLength(const char* type, int64_t length);
// `platform` is JSON, as in real trees, whose helpers are slow to compile for that reason.
uint32_t TiledBlocks(const char* type, int64_t length, const char* platform);
