#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>

namespace opkiln::sim {

// A map from integers, for keys that come in crowds: a lookup takes about as long among millions as among a few.
template <typename T>
class SparseArray {
public:
    bool Empty() const { return groups_.empty(); }
    void Clear() { groups_.clear(); }

    // Null if there is none.
    T* Find(uint64_t index) const {
        const auto group = groups_.find(index / kGroupItems);
        Leaf* const leaf = group != groups_.end() ? group->second[index % kGroupItems / kLeafItems].get() : nullptr;
        return leaf != nullptr && (*leaf)[index % kLeafItems] ? &*(*leaf)[index % kLeafItems] : nullptr;
    }

    // The item, which is `fresh` if there was none.
    T& Provide(uint64_t index, T fresh = {}) {
        std::unique_ptr<Leaf>& leaf = groups_[index / kGroupItems][index % kGroupItems / kLeafItems];
        if (leaf == nullptr) leaf = std::make_unique<Leaf>();
        std::optional<T>& place = (*leaf)[index % kLeafItems];
        return place ? *place : place.emplace(std::move(fresh));
    }

    // It must be there.
    void Erase(uint64_t index) {
        const auto isSet = [](const auto& each) { return static_cast<bool>(each); };
        const auto group = groups_.find(index / kGroupItems);
        std::unique_ptr<Leaf>& leaf = group->second[index % kGroupItems / kLeafItems];
        (*leaf)[index % kLeafItems].reset();
        if (std::any_of(leaf->begin(), leaf->end(), isSet)) return;
        leaf.reset();
        if (std::none_of(group->second.begin(), group->second.end(), isSet)) groups_.erase(group);
    }

    // Whether `holds(index, item)` for each item from `first` up to `end`. It asks in order, until one does not.
    template <typename Predicate>
    bool Every(uint64_t first, uint64_t end, Predicate holds) const {
        for (auto group = groups_.lower_bound(first / kGroupItems);
             group != groups_.end() && group->first * kGroupItems < end; ++group) {
            const uint64_t start = group->first * kGroupItems, stop = std::min(end, start + kGroupItems);
            for (uint64_t index = std::max(first, start), next; index < stop; index = next) {
                next = std::min(stop, (index / kLeafItems + 1) * kLeafItems);
                Leaf* const leaf = group->second[(index - start) / kLeafItems].get();
                for (; leaf != nullptr && index < next; ++index) {
                    if (std::optional<T>& item = (*leaf)[index % kLeafItems]; item && !holds(index, *item))
                        return false;
                }
            }
        }
        return true;
    }

    template <typename Visitor>
    void Visit(uint64_t first, uint64_t end, Visitor visit) const {
        Every(first, end, [&](uint64_t index, T& item) { return visit(index, item), true; });
    }

    bool HasAny(uint64_t first, uint64_t end) const {
        return !Every(first, end, [](uint64_t, const T&) { return false; });
    }

private:
    static constexpr uint64_t kLeafItems = 16, kGroupItems = 128 * kLeafItems;
    using Leaf = std::array<std::optional<T>, kLeafItems>;

    std::map<uint64_t, std::array<std::unique_ptr<Leaf>, kGroupItems / kLeafItems>> groups_;
};

}  // namespace opkiln::sim
