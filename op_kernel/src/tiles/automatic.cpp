#include "tiles/automatic.h"

namespace opkiln::sim::tiles {

AutomaticTiles::List::iterator AutomaticTiles::Find(List& list, int64_t offset) {
    return std::find_if(list.begin(), list.end(),
                        [&](const Held& tile) { return offset >= tile.offset && offset < tile.offset + tile.bytes; });
}

AutomaticTiles::Held AutomaticTiles::Remove(List& list, List::iterator tile) {
    Held removed = *tile;
    if (tile != list.begin()) tile[-1].peak = std::max(tile[-1].peak, removed.peak);
    list.erase(tile);
    removed.peak = 0;
    return removed;
}

int64_t AutomaticTiles::Add(const TileFormat& format) {
    List& list = lists_[format.place];
    Held added{0, static_cast<int64_t>(CeilTo(format.bytes, kBlockBytes))};
    for (auto other = list.begin(); other != list.end();) {
        const bool clashes = other->offset < added.offset + added.bytes && added.offset < other->offset + other->bytes;
        if (clashes) added.offset = other->offset + other->bytes;
        other = clashes ? list.begin() : other + 1;
    }
    return list.emplace_back(added).offset;
}

void AutomaticTiles::CountHolder(const TileFormat& format, int64_t offset, int change) {
    List& list = lists_[format.place];
    const auto tile = Find(list, offset);
    if (tile != list.end() && (tile->holders += change) == 0) Remove(list, tile);
}

int64_t AutomaticTiles::Use(pto::TileType place, int64_t offset, bool reads) {
    List& list = lists_[place];
    const auto tile = Find(list, offset);
    if (tile == list.end()) return 0;
    // A read shows that the tile has held its value since its last use.
    int64_t most = tile->bytes;
    for (auto since = tile; reads && tile->used && since != list.end(); ++since)
        most = std::max(most, since->peak += tile->bytes);
    list.back().peak = std::max(list.back().peak, tile->bytes);
    list.emplace_back(Remove(list, tile)).used = true;
    return most;
}

}  // namespace opkiln::sim::tiles
