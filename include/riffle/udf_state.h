#pragma once

#include <ranges>
#include <tuple>
#include <utility>

#include "riffle/column_traits.h"

// Turns the state of a user's aggregate into bytes and back, so that it can be sent and spilled.

namespace riffle::detail::saved_state {

template <class T>
constexpr bool kIsOptional = false;
template <class T>
constexpr bool kIsOptional<std::optional<T>> = true;

template <class T>
concept Tuple = requires { std::tuple_size<T>::value; };

template <class T>
concept PlainStruct = std::is_aggregate_v<T> && std::is_class_v<T> && !Tuple<T> &&
                      !requires { T{{}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}}; };

template <class T>
concept HasFields = requires(T value) { value.fields(); };

template <class T>
concept HasMembers = !std::ranges::range<T> && (HasFields<T> || Tuple<T> || PlainStruct<T>);

/// A tuple of references to them.
template <HasMembers S>
auto MembersOf(S& state) {
#define RIFFLE_TIE(...)           \
  {                               \
    auto& [__VA_ARGS__] = state;  \
    return std::tie(__VA_ARGS__); \
  }
  // clang-format off
  if constexpr (HasFields<S>) { return state.fields(); }
  else if constexpr (Tuple<S>) { return std::apply([](auto&... all) { return std::tie(all...); }, state); }
  else if constexpr (requires { S{{}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}}; }) RIFFLE_TIE(a, b, c, d, e, f, g, h, i, j, k, l)
  else if constexpr (requires { S{{}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}}; }) RIFFLE_TIE(a, b, c, d, e, f, g, h, i, j, k)
  else if constexpr (requires { S{{}, {}, {}, {}, {}, {}, {}, {}, {}, {}}; }) RIFFLE_TIE(a, b, c, d, e, f, g, h, i, j)
  else if constexpr (requires { S{{}, {}, {}, {}, {}, {}, {}, {}, {}}; }) RIFFLE_TIE(a, b, c, d, e, f, g, h, i)
  else if constexpr (requires { S{{}, {}, {}, {}, {}, {}, {}, {}}; }) RIFFLE_TIE(a, b, c, d, e, f, g, h)
  else if constexpr (requires { S{{}, {}, {}, {}, {}, {}, {}}; }) RIFFLE_TIE(a, b, c, d, e, f, g)
  else if constexpr (requires { S{{}, {}, {}, {}, {}, {}}; }) RIFFLE_TIE(a, b, c, d, e, f)
  else if constexpr (requires { S{{}, {}, {}, {}, {}}; }) RIFFLE_TIE(a, b, c, d, e)
  else if constexpr (requires { S{{}, {}, {}, {}}; }) RIFFLE_TIE(a, b, c, d)
  else if constexpr (requires { S{{}, {}, {}}; }) RIFFLE_TIE(a, b, c)
  else if constexpr (requires { S{{}, {}}; }) RIFFLE_TIE(a, b)
  else if constexpr (requires { S{{}}; }) RIFFLE_TIE(a)
  else { return std::tuple<>(); }
  // clang-format on
#undef RIFFLE_TIE
}

template <class S, class Visit>
void ForEachMember(S& state, const Visit& visit) {
  // Only those of a state that may change are ever written to.
  std::apply([&](auto&... all) { (visit(all), ...); },
             MembersOf(const_cast<std::remove_const_t<S>&>(state)));
}

/// Whether its own bytes are all there is to it.
template <class T>
constexpr bool IsFlat() {
  static_assert(!std::is_pointer_v<T> && !std::ranges::borrowed_range<T>,
                "a state outlives its rows and moves between ranks, so it can hold no pointer, "
                "string_view or span");
  if constexpr (!std::is_trivially_copyable_v<T>) {
    return false;
  } else if constexpr (kIsOptional<T>) {
    return IsFlat<typename T::value_type>();
  } else if constexpr (std::ranges::range<T>) {
    return IsFlat<std::remove_reference_t<std::ranges::range_reference_t<T>>>();
  } else if constexpr (HasMembers<T>) {
    return []<class... Members>(std::tuple<Members&...>* /*members*/) {
      return (IsFlat<std::remove_const_t<Members>>() && ...);
    }(static_cast<decltype(MembersOf(std::declval<T&>()))*>(nullptr));
  } else {
    return true;
  }
}

template <class T>
concept FlatArray = std::ranges::contiguous_range<T> && IsFlat<std::ranges::range_value_t<T>>() &&
                    requires(T values) { values.resize(0); };

template <class T>
void SaveState(const T& state, ByteSink& out) {
  if constexpr (IsFlat<T>()) {
    out.Append(&state, sizeof(T));
  } else if constexpr (kIsOptional<T>) {
    out.Put(state.has_value());
    if (state) SaveState(*state, out);
  } else if constexpr (FlatArray<T>) {
    out.Put<size_t>(state.size());
    out.Append(state.data(), state.size() * sizeof(*state.data()));
  } else if constexpr (std::ranges::range<T>) {
    out.Put<size_t>(std::ranges::size(state));
    for (const auto& element : state) SaveState(element, out);
  } else {
    static_assert(HasMembers<T>,
                  "give this part of the state `auto fields() { return std::tie(a, b); }`");
    ForEachMember(state, [&](const auto& member) { SaveState(member, out); });
  }
}

template <class T>
struct Assignable {
  using Type = T;
};
template <class Key, class Value>
struct Assignable<std::pair<const Key, Value>> {
  using Type = std::pair<Key, Value>;
};

/// Overwrites `state` with what SaveState wrote, and moves `in` past that.
template <class T>
void LoadState(T& state, const char*& in) {
  const auto take = [&](void* place, size_t bytes) {
    if (bytes > 0) std::memcpy(place, std::exchange(in, in + bytes), bytes);
  };
  if constexpr (IsFlat<T>()) {
    take(&state, sizeof(T));
  } else if constexpr (kIsOptional<T>) {
    state.reset();
    if (*in++ != 0) LoadState(state.emplace(), in);
  } else if constexpr (std::ranges::range<T>) {
    size_t size = 0;
    take(&size, sizeof(size));
    if constexpr (FlatArray<T>) {
      state.resize(size);
      take(state.data(), size * sizeof(*state.data()));
    } else if constexpr (requires { state.clear(); }) {
      for (state.clear(); size > 0; --size) {
        typename Assignable<std::ranges::range_value_t<T>>::Type element{};
        LoadState(element, in);
        state.insert(state.end(), std::move(element));
      }
    } else {
      for (auto& element : state) LoadState(element, in);
    }
  } else {
    ForEachMember(state, [&](auto& member) { LoadState(member, in); });
  }
}

/// About how much memory it owns outside itself.
template <class T>
size_t HeapBytes(const T& state) {
  constexpr size_t kBytesPerAllocation = 16;
  constexpr size_t kLinkBytes = 32;
  size_t bytes = 0;
  if constexpr (IsFlat<T>()) {
    return 0;
  } else if constexpr (kIsOptional<T>) {
    if (state) bytes = HeapBytes(*state);
  } else if constexpr (std::ranges::range<T>) {
    using Element = std::ranges::range_value_t<T>;
    if constexpr (requires { state.capacity(); }) {
      bytes = state.capacity() * sizeof(Element) + kBytesPerAllocation;
    } else {
      bytes = std::ranges::size(state) * (sizeof(Element) + kLinkBytes + kBytesPerAllocation);
    }
    if constexpr (!IsFlat<Element>()) {
      for (const auto& element : state) bytes += HeapBytes(element);
    }
  } else {
    ForEachMember(state, [&](const auto& member) { bytes += HeapBytes(member); });
  }
  return bytes;
}

}  // namespace riffle::detail::saved_state
