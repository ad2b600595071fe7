#pragma once

#include <tuple>
#include <utility>

#include <boost/pfr/core.hpp>
#include <boost/pfr/core_name.hpp>

#include "riffle/row.h"

// Lets plain structs and tuples be rows, or STRUCTs within them, and enums be their numbers.

namespace riffle::detail {

template <class T>
  requires std::is_enum_v<T>
struct ColumnTraits<T>
    : FixedTraits<T, std::underlying_type_t<T>, IdOfNumber<std::underlying_type_t<T>>()> {
  static T From(std::underlying_type_t<T> held) { return static_cast<T>(held); }
  static std::underlying_type_t<T> To(T value) {
    return static_cast<std::underlying_type_t<T>>(value);
  }
};

template <class T>
concept Tuple = requires { std::tuple_size<T>::value; } && !requires { typename T::value_type; };

template <class T>
concept PlainStruct =
    std::is_class_v<T> && std::is_aggregate_v<T> && !requires { std::tuple_size<T>::value; };

template <class T, size_t kPlace>
struct Member {
  using Type = std::remove_cv_t<boost::pfr::tuple_element_t<kPlace, T>>;
  static constexpr std::string_view kName = boost::pfr::get_name<kPlace, T>();
  static const Type& Of(const T& whole) { return boost::pfr::get<kPlace>(whole); }
};

template <Tuple T, size_t kPlace>
struct Member<T, kPlace> {
  using Type = std::tuple_element_t<kPlace, T>;
  static constexpr size_t kNumber = kPlace + 1;
  static constexpr std::array<char, 3> kLetters = {
      '_', '0' + (kNumber < 10 ? kNumber : kNumber / 10), '0' + kNumber % 10};
  static constexpr std::string_view kName{kLetters.data(), kNumber < 10 ? 2 : 3};
  static const Type& Of(const T& whole) { return std::get<kPlace>(whole); }
};

template <class T, class Places>
struct StructTraits;

template <class T, size_t... kPlace>
struct StructTraits<T, std::index_sequence<kPlace...>> {
  template <size_t kOne>
  using TraitsOf = ColumnTraits<typename Member<T, kOne>::Type>;
  using Members = std::tuple<Member<T, kPlace>...>;

  static constexpr std::array<TypeInfo, sizeof...(kPlace)> kMembers = {[] {
    TypeInfo type = TraitsOf<kPlace>::kType;
    type.name = Member<T, kPlace>::kName;
    return type;
  }()...};
  static constexpr TypeInfo kType{TypeId::kStruct, kMembers.data(), kMembers.size()};
  static constexpr bool kOwns = (OwnsItsValue<typename Member<T, kPlace>::Type>() && ...);

  static T Read(const ColumnView& column, size_t row) {
    return T{ReadNamed<typename Member<T, kPlace>::Type>(column.children[kPlace], row,
                                                         Member<T, kPlace>::kName)...};
  }
  static void Append(const ColumnSink& sink, const T& value) {
    (TraitsOf<kPlace>::Append(sink.children[kPlace], Member<T, kPlace>::Of(value)), ...);
  }
  static void Skip(const ColumnSink& sink) { (TraitsOf<kPlace>::Skip(sink.children[kPlace]), ...); }
};

template <PlainStruct T>
struct ColumnTraits<T> : StructTraits<T, std::make_index_sequence<boost::pfr::tuple_size_v<T>>> {};

template <Tuple T>
struct ColumnTraits<T> : StructTraits<T, std::make_index_sequence<std::tuple_size_v<T>>> {};

}  // namespace riffle::detail
