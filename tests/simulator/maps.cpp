// Makes random changes to the checker's maps and to plain ones, and exits with 1 where they first differ.
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <random>

#include "checker/paged_map.h"

using namespace opkiln::sim;

extern "C" size_t __sanitizer_get_current_allocated_bytes();

namespace {

#define REQUIRE(condition) ((condition) ? void() : (std::printf("line %d\n", __LINE__), std::exit(1)))

struct Value {
    bool operator==(const Value& other) const { return number == other.number; }
    bool IsSameAs(const Value& other) const { return *this == other; }

    uint64_t number = 0;
};

std::mt19937_64 generator;
uint64_t Below(uint64_t bound) { return generator() % bound; }

void CompareRange(const PagedMap<Value>& map, const std::vector<uint64_t>& plain, uint64_t begin, uint64_t end) {
    uint64_t next = begin;
    const auto skipTo = [&](uint64_t offset) {
        for (REQUIRE(next <= offset); next < offset; ++next) REQUIRE(plain[next] == 0);
    };
    map.Visit(begin, end, [&](const Value& value, uint64_t from, uint64_t to) {
        REQUIRE(from < to && value.number != 0);
        for (skipTo(from); next < to; ++next) REQUIRE(plain[next] == value.number);
    });
    skipTo(end);
    const uint64_t banned = Below(8);
    const bool lacks = std::count(plain.data() + begin, plain.data() + end, banned) == 0;
    const auto isOther = [&](const Value& value) { return value.number != banned; };
    REQUIRE(map.Every(begin, end, UINT64_MAX, isOther) == lacks);
    REQUIRE(lacks || !map.Every(begin, end, Below(4), isOther));
}

void ComparePagedMaps() {
    const uint64_t size = uint64_t{8192} << Below(6), kinds = Below(2) == 0 ? 6 : 1000, unit = uint64_t{1} << Below(4);
    PagedMap<Value> map;
    std::vector<uint64_t> plain(size);
    auto near = map.NewCursor();
    for (int step = 0; step < 5000; ++step) {
        const uint64_t cell = Below(200) == 0 ? 1 : unit << Below(3), begin = Below(size / cell) * cell;
        const uint64_t end = std::min(size, begin + cell * (1 + Below(Below(100) == 0 ? 400 : 2)));
        // In the end all get one value, which turns pages back into ranges.
        const bool joins = step > 3000;
        const uint64_t number = joins ? 1 : 1 + Below(kinds);
        if (Below(joins ? 50 : 2) != 0) {
            map.Assign(near, begin, end, {number});
            std::fill(plain.data() + begin, plain.data() + end, number);
        } else {
            uint64_t next = begin;
            map.Update(near, begin, end, [&](Value& value, uint64_t from, uint64_t to) {
                const uint64_t old = std::exchange(value.number, 1 + (value.number + number) % kinds);
                for (REQUIRE(from == next); next < to; ++next) REQUIRE(std::exchange(plain[next], value.number) == old);
            });
            REQUIRE(next == end);
        }
        if (Below(4) == 0) map.JoinAt(end), near = map.NewCursor();
        const uint64_t first = Below(size);
        if (Below(4) == 0) CompareRange(map, plain, first, std::min(size, first + 1 + Below(uint64_t{4} << Below(10))));
    }
    CompareRange(map, plain, 0, size);
}

void CompareSparseArrays() {
    const uint64_t size = uint64_t{16} << Below(14), base = Below(2) << 40;
    SparseArray<uint64_t> array;
    std::map<uint64_t, uint64_t> plain;
    for (uint64_t step = 0; step < 500; ++step) {
        const uint64_t index = base + Below(size), first = base + Below(size), end = first + Below(size);
        if (const auto old = plain.lower_bound(index); old != plain.end() && Below(2) == 0) {
            array.Erase(old->first);
            plain.erase(old);
        } else {
            array.Provide(index) = plain[index] = step;
        }
        REQUIRE(array.Empty() == plain.empty());
        const uint64_t* const found = array.Find(first);
        REQUIRE(plain.count(first) == 0 ? found == nullptr : found != nullptr && *found == plain[first]);
        auto next = plain.lower_bound(first);
        REQUIRE(array.HasAny(first, end) == (next != plain.lower_bound(end)));
        array.Visit(first, end, [&](uint64_t key, uint64_t item) {
            REQUIRE(next != plain.end() && next->first == key && next++->second == item);
        });
        REQUIRE(next == plain.lower_bound(end));
    }
}

// The memory that the map takes for each of many elements, which get their values in a random order.
uint64_t BytesPerElement(uint64_t bytes, uint64_t stride) {
    std::vector<uint64_t> order(1 << 16);
    std::iota(order.begin(), order.end(), 0);
    std::shuffle(order.begin(), order.end(), generator);
    const size_t before = __sanitizer_get_current_allocated_bytes();
    PagedMap<Value> map;
    for (const uint64_t index : order) map.Assign(index * stride, index * stride + bytes, {1 + index % 2});
    return (__sanitizer_get_current_allocated_bytes() - before) / order.size();
}

}  // namespace

int main() {
    for (int round = 0; round < 40; ++round) ComparePagedMaps(), CompareSparseArrays();
    REQUIRE(BytesPerElement(4, 4) < 8);
    for (uint64_t stride = 1; stride <= 4096; stride *= 2) REQUIRE(BytesPerElement(1, stride) < 320);
    std::puts("alike");
}
