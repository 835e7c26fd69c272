#include "regbase/unit.h"

#include "checker/watch.h"

namespace opkiln::sim::reg {
namespace {

constexpr Rule kTensorBounds{"out-of-bounds", "enlarge the tensor, or leave those lanes out with the mask"};
constexpr Rule kOffBlock{"misaligned", "round the offset to the alignment, or use the unaligned calls"};
constexpr Rule kNoBarrier{"race", "put a LocalMemBar<MemType::VEC_STORE, MemType::VEC_LOAD> between the two"};
constexpr Rule kLostTail{"uninitialized", "end each run of neighbouring StoreUnAlign calls with StoreUnAlignPost"};
constexpr Rule kSqueezeOrder{"unpaired-event",
                             "follow each with its StoreUnAlign, or use GatherMaskMode::NO_STORE_REG"};
constexpr size_t kMostStretches = 1 << 16;
constexpr ptrdiff_t kLeastRows = 8;

}  // namespace

bool Install() {
    Core::makeVectorUnit = [](Core& core) -> std::unique_ptr<DeferredWork> { return std::make_unique<Unit>(core); };
    return true;
}

Register::Register() : unit(&Unit::Current()), serial(unit->Declare()), loadStream(0), storeStream(0) {
    std::memset(data, OPKILN_POISON_BYTE, sizeof(data));
    doubt = unit->checks ? kUnwritten : kNoDoubt;
    if (unit->checks) std::memset(undefined, 0xFF, sizeof(undefined));
}

Function::Function(Site site) {
    Core& core = Core::Enter(site.file != nullptr ? site : Core::Current().lastSite);
    unit_ = core.cube ? nullptr : static_cast<Unit*>(core.vectorUnit.get());
    if (unit_ != nullptr) unit_->Enter(site);
}

Function::~Function() {
    if (unit_ != nullptr) unit_->Leave();
}

void OrderLoadsAfterStores() { Unit::Current().OrderLoadsAfterStores(); }
uint64_t& SqueezedBytes() { return Core::Current().registers.squeezedBytes; }

void Unit::StartBlock() {
    checks = core.checks;
    core.memory.pointedAt = true;
    base_ = core.memory.Base(OPKILN_MEMORY_UB);
    // Pieces are made for one size, and a core goes on to serve other launches.
    if (capacity_ != core.machine->ubBytes) scattered_.clear(), scatteredCount_ = 0;
    capacity_ = core.machine->ubBytes;
    depth_ = 0;
    squeezed_ = {};
    unused_.clear();
    placed_.clear();
    doubts_.clear();
    tails_.clear();
    // The last block may have halted in the middle of a function.
    Forget();
}

void Unit::Forget() {
    open_ = unmarked_ = false;
    window_ = operations = loads = stores = 0;
    for (const bool storing : {false, true}) {
        for (Stream& stream : StreamsOf(storing)) stream.clear = nullptr;
        streamCounts_[storing] = 0;
        CloseScattered(storing);
    }
    scatteredCount_ = 0;
    stretches_.clear();
    OrderLoadsAfterStores();
}

void Unit::Enter(Site site) {
    ++depth_;
    if (site.file != nullptr) Open(site);
}

void Unit::Leave() {
    --depth_;
    Open(core.lastSite);
    Settle();
}

uint32_t Unit::Declare() {
    if (depth_ == 0 && pendingEnd_ != nullptr) OrderLoadsAfterStores();
    return ++serial_;
}

void Unit::Open(Site site) {
    if (open_) return;
    open_ = true;
    site_ = site;
    window_ = capacity_ - kRegisterBytes + 1;
    core.LookAtNextCall();
    core.memory.loans.Close();
}

void Unit::Settle() {
    if (!open_) return;
    MarkStored();
    for (const bool storing : {false, true}) {
        for (Stream& stream : StreamsOf(storing)) Close(stream);
        CloseScattered(storing);
    }
    const Instruction function(core, "vector function", Pipe::V, site_);
    function.Performs(Work::RegisterOps, operations);
    function.Performs(Work::RegisterLoads, loads);
    function.Performs(Work::RegisterStores, stores);
    StateStretches();
    Forget();
    // The call that settles the function must not pass for a part of it.
    ++core.calls;
    if (depth_ != 0) return;
    for (const Tail& tail : tails_) ReportLost(tail);
    tails_.clear();
    unused_.clear();
    for (Suspicion& each : doubts_) each.confirmed = each.stored = false;
    squeezed_.site = {};
}

// Those of one call that are equally long and evenly spaced are rows of one operand.
void Unit::StateStretches() {
    Operand operand{};
    operand.memory = &core.memory;
    for (const Stretch *first = stretches_.data(), *const end = first + stretches_.size(), *last; first != end;
         first = last) {
        const int64_t bytes = first->end - first->begin, stride = first + 1 != end ? first[1].begin - first->begin : 0;
        const auto isNextRow = [&](const Stretch& row) {
            return row.begin - (&row)[-1].begin == stride && row.end - row.begin == bytes &&
                   row.stores == first->stores && row.call.site == first->call.site &&
                   row.call.name == first->call.name && row.owner.data == first->owner.data &&
                   row.owner.serial == first->owner.serial;
        };
        // Dead stores go by whole operands.
        last = stride > bytes && !core.strict ? std::find_if_not(first + 1, end, isNextRow) : first + 1;
        if (last - first < kLeastRows) last = first + 1;
        const Instruction access(core, first->call.name, Pipe::V, first->call.site);
        operand.role = first->stores ? "dstAddr" : "srcAddr";
        operand.address = first->begin;
        operand.extent = static_cast<uint64_t>(last[-1].end - first->begin);
        operand.footprint.Assign(Footprint::Rows(last - first, bytes, last - first > 1 ? stride : bytes));
        operand.local = &first->owner;
        operand.kind = first->stores ? Access::Kind::Write : Access::Kind::Read;
        WatchLocal(access, operand);
    }
}

void Unit::OrderLoadsAfterStores() {
    for (Stream& stream : StreamsOf(true)) Close(stream);
    CloseScattered(true);
    pending_.Clear();
    mapped_ = stretches_.size();
    pendingBegin_ = base_ + capacity_;
    pendingEnd_ = nullptr;
}

void Unit::RequireAligned(const Call& call, const void* address, uint32_t alignment) {
    const uint64_t excess = reinterpret_cast<uintptr_t>(address) & (alignment - 1);
    if (excess != 0 && OffsetOf(address) < capacity_) {
        core.Fail(kOffBlock, call.site, "%s's address is %lu bytes past a %u-byte boundary", call.name, excess,
                  alignment);
    }
}

uint8_t* Unit::Reach(const Call& call, const void* address, uint32_t bytes, bool storing) {
    const uint64_t offset = OffsetOf(address);
    if (offset >= capacity_ || (storing && bytes > capacity_ - offset)) {
        const auto first = static_cast<int64_t>(offset);
        if (std::abs(first) >= static_cast<int64_t>(LocalMemory::kWindowBytes))
            core.Fail(rules::kWildAddress, call.site, "%s's address is not in the unified buffer", call.name);
        core.Fail(kTensorBounds, call.site, "%s %s bytes %ld to %ld of UB, which has %lu", call.name,
                  storing ? "writes" : "reads", first, first + bytes, capacity_);
    }
    if (stretches_.size() >= kMostStretches) {
        ++depth_;
        Settle();
        --depth_;
    }
    Open(call.site);
    return base_ + offset;
}

void Unit::Read(const Transfer& transfer, const void* address, Value& to, uint32_t first, uint32_t bytes) {
    uint8_t* const from = Reach(transfer.call, address, bytes, false);
    std::memcpy(to.data + first, from, bytes);
    if (!checks) return;
    const Stretch& stretch = Note(transfer, from, bytes, false);
    if (!Holds(stretch.owner, from)) {
        move_.reset();
        return to.Spoil(DoubtOf(OutOfBounds(stretch, from, bytes)), first, bytes);
    }
    const auto inside = static_cast<uint32_t>(std::min<int64_t>(bytes, EndOf(stretch.owner) - from));
    if (core.memory.definedness.MayBeUndefined(core.memory.Locate(from), inside))
        LoadUndefined(core.memory, from, inside, to.Doubting(kUnwritten) + first);
    if (inside < bytes) to.Spoil(kUnwritten, first + inside, bytes - inside);
    if (MayBePending(from, inside)) DoubtPendingBytes(stretch, from, to, first, inside);
    if (move_) DoubtMove(to, first, bytes);
}

void Unit::DoubtPendingBytes(const Stretch& load, const uint8_t* address, Value& to, uint32_t first, uint32_t bytes) {
    for (Stream& store : StreamsOf(true)) {
        if (store.begin < address + bytes && address < store.end) Close(store);
    }
    CloseScattered(true);
    for (; mapped_ < stretches_.size(); ++mapped_) {
        const Stretch& store = stretches_[mapped_];
        if (!store.stores) continue;
        pending_.Update(OffsetOf(store.begin), OffsetOf(store.end),
                        [&](Pending& pending, uint64_t, uint64_t) { pending = {store.call, store.through}; });
    }
    const uint64_t origin = OffsetOf(address);
    pending_.Visit(origin, origin + bytes, [&](const Pending& store, uint64_t begin, uint64_t end) {
        // The hardware keeps the accesses of one register in order. Masks are not told apart.
        if (store.through == load.through) return;
        Finding finding = About(kNoBarrier, load, base_ + begin, end - begin);
        finding.relatedSite = store.call.site;
        finding.related = Format("%s writes", store.call.name);
        finding.message =
            Format("%s reads bytes that %s writes in the same vector function, and nothing orders the two",
                   load.call.name, store.call.name);
        to.Spoil(DoubtOf(std::move(finding)), first + static_cast<uint32_t>(begin - origin),
                 static_cast<uint32_t>(end - begin));
    });
}

void Unit::Write(const Transfer& transfer, void* address, const Value& from, uint32_t first, uint32_t bytes) {
    if (bytes == 0) return;
    uint8_t* const to = Reach(transfer.call, address, bytes, true);
    std::memcpy(to, from.data + first, bytes);
    if (!checks) return;
    const Stretch& stretch = Note(transfer, to, bytes, true);
    if (to < stretch.owner.data || to + bytes > EndOf(stretch.owner)) Raise(OutOfBounds(stretch, to, bytes));
    NotePending(to, bytes);
    const bool unwritten = !from.IsDefined(first, bytes) && Raise(from.doubt);
    StoreUndefined(core.memory, to, bytes, unwritten ? from.undefined + first : nullptr);
    if (!unwritten) return;
    for (Stream& load : StreamsOf(false)) load.clear = nullptr;
}

void Unit::RequireDefined(const Call& call, const char* what, Doubt doubt) {
    if (Raise(doubt)) core.Report(rules::kUndefinedUse, call.site, "%s's %s is undefined", call.name, what);
}

Finding Unit::About(const Rule& rule, const Stretch& stretch, const uint8_t* address, uint64_t bytes) {
    const Allocation* allocation = core.buffers.Find(stretch.owner);
    Finding finding{};
    finding.rule = &rule;
    finding.site = stretch.call.site;
    finding.buffer = allocation != nullptr ? NameOf(*allocation) : NameOf(OPKILN_MEMORY_UB);
    finding.pipe = Pipe::V;
    finding.firstByte = address - (allocation != nullptr ? stretch.owner.data : base_);
    finding.endByte = finding.firstByte + static_cast<int64_t>(bytes);
    return finding;
}

Finding Unit::OutOfBounds(const Stretch& stretch, const uint8_t* address, uint32_t bytes) {
    Finding finding = About(kTensorBounds, stretch, address, bytes);
    const int64_t first = address - stretch.owner.data;
    finding.message = Format("%s %s bytes %ld to %ld of a tensor that has %ld", stretch.call.name,
                             stretch.stores ? "writes" : "reads", first, first + bytes, stretch.owner.bytes);
    return finding;
}

Doubt Unit::DoubtOf(Finding finding, const uint8_t* movedTo, Doubt otherwise) {
    const auto known = std::find_if(doubts_.begin(), doubts_.end(), [&](const Suspicion& each) {
        return each.finding.rule == finding.rule && each.finding.site == finding.site &&
               each.finding.relatedSite == finding.relatedSite && each.movedTo == movedTo &&
               each.otherwise == otherwise;
    });
    const auto doubt = static_cast<Doubt>(known - doubts_.begin()) + kUnwritten + 1;
    if (known == doubts_.end()) doubts_.push_back({std::move(finding), movedTo, otherwise, false, false});
    return doubt;
}

Doubt Unit::Certain(Doubt doubt) const {
    if (doubt <= kUnwritten) return doubt;
    const Suspicion& suspicion = doubts_[doubt - kUnwritten - 1];
    return suspicion.movedTo == nullptr || suspicion.confirmed ? doubt : suspicion.otherwise;
}

bool Unit::Raise(Doubt doubt) {
    if (doubt <= kUnwritten) return doubt == kUnwritten;
    Suspicion& suspicion = doubts_[doubt - kUnwritten - 1];
    if (Certain(doubt) == doubt) return Raise(suspicion.finding), false;
    suspicion.stored = true;
    return Raise(suspicion.otherwise);
}

void Unit::Raise(const Finding& finding) {
    Finding* const noted = core.Note(*finding.rule, finding.site, finding.relatedSite);
    if (noted == nullptr) return;
    const int32_t block = noted->core;
    (*noted = finding).core = block;
}

void Unit::Hold(const Unaligned& held, const uint8_t* address, uint64_t bytes, const Call& call) {
    if (!checks || bytes == 0) return;
    for (const Tail& tail : tails_) {
        if (tail.held == &held && tail.end != address) ReportLost(tail);
    }
    Release(held);
    if (!IsAligned(address + bytes)) tails_.push_back({&held, call, address + bytes});
}

void Unit::Release(const Unaligned& held) {
    tails_.erase(std::remove_if(tails_.begin(), tails_.end(), [&](const Tail& tail) { return tail.held == &held; }),
                 tails_.end());
}

void Unit::CountSqueezed(const Call& call, uint32_t bytes) {
    const Site earlier = std::exchange(squeezed_, {bytes, call.site}).site;
    SqueezedBytes() += bytes;
    if (!checks || earlier.file == nullptr) return;
    if (Finding* finding = core.Note(kSqueezeOrder, call.site, earlier)) {
        finding->message = Format("%s counts into AR a second time, with no StoreUnAlign between", call.name);
        finding->related = "counted before";
    }
}

void Unit::ReportLost(const Tail& tail) {
    core.Report(kLostTail, tail.call.site,
                "%s holds back the %lu bytes past the last 32-byte boundary, and nothing stores them", tail.call.name,
                OffsetOf(tail.end) % kBlockBytes);
}

}  // namespace opkiln::sim::reg
