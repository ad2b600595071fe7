#pragma once

#include <string>
#include <type_traits>
#include <vector>

#include "base/bytes.h"

// Turns plain values, strings, vectors and structs of them into bytes and back. A struct lists its
// fields once, as in:  static void Fields(auto& self, auto visit) { visit(self.a, self.b); }

namespace riffle {

template <class T>
concept ListsFields = requires(T& value) { T::Fields(value, [](auto & ...) {}); };

template <class T>
void Archive(const T& value, ByteWriter& out) {
  if constexpr (ListsFields<T>) {
    T::Fields(value, [&](const auto&... fields) { (Archive(fields, out), ...); });
  } else if constexpr (std::is_trivially_copyable_v<T>) {
    out.Put(value);
  } else if constexpr (std::is_same_v<T, std::string>) {
    out.PutString(value);
  } else {
    out.Put<uint64_t>(value.size());
    for (const auto& element : value) Archive(element, out);
  }
}

template <class T>
void Unarchive(ByteReader& in, T& value) {
  if constexpr (ListsFields<T>) {
    T::Fields(value, [&](auto&... fields) { (Unarchive(in, fields), ...); });
  } else if constexpr (std::is_trivially_copyable_v<T>) {
    value = in.Get<T>();
  } else if constexpr (std::is_same_v<T, std::string>) {
    value = in.GetString();
  } else {
    for (auto count = in.Get<uint64_t>(); count > 0; --count) Unarchive(in, value.emplace_back());
  }
}

template <class T>
std::string Archive(const T& value) {
  ByteWriter out;
  Archive(value, out);
  return std::string(out.view());
}

template <class T>
T Unarchive(std::string_view bytes) {
  ByteReader in(bytes);
  T value{};
  Unarchive(in, value);
  return value;
}

}  // namespace riffle
