#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

// How C++ values are read from columns and written to them. It needs no symbol of riffle's, so that
// plugins can use it; a change to the layouts needs a new kPluginApiVersion.
//
//   bool, integers, float, double          BOOLEAN, TINYINT to BIGINT or unsigned, FLOAT, DOUBLE
//   string, string_view                    STRING
//   vector<byte>, span<const byte>         BINARY
//   sys_days, year_month_day               DATE
//   sys_time, local_time                   TIMESTAMP, TIMESTAMP_NTZ, in microseconds
//   duration                               INTERVAL DAY TO SECOND, in microseconds
//   vector<T>, array<T, N>, span<const T>  ARRAY
//   optional<T>                            T or NULL

namespace riffle::detail {

// clang-format off
enum class TypeId {
  kBool, kInt8, kInt16, kInt32, kInt64, kUInt8, kUInt16, kUInt32, kUInt64, kFloat, kDouble,
  kDate, kTimestamp, kTimestampNtz, kDuration, kString, kBinary, kArray, kStruct,
};
// clang-format on

struct TypeInfo {
  TypeId id;
  const TypeInfo* children = nullptr;  ///< An array's element, or a struct's members.
  size_t size = 0;                     ///< A struct's members, or an array's fixed length.
  bool is_optional = false;
  std::string_view name = {};  ///< Of a member.
};

/// Where the elements of one array are.
struct Run {
  uint32_t begin;
  uint32_t end;
};

struct ColumnView {
  template <class T>
  const T* as() const {
    return static_cast<const T*>(values);
  }
  bool IsNull(size_t row) const { return valid != nullptr && valid[row] == 0; }

  const void* values;    ///< For each row a number, a string_view or a Run; none for structs.
  const uint8_t* valid;  ///< For each row, 0 if it is NULL. May be null if none is.
  const ColumnView* children;
};

/// Growing memory that riffle owns.
class ByteSink {
 public:
  /// Adds `bytes` more, for the caller to fill.
  char* Extend(size_t bytes) {
    if (bytes > static_cast<size_t>(end_ - next_)) Grow(bytes);
    char* const place = next_;
    next_ += bytes;
    return place;
  }

  void Append(const void* data, size_t bytes) {
    if (bytes > 0) std::memcpy(Extend(bytes), data, bytes);
  }

  template <class T>
  void Put(T value) {
    Append(&value, sizeof(T));
  }

  size_t size() const { return next_ - begin_; }

 protected:
  ~ByteSink() = default;
  virtual void Grow(size_t bytes) = 0;

  char* begin_ = nullptr;
  char* next_ = nullptr;
  char* end_ = nullptr;
};

struct ColumnSink {
  ByteSink& values;  ///< For each row a number, or the size_t length of its text or array.
  ByteSink& valid;   ///< A byte for each row if the type is optional.
  ByteSink& text;
  const ColumnSink* children;
};

/// A specialisation has:
///   kType
///   Read(column, row)     which is not NULL, unless T is optional
///   Append(sink, value)
///   Skip(sink)            fills the place of a NULL
template <class T>
struct ColumnTraits;

template <class T>
concept ColumnValue = requires { ColumnTraits<T>::kType; };

/// For a type that is held as the number Held, which ColumnTraits<T> converts with From and To.
template <class T, class Number, TypeId kId>
struct FixedTraits {
  using Held = Number;
  static constexpr TypeInfo kType{kId};

  static T Read(const ColumnView& column, size_t row) {
    return ColumnTraits<T>::From(column.as<Held>()[row]);
  }
  static void Append(const ColumnSink& sink, const T& value) {
    sink.values.Put<Held>(ColumnTraits<T>::To(value));
  }
  static void Skip(const ColumnSink& sink) { sink.values.Put(Held{}); }
};

template <class T>
concept PlainNumber =
    std::is_arithmetic_v<T> && !std::is_same_v<T, char> && sizeof(T) <= sizeof(int64_t);

template <PlainNumber T>
constexpr TypeId IdOfNumber() {
  using enum TypeId;
  if (std::is_same_v<T, bool>) return kBool;
  if (std::is_floating_point_v<T>) return sizeof(T) == sizeof(float) ? kFloat : kDouble;
  constexpr bool kIsSigned = std::is_signed_v<T>;
  if (sizeof(T) == 1) return kIsSigned ? kInt8 : kUInt8;
  if (sizeof(T) == 2) return kIsSigned ? kInt16 : kUInt16;
  if (sizeof(T) == 4) return kIsSigned ? kInt32 : kUInt32;
  return kIsSigned ? kInt64 : kUInt64;
}

template <PlainNumber T>
struct ColumnTraits<T> : FixedTraits<T, T, IdOfNumber<T>()> {
  static T From(T held) { return held; }
  static T To(T value) { return value; }
};

template <class T>
  requires std::is_same_v<T, std::chrono::sys_days> ||
           std::is_same_v<T, std::chrono::year_month_day>
struct ColumnTraits<T> : FixedTraits<T, int32_t, TypeId::kDate> {
  static T From(int32_t days) { return std::chrono::sys_days(std::chrono::days(days)); }
  static int32_t To(std::chrono::sys_days day) {
    return static_cast<int32_t>(day.time_since_epoch().count());
  }
};

template <class Count, class Period>
struct ColumnTraits<std::chrono::duration<Count, Period>>
    : FixedTraits<std::chrono::duration<Count, Period>, int64_t, TypeId::kDuration> {
  using Duration = std::chrono::duration<Count, Period>;

  static Duration From(int64_t micros) {
    return Converted<Duration>(std::chrono::microseconds(micros));
  }
  static int64_t To(Duration value) { return Converted<std::chrono::microseconds>(value).count(); }

 private:
  template <class Target, class Source>
  static Target Converted(Source value) {
    if constexpr (std::is_floating_point_v<typename Target::rep> ||
                  std::is_same_v<Target, Source>) {
      return value;
    } else {
      using Seconds = std::chrono::duration<double>;
      if (!(std::chrono::abs(Seconds(value)).count() < Seconds(Target::max()).count())) {
        throw std::out_of_range("a time is out of the range of its C++ or SQL type");
      }
      if constexpr (std::is_floating_point_v<typename Source::rep>) {
        return std::chrono::round<Target>(value);
      } else {
        return std::chrono::floor<Target>(value);
      }
    }
  }
};

template <class Point, TypeId kId>
struct TimePointTraits : FixedTraits<Point, int64_t, kId> {
  using Since = ColumnTraits<typename Point::duration>;
  static Point From(int64_t micros) { return Point(Since::From(micros)); }
  static int64_t To(Point point) { return Since::To(point.time_since_epoch()); }
};

template <class Duration>
  requires(!std::is_same_v<Duration, std::chrono::days>)
struct ColumnTraits<std::chrono::sys_time<Duration>>
    : TimePointTraits<std::chrono::sys_time<Duration>, TypeId::kTimestamp> {};

template <class Duration>
struct ColumnTraits<std::chrono::local_time<Duration>>
    : TimePointTraits<std::chrono::local_time<Duration>, TypeId::kTimestampNtz> {};

template <class T, TypeId kId>
struct TextTraits {
  static constexpr TypeInfo kType{kId};

  static T Read(const ColumnView& column, size_t row) {
    const std::string_view text = column.as<std::string_view>()[row];
    const auto* const first = reinterpret_cast<const T::value_type*>(text.data());
    return T(first, first + text.size());
  }
  static void Append(const ColumnSink& sink, const T& value) {
    sink.values.Put<size_t>(value.size());
    sink.text.Append(value.data(), value.size());
  }
  static void Skip(const ColumnSink& sink) { sink.values.Put<size_t>(0); }
};

template <>
struct ColumnTraits<std::string> : TextTraits<std::string, TypeId::kString> {};
template <>
struct ColumnTraits<std::string_view> : TextTraits<std::string_view, TypeId::kString> {};
template <>
struct ColumnTraits<std::vector<std::byte>> : TextTraits<std::vector<std::byte>, TypeId::kBinary> {
};
template <>
struct ColumnTraits<std::span<const std::byte>>
    : TextTraits<std::span<const std::byte>, TypeId::kBinary> {};

template <ColumnValue T>
struct ColumnTraits<std::optional<T>> {
  static constexpr TypeInfo kType = [] {
    TypeInfo type = ColumnTraits<T>::kType;
    type.is_optional = true;
    return type;
  }();

  static std::optional<T> Read(const ColumnView& column, size_t row) {
    if (column.IsNull(row)) return std::nullopt;
    return ColumnTraits<T>::Read(column, row);
  }
  static void Append(const ColumnSink& sink, const std::optional<T>& value) {
    if (!value) return Skip(sink);
    sink.valid.Put<uint8_t>(1);
    ColumnTraits<T>::Append(sink, *value);
  }
  static void Skip(const ColumnSink& sink) {
    sink.valid.Put<uint8_t>(0);
    ColumnTraits<T>::Skip(sink);
  }
};

/// Can only be written. A null pointer is NULL.
template <>
struct ColumnTraits<const char*> : ColumnTraits<std::optional<std::string_view>> {
  static void Read(const ColumnView& column, size_t row) = delete;
  static void Append(const ColumnSink& sink, const char* value) {
    if (value == nullptr) return Skip(sink);
    ColumnTraits<std::optional<std::string_view>>::Append(sink, value);
  }
};

template <class Element, size_t kLength = 0>
struct ArrayTraits {
  using Elements = ColumnTraits<Element>;
  static constexpr TypeInfo kType{TypeId::kArray, &Elements::kType, kLength};

  static Run RunAt(const ColumnView& column, size_t row) {
    const Run run = column.as<Run>()[row];
    const uint8_t* const valid = column.children->valid;
    if (!Elements::kType.is_optional && valid != nullptr &&
        std::memchr(valid + run.begin, 0, run.end - run.begin) != nullptr) {
      throw std::invalid_argument("an array holds a NULL, but its elements are no std::optional");
    }
    return run;
  }
  static void Append(const ColumnSink& sink, const auto& values) {
    sink.values.Put<size_t>(values.size());
    for (const auto& value : values) Elements::Append(*sink.children, value);
  }
  static void Skip(const ColumnSink& sink) { sink.values.Put<size_t>(0); }
};

template <ColumnValue T>
struct ColumnTraits<std::vector<T>> : ArrayTraits<T> {
  static std::vector<T> Read(const ColumnView& column, size_t row) {
    const Run run = ArrayTraits<T>::RunAt(column, row);
    std::vector<T> values;
    values.reserve(run.end - run.begin);
    for (uint32_t i = run.begin; i < run.end; ++i) {
      values.push_back(ColumnTraits<T>::Read(*column.children, i));
    }
    return values;
  }
};

template <ColumnValue T, size_t kLength>
struct ColumnTraits<std::array<T, kLength>> : ArrayTraits<T, kLength> {
  static std::array<T, kLength> Read(const ColumnView& column, size_t row) {
    const Run run = ArrayTraits<T>::RunAt(column, row);
    if (run.end - run.begin != kLength) {
      throw std::invalid_argument("an array has " + std::to_string(run.end - run.begin) +
                                  " elements, not " + std::to_string(kLength));
    }
    std::array<T, kLength> values{};
    for (size_t i = 0; i < kLength; ++i) {
      values[i] = ColumnTraits<T>::Read(*column.children, run.begin + i);
    }
    return values;
  }
};

/// Lies in a column just as it does in a C++ array.
template <class T>
concept HeldAsItIs = PlainNumber<T> || std::is_same_v<T, std::string_view>;

template <HeldAsItIs T>
struct ColumnTraits<std::span<const T>> : ArrayTraits<T> {
  static std::span<const T> Read(const ColumnView& column, size_t row) {
    const Run run = ArrayTraits<T>::RunAt(column, row);
    return {column.children->as<T>() + run.begin, run.end - run.begin};
  }
};

}  // namespace riffle::detail
