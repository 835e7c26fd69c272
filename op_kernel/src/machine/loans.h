// Loads that are not carried out.
//
// Most tiles are loaded, read once or twice and overwritten. While the global memory behind a load cannot change,
// instructions can read it in place, which saves the larger part of a simple kernel's time. The copy is made only if
// something needs the on-chip bytes themselves.
#pragma once

#include <cstdint>
#include <cstring>

namespace opkiln::sim {

class Loans {
public:
    void Reset() {
        count_ = 0;
        open_ = true;
    }

    // Lets `global` stand for `local`, whose earlier loans have ended. Returns false if the caller must copy after all.
    bool Lend(uint8_t* local, uint8_t* global, uint64_t bytes) {
        if (!open_ || bytes < kLeastBytes || count_ == kMostLoans) return false;
        loans_[count_++] = {local, local + bytes, global};
        return true;
    }

    // Where the bytes of an on-chip range are to be read.
    uint8_t* Find(uint8_t* begin, uint64_t bytes) {
        if (uint8_t* const held = Peek(begin, bytes)) return held;
        End(begin, bytes, false);
        return begin;
    }

    // The same, or null if a loan has only some of them.
    uint8_t* Peek(uint8_t* begin, uint64_t bytes) const {
        for (const Loan* loan = loans_; loan != loans_ + count_; ++loan) {
            if (!loan->Overlaps(begin, bytes)) continue;
            return begin >= loan->begin && begin + bytes <= loan->end ? loan->global + (begin - loan->begin) : nullptr;
        }
        return begin;
    }

    // Ends the loans that a range touches. Those within it need no copy if all of it is about to be `overwritten`.
    void End(const uint8_t* begin, uint64_t bytes, bool overwritten) {
        for (int i = count_; i-- > 0;) {
            Loan& loan = loans_[i];
            if (!loan.Overlaps(begin, bytes)) continue;
            if (!overwritten || loan.begin < begin || loan.end > begin + bytes) loan.Copy();
            loan = loans_[--count_];
        }
    }

    // For the rest of the block, since a raw pointer may look anywhere at any time.
    void Close() {
        while (count_ > 0) loans_[--count_].Copy();
        open_ = false;
    }

private:
    struct Loan {
        bool Overlaps(const uint8_t* other, uint64_t bytes) const { return other < end && begin < other + bytes; }
        void Copy() const { std::memcpy(begin, global, static_cast<size_t>(end - begin)); }

        uint8_t* begin;
        uint8_t* end;
        uint8_t* global;
    };

    // Every operand is compared with every loan, so there are few, and only where the copy would cost more.
    static constexpr int kMostLoans = 8;
    static constexpr uint64_t kLeastBytes = 1024;

    Loan loans_[kMostLoans];
    int count_ = 0;
    bool open_ = true;
};

}  // namespace opkiln::sim
