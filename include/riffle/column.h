#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "riffle/column_traits.h"
#include "riffle/export.h"

// Nothing here is collective.

namespace riffle::api {

struct ColumnNode;
struct ColumnOrValue;
class WindowSpec;

template <class T>
concept Text = std::convertible_to<const T&, std::string_view> && !std::is_null_pointer_v<T>;

/// One name or path, or a list of them.
struct Strings : std::vector<std::string> {
  Strings() = default;
  Strings(std::vector<std::string> all) : vector(std::move(all)) {}
  Strings(std::initializer_list<std::string> all) : vector(all) {}
  template <std::convertible_to<std::string> One>
  Strings(const One& one) : vector(1, one) {}
};

/// An immutable expression, which means what it would in SQL. Its names and types are checked by
/// the DataFrame call that it is given to. functions.h has the ways to make one.
class RIFFLE_API Column {
 public:
  /// A name as `col` takes it.
  static Column Named(std::string_view name);
  static Column Parse(const std::string& sql);
  static Column Call(const std::string& function, const std::vector<Column>& args,
                     bool is_distinct = false);

  template <class T>
  static Column Of(const T& value) {
    if constexpr (std::derived_from<T, Column>) {
      return value;
    } else if constexpr (std::is_null_pointer_v<T> || std::is_same_v<T, std::nullopt_t>) {
      return Parse("NULL");
    } else if constexpr (Text<T>) {
      return Literal<std::string_view>(value);
    } else if constexpr (std::unsigned_integral<T> && !std::is_same_v<T, bool>) {
      return Parse(std::to_string(value));  // A size_t should not bring a type that Spark lacks.
    } else {
      return Literal(value);
    }
  }

  /// A function that gives several columns, such as posexplode, takes a name for each.
  Column alias(const Strings& names) const;
  Column as(const Strings& names) const { return alias(names); }

  /// `type` is written as in SQL, such as "decimal(9,2)".
  Column cast(const std::string& type) const;
  Column try_cast(const std::string& type) const;

  // Orders, for sort and for a window's orderBy.
  Column asc() const { return asc_nulls_first(); }
  Column desc() const { return desc_nulls_last(); }
  Column asc_nulls_first() const { return Ordered(false, true); }
  Column asc_nulls_last() const { return Ordered(false, false); }
  Column desc_nulls_first() const { return Ordered(true, true); }
  Column desc_nulls_last() const { return Ordered(true, false); }

  Column isNull() const { return Apply("isnull", {}); }
  Column isNotNull() const { return Apply("isnotnull", {}); }
  Column isNaN() const { return Call("isnan", {*this}); }
  Column eqNullSafe(const ColumnOrValue& other) const;
  Column between(const ColumnOrValue& low, const ColumnOrValue& high) const;

  template <class... Values>
  Column isin(const Values&... values) const {
    return In({Of(values)...});
  }
  template <class T>
  Column isin(const std::vector<T>& values) const {
    std::vector<Column> candidates;
    for (const T& value : values) candidates.push_back(Of(value));
    return In(candidates);
  }

  Column like(const ColumnOrValue& pattern) const;
  Column ilike(const ColumnOrValue& pattern) const;
  Column rlike(const ColumnOrValue& regex) const;
  Column contains(const ColumnOrValue& part) const;
  Column startswith(const ColumnOrValue& part) const;
  Column endswith(const ColumnOrValue& part) const;
  Column substr(const ColumnOrValue& position, const ColumnOrValue& length) const;

  Column bitwiseAND(const ColumnOrValue& other) const;
  Column bitwiseOR(const ColumnOrValue& other) const;
  Column bitwiseXOR(const ColumnOrValue& other) const;

  /// An array's item, counted from 0, or a map's value.
  Column getItem(const ColumnOrValue& key) const;
  Column operator[](const ColumnOrValue& key) const { return getItem(key); }
  Column getField(const std::string& name) const { return Apply(".", {Of(name)}); }

  /// These continue what functions::when began.
  Column when(const Column& condition, const ColumnOrValue& value) const;
  Column otherwise(const ColumnOrValue& value) const;

  /// Of an aggregate or a window function.
  Column over(const WindowSpec& window) const;

  friend Column operator-(const Column& value) { return value.Apply("negative", {}); }
  friend Column operator!(const Column& value) { return value.Apply("not", {}); }
  friend Column operator&&(const Column& a, const Column& b) { return a.Apply("and", {b}); }
  friend Column operator||(const Column& a, const Column& b) { return a.Apply("or", {b}); }

  // As in PySpark, these are logical too.
  friend Column operator~(const Column& value) { return !value; }
  friend Column operator&(const Column& a, const Column& b) { return a && b; }
  friend Column operator|(const Column& a, const Column& b) { return a || b; }

  /// SQL's operator, with this as its first operand.
  Column Apply(const std::string& symbol, const std::vector<Column>& others) const;

  explicit Column(std::shared_ptr<const ColumnNode> node) : node_(std::move(node)) {}
  const ColumnNode& node() const { return *node_; }

 private:
  template <detail::ColumnValue T>
  static Column Literal(const T& value) {
    using Traits = detail::ColumnTraits<T>;
    return Literal(Traits::kType, [&](const auto& sink) { Traits::Append(sink, value); });
  }
  static Column Literal(const detail::TypeInfo& type,
                        const std::function<void(const detail::ColumnSink&)>& append);
  Column Ordered(bool descending, bool nulls_first) const;
  Column In(const std::vector<Column>& candidates) const;

  std::shared_ptr<const ColumnNode> node_;
};

template <class T>
concept Constant =
    std::is_arithmetic_v<T> || std::is_enum_v<T> || Text<T> || std::is_null_pointer_v<T> ||
    std::is_same_v<T, std::nullopt_t> || std::is_same_v<T, std::chrono::year_month_day> ||
    requires { typename T::period; };

/// An argument where a string is a value.
struct ColumnOrValue : Column {
  ColumnOrValue(const Column& column) : Column(column) {}
  template <Constant T>
  ColumnOrValue(const T& value) : Column(Of(value)) {}
};

/// An argument where a string is a column's name.
struct ColumnOrName : Column {
  ColumnOrName(const Column& column) : Column(column) {}
  template <Text T>
  ColumnOrName(const T& name) : Column(Named(name)) {}
};

template <class T>
concept ColumnSource = std::convertible_to<const T&, ColumnOrName> ||
                       std::convertible_to<const typename T::value_type&, ColumnOrName>;

/// A list made of columns, names, and containers of either.
struct Columns : std::vector<Column> {
  template <ColumnSource... Sources>
  Columns(const Sources&... sources) {
    (Add(sources), ...);
  }

 private:
  template <class Source>
  void Add(const Source& source) {
    if constexpr (std::convertible_to<const Source&, ColumnOrName>) {
      push_back(ColumnOrName(source));
    } else {
      for (const auto& item : source) Add(item);
    }
  }
};

// clang-format off
inline Column operator+(const ColumnOrValue& a, const ColumnOrValue& b) { return a.Apply("+", {b}); }
inline Column operator-(const ColumnOrValue& a, const ColumnOrValue& b) { return a.Apply("-", {b}); }
inline Column operator*(const ColumnOrValue& a, const ColumnOrValue& b) { return a.Apply("*", {b}); }
inline Column operator/(const ColumnOrValue& a, const ColumnOrValue& b) { return a.Apply("/", {b}); }
inline Column operator%(const ColumnOrValue& a, const ColumnOrValue& b) { return a.Apply("%", {b}); }
inline Column operator<(const ColumnOrValue& a, const ColumnOrValue& b) { return a.Apply("<", {b}); }
inline Column operator>(const ColumnOrValue& a, const ColumnOrValue& b) { return a.Apply(">", {b}); }
inline Column operator<=(const ColumnOrValue& a, const ColumnOrValue& b) { return a.Apply("<=", {b}); }
inline Column operator>=(const ColumnOrValue& a, const ColumnOrValue& b) { return a.Apply(">=", {b}); }
inline Column operator==(const ColumnOrValue& a, const ColumnOrValue& b) { return a.Apply("=", {b}); }
inline Column operator!=(const ColumnOrValue& a, const ColumnOrValue& b) { return !a.Apply("=", {b}); }
// clang-format on

/// The rows that Column::over sees.
class WindowSpec {
 public:
  struct Frame {
    bool by_rows;
    int64_t start;
    int64_t end;
  };

  template <ColumnSource... Keys>
  WindowSpec partitionBy(const Keys&... keys) const {
    return {Columns(keys...), order, frame};
  }
  template <ColumnSource... Keys>
  WindowSpec orderBy(const Keys&... keys) const {
    return {partition, Columns(keys...), frame};
  }

  /// Both ends count from the current row, and are included.
  WindowSpec rowsBetween(int64_t start, int64_t end) const {
    return {partition, order, Frame{true, start, end}};
  }
  WindowSpec rangeBetween(int64_t start, int64_t end) const {
    return {partition, order, Frame{false, start, end}};
  }

  std::vector<Column> partition{};
  std::vector<Column> order{};
  std::optional<Frame> frame{};
};

struct Window {
  static constexpr int64_t unboundedPreceding = INT64_MIN;
  static constexpr int64_t currentRow = 0;
  static constexpr int64_t unboundedFollowing = INT64_MAX;

  template <ColumnSource... Keys>
  static WindowSpec partitionBy(const Keys&... keys) {
    return WindowSpec().partitionBy(keys...);
  }
  template <ColumnSource... Keys>
  static WindowSpec orderBy(const Keys&... keys) {
    return WindowSpec().orderBy(keys...);
  }
};

}  // namespace riffle::api
