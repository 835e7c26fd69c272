// The memory of tiles in automatic mode.
//
// A device's compiler lets tiles share memory when their values are not needed at the same time, which shows here only
// afterwards. So each tile in scope has bytes of its own, in more memory than the SoC has, and what must fit the SoC is
// the tiles that turn out to have held a value at once.
#pragma once

#include "tiles/tile_call.h"

namespace opkiln::sim::tiles {

class AutomaticTiles {
public:
    // The lowest offset with room for a new tile.
    int64_t Add(const TileFormat& format);
    // A tile's memory lasts while it, a copy or a view of it lives.
    void CountHolder(const TileFormat& format, int64_t offset, int change);
    // Returns the most bytes that this use shows to have been needed at once.
    int64_t Use(pto::TileType place, int64_t offset, bool reads);

private:
    struct Held {
        int64_t offset;
        int64_t bytes;
        int holders = 1;
        bool used = false;
        // The most bytes known to be needed at once, from this tile's last use up to that of the next in the list.
        int64_t peak = 0;
    };
    using List = std::vector<Held>;

    static List::iterator Find(List& list, int64_t offset);
    static Held Remove(List& list, List::iterator tile);

    // For each TileType, in the order of last use.
    std::map<pto::TileType, List> lists_;
};

}  // namespace opkiln::sim::tiles
