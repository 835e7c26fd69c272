// Which tensor each access of a vector function belongs to, and the stretches that the accesses add up to.
#include "checker/watch.h"
#include "regbase/unit.h"

namespace opkiln::sim::reg {
namespace {

constexpr size_t kMostTensors = 256;

// Buffers come in whole blocks, whatever size a tensor was given.
LocalRef InWholeBlocks(LocalRef tensor) {
    tensor.bytes += static_cast<int64_t>(-reinterpret_cast<uintptr_t>(EndOf(tensor)) % kBlockBytes);
    return tensor;
}

bool IsOf(const Stretch& stretch, const Transfer& transfer) {
    return stretch.through == transfer.through && stretch.call.site == transfer.call.site &&
           stretch.call.name == transfer.call.name;
}

}  // namespace

void Unit::Expose(const LocalRef& tensor) {
    if (Allocation* buffer = core.buffers.Find(tensor); buffer != nullptr && std::exchange(buffer->stale, false))
        PoisonUndefined(core.memory, buffer->tensor.data, static_cast<uint64_t>(buffer->tensor.bytes));
    if (unused_.size() == kMostTensors) unused_.clear();
    unused_.push_back(tensor.data);
    if (tensor.serial != 0) return;
    const LocalRef whole = InWholeBlocks(tensor);
    for (LocalRef& known : placed_) {
        if (EndOf(known) == EndOf(whole)) return void(known = known.data < whole.data ? known : whole);
    }
    if (placed_.size() == kMostTensors) placed_.erase(placed_.begin());
    placed_.push_back(whole);
}

// Where tensors share memory, the one that allows most.
LocalRef Unit::OwnerOf(const uint8_t* address) {
    LocalRef owner;
    bool usable = false;
    const auto consider = [&](const LocalRef& tensor, bool held) {
        if (!Holds(tensor, address) || std::make_pair(held, EndOf(tensor)) <= std::make_pair(usable, EndOf(owner)))
            return;
        owner = tensor;
        usable = held;
    };
    for (const Allocation& each : core.buffers) {
        if (each.tensor.serial != 0)
            consider(InWholeBlocks(each.tensor),
                     each.state == Allocation::State::Plain || each.state == Allocation::State::Held);
    }
    for (const LocalRef& each : placed_) consider(each, true);
    if (owner.data != nullptr) return owner;
    return {base_, static_cast<int64_t>(core.memory.Claimed(OPKILN_MEMORY_UB)), 0, 0, Position::VECCALC};
}

// The tensor of a line that begins there.
LocalRef Unit::StartIn(const uint8_t* address) {
    const LocalRef owner = OwnerOf(address);
    for (const uint8_t*& pointer : unused_) {
        if (Holds(owner, pointer)) pointer = nullptr;
    }
    for (Suspicion& each : doubts_) {
        if (!Holds(owner, each.movedTo)) continue;
        each.confirmed = true;
        if (std::exchange(each.stored, false)) Raise(each.finding);
    }
    return owner;
}

// A loop that strides out of its tensor has gone astray, unless it comes to a pointer that is there for nothing else.
bool Unit::MayMoveOn(const Stream& stream, const uint8_t* address, uint32_t bytes) {
    if (std::find(unused_.begin(), unused_.end(), address) == unused_.end()) return false;
    if (stream.stores) {
        Raise(DoubtOf(OutOfBounds(stream, address, bytes), address));
    } else {
        move_ = {OutOfBounds(stream, address, bytes), address, kNoDoubt, false, false};
    }
    return true;
}

// A value has one doubt, so if some of its lanes have one already, only those are followed.
void Unit::DoubtMove(Value& loaded, uint32_t first, uint32_t bytes) {
    const Doubt otherwise = loaded.IsDefined(first, bytes) ? kNoDoubt : loaded.doubt;
    if (otherwise == kNoDoubt) loaded.Spoil(kUnwritten, first, bytes);
    loaded.doubt = DoubtOf(std::move(move_->finding), move_->movedTo, otherwise);
    move_.reset();
}

const LocalRef* Unit::OwnerOfPieces(const Transfer& transfer, void* address) {
    if (!checks) return nullptr;
    MarkStored();
    return &Follow(transfer, static_cast<uint8_t*>(address), 0, true).owner;
}

const Stretch& Unit::Note(const Transfer& transfer, uint8_t* address, uint32_t bytes, bool storing) {
    MarkStored();
    if (transfer.base == nullptr) return Follow(transfer, address, bytes, storing);
    Scattered& scattered = FindScattered(transfer, storing);
    const uint8_t* const begin = std::max(address, scattered.owner.data);
    const uint8_t* const end = std::min(address + bytes, EndOf(scattered.owner));
    if (begin < end) scattered.pieces.Add(OffsetOf(begin), OffsetOf(end));
    return scattered;
}

Unit::Admission Unit::AdmitElements(const Transfer& transfer, const uint64_t* offsets, uint32_t count, uint32_t bytes,
                                    bool storing) {
    const uint64_t origin = OffsetOf(transfer.base);
    uint64_t least = UINT64_MAX, most = 0, anyBits = origin;
    for (const uint64_t* each = offsets; each != offsets + count; ++each)
        least = std::min(least, *each), most = std::max(most, *each), anyBits |= *each;
    const bool inside = count != 0 && origin < capacity_ && most < capacity_ && origin + most + bytes <= capacity_;
    if (!inside || (anyBits & (bytes - 1)) != 0) return Admission::Refused;
    const auto span = static_cast<uint32_t>(most + bytes - least);
    const uint8_t* const first = Reach(transfer.call, base_ + origin + least, span, storing);
    if (!checks) return Admission::MayRepeat;
    MarkStored();
    Scattered& scattered = FindScattered(transfer, storing);
    if (!Holds(scattered.owner, first) || first + span > EndOf(scattered.owner)) return Admission::Refused;
    Definedness& definedness = core.memory.definedness;
    const size_t place = core.memory.Locate(first);
    const bool mayBeUndefined = definedness.MayBeUndefined(place, span);
    if (!storing && (mayBeUndefined || MayBePending(first, span))) return Admission::Refused;
    if (storing) NotePending(first, span);
    for (uint32_t index = 0; mayBeUndefined && index < count; ++index) {
        const size_t at = place + offsets[index] - least;
        bytes <= sizeof(uint64_t) ? definedness.Define(at, bytes) : definedness.Fill(at, bytes, false);
    }
    const bool repeats =
        scattered.pieces.AddElements(origin, offsets, count, bytes, origin + least, origin + least + span);
    return repeats ? Admission::MayRepeat : Admission::Fresh;
}

Unit::Scattered& Unit::FindScattered(const Transfer& transfer, bool storing) {
    const LocalRef* const owner = transfer.owner;
    const auto* const base = static_cast<const uint8_t*>(transfer.base);
    uint32_t index = 0;
    const auto isIt = [&](const Scattered& each) {
        return IsOf(each, transfer) && each.stores == storing &&
               (owner != nullptr ? each.owner.data == owner->data && each.owner.bytes == owner->bytes
                                 : Holds(each.owner, base));
    };
    while (index < scatteredCount_ && !isIt(scattered_[index])) ++index;
    if (index == kStreams) {
        for (const bool each : {false, true}) CloseScattered(each);
        index = scatteredCount_ = 0;
    }
    if (index == scatteredCount_) {
        if (scatteredCount_++ == scattered_.size()) scattered_.push_back({{}, Pieces(capacity_)});
        static_cast<Stretch&>(scattered_[index]) = {
            transfer.call, transfer.through, owner != nullptr ? *owner : StartIn(base), {}, {}, storing};
    }
    return scattered_[index];
}

void Unit::CloseScattered(bool storing) {
    for (uint32_t index = 0; index < scatteredCount_; ++index) {
        Scattered& each = scattered_[index];
        if (each.stores != storing) continue;
        each.pieces.Drain([&](uint32_t begin, uint32_t end) {
            Stretch& stretch = stretches_.emplace_back(each);
            stretch.begin = base_ + begin;
            stretch.end = base_ + end;
        });
    }
}

Stream& Unit::Follow(const Transfer& transfer, uint8_t* address, uint32_t bytes, bool storing) {
    Register* const through = transfer.through;
    Stream *const streams = streams_[storing], *const open = StreamsOf(storing).end();
    Stream* stream = std::find_if(streams, open, [&](const Stream& each) { return IsOf(each, transfer); });
    const uint32_t serial = through != nullptr ? through->serial : 0;
    bool strides = false, keepsOwner = false;
    if (stream != open) {
        strides = through != nullptr && stream->serial == serial && stream->step > 0 &&
                  address - stream->latest == stream->step;
        keepsOwner = Holds(stream->owner, address) ||
                     (strides && !MayMoveOn(*stream, address, bytes != 0 ? bytes : kRegisterBytes));
    } else if (stream = streams + streamCounts_[storing]++ % kStreams; stream == open) {
        stream->begin = stream->end;
    }
    if (keepsOwner && address >= stream->latest && address <= stream->end) {
        stream->end = std::max(stream->end, address + bytes);
    } else {
        Close(*stream);
        if (!keepsOwner) stream->owner = strides ? OwnerOf(address) : StartIn(address);
        stream->call = transfer.call;
        stream->through = through;
        stream->begin = address;
        stream->end = address + bytes;
        stream->stores = storing;
    }
    stream->step = keepsOwner ? address - stream->latest : 0;
    stream->latest = address;
    stream->serial = serial;
    stream->marked = stream->end;
    stream->clear = nullptr;
    if (bytes == kRegisterBytes && (!keepsOwner || stream->step == kRegisterBytes) && IsAligned(stream->end))
        LookAhead(*stream);
    if (through != nullptr)
        (storing ? through->storeStream : through->loadStream) = static_cast<uint8_t>(stream - streams);
    return *stream;
}

void Unit::LookAhead(Stream& stream) {
    constexpr int64_t kFurthest = 16 << 10;
    const int64_t bytes = std::min(EndOf(stream.owner) - stream.end, kFurthest) / kRegisterBytes * kRegisterBytes;
    if (bytes <= 0 || stream.end < stream.owner.data) return;
    if (stream.stores ||
        !core.memory.definedness.MayBeUndefined(core.memory.Locate(stream.end), static_cast<size_t>(bytes)))
        stream.clear = stream.end + bytes;
}

void Unit::MarkStored() {
    if (!std::exchange(unmarked_, false)) return;
    for (Stream& stream : StreamsOf(true)) {
        uint8_t* const from = std::exchange(stream.marked, stream.end);
        StoreUndefined(core.memory, from, static_cast<uint64_t>(stream.end - from), nullptr);
    }
}

// Of the last load only the first byte is surely wanted, unless it ends a loop just where the tensor ends.
void Unit::Close(Stream& stream) {
    if (stream.begin == stream.end) return;
    uint8_t* const begin = std::max(stream.begin, stream.owner.data);
    stream.begin = stream.end;
    const bool whole = stream.stores || (stream.end == EndOf(stream.owner) && stream.latest > begin);
    uint8_t* const end = std::min(whole ? stream.end : stream.latest + 1, EndOf(stream.owner));
    if (begin >= end) return;
    Stretch& stretch = stretches_.emplace_back(stream);
    stretch.begin = begin;
    stretch.end = end;
}

}  // namespace opkiln::sim::reg
