#pragma once

#include <utility>

#include <hdf5.h>

// What all callers of libhdf5 share.

namespace riffle::hdf5 {

/// Hold one around every call of libhdf5, even the use of a constant such as H5T_NATIVE_INT: the
/// library runs one call at a time. It may be nested, and keeps the library from printing errors.
class Lock {
 public:
  Lock();
  ~Lock();
  Lock(const Lock&) = delete;
  Lock& operator=(const Lock&) = delete;
};

/// Fails with the cause that the library gives for its last failed call.
[[noreturn]] void FailWithCause();

/// Passes on a call's result, unless that is negative.
template <class Result>
Result Checked(Result result) {
  if (result < 0) FailWithCause();
  return result;
}

/// Owns a file, group, dataset, attribute, type, space or property list. Copies share it, and
/// take the Lock themselves, as the destructor does.
class Handle {
 public:
  Handle() = default;

  /// Takes a call's result, and fails if the call did.
  explicit Handle(hid_t id) : id_(Checked(id)) {}
  Handle(const Handle& other);
  Handle(Handle&& other) noexcept : id_(other.Release()) {}
  Handle& operator=(Handle other) noexcept {
    std::swap(id_, other.id_);
    return *this;
  }
  ~Handle();

  hid_t operator*() const { return id_; }
  explicit operator bool() const { return id_ >= 0; }

  /// For a caller that closes it, to learn whether that succeeds.
  hid_t Release() { return std::exchange(id_, H5I_INVALID_HID); }

 private:
  hid_t id_ = H5I_INVALID_HID;
};

/// Properties for opening or creating a file by plain system calls, without MPI and without
/// flock, which many cluster file systems lack.
Handle FileAccess();

}  // namespace riffle::hdf5
