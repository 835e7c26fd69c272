#pragma once

namespace opkiln {

// A value on the heap, so that a header needs only T's name. The owner declares its special members with
// OPKILN_DECLARE_BOXED and defines them, where T is complete, with OPKILN_DEFINE_BOXED.
template <typename T>
class Boxed {
public:
    Boxed() : value_(new T()) {}
    Boxed(const Boxed& other) : value_(new T(*other.value_)) {}
    Boxed& operator=(const Boxed& other) {
        *value_ = *other.value_;
        return *this;
    }
    ~Boxed() { delete value_; }

    T* operator->() const { return value_; }
    T& operator*() const { return *value_; }

private:
    T* value_;
};

}  // namespace opkiln

#define OPKILN_DECLARE_BOXED(Class)                \
public:                                            \
    struct Spec;                                   \
    Class(const Class& other);                     \
    Class& operator=(const Class& other);          \
    ~Class();                                      \
    const Spec& GetSpec() const { return *spec_; } \
                                                   \
private:                                           \
    ::opkiln::Boxed<Spec> spec_

#define OPKILN_DEFINE_BOXED(Class)                   \
    Class::Class(const Class&) = default;            \
    Class& Class::operator=(const Class&) = default; \
    Class::~Class() = default
