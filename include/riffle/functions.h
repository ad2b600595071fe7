#pragma once

#include <string>
#include <string_view>

#include "riffle/column.h"

// PySpark's functions, which are SQL's: see docs/functions.md. call_function and expr reach those
// that are not listed here. Nothing here is collective.

namespace riffle::functions {

/// "name", "table.name", "struct.member", "*" or "table.*". Backticks protect a name's dots.
inline api::Column col(std::string_view name) { return api::Column::Named(name); }

/// A constant of any type that a typed row can have; nullptr is NULL.
template <class T>
api::Column lit(const T& value) {
  return api::Column::Of(value);
}

/// An expression in SQL, with or without an alias.
inline api::Column expr(const std::string& sql) { return api::Column::Parse(sql); }

/// Any function that SQL can call. Strings name columns, and other values are constants.
template <class... Args>
api::Column call_function(const std::string& name, const Args&... args) {
  api::Columns all;
  [[maybe_unused]] const auto add = [&]<class Arg>(const Arg& arg) {
    if constexpr (api::ColumnSource<Arg>) {
      for (const api::Column& column : api::Columns(arg)) all.push_back(column);
    } else {
      all.push_back(lit(arg));
    }
  };
  (add(args), ...);
  return api::Column::Call(name, all);
}

inline api::Column when(const api::Column& condition, const api::ColumnOrValue& value) {
  return condition.Apply("case", {value});
}

inline api::Column asc(const api::ColumnOrName& key) { return key.asc(); }
inline api::Column desc(const api::ColumnOrName& key) { return key.desc(); }

template <api::ColumnSource... Members>
api::Column struct_(const Members&... members) {
  return call_function("struct", members...);
}

template <api::ColumnSource... Values>
api::Column countDistinct(const Values&... values) {
  return api::Column::Call("count", api::Columns(values...), /*is_distinct=*/true);
}

inline api::Column sum_distinct(const api::ColumnOrName& value) {
  return api::Column::Call("sum", {value}, /*is_distinct=*/true);
}

template <class... Values>
api::Column concat_ws(const std::string& separator, const Values&... values) {
  return call_function("concat_ws", lit(separator), values...);
}

template <class... Values>
api::Column format_string(const std::string& format, const Values&... values) {
  return call_function("format_string", lit(format), values...);
}

inline api::Column date_trunc(const std::string& unit, const api::ColumnOrName& time) {
  return call_function("date_trunc", lit(unit), time);
}

inline api::Column ntile(int count) { return call_function("ntile", count); }

/// Being a template, it leaves a plain rand() to the C library.
template <std::integral... Seed>
api::Column rand(Seed... seed) {
  return call_function("rand", seed...);
}

// The first argument is a column or its name, so none of these competes with <cmath>.

// Every string names a column.
#define RIFFLE_COLUMNS(name)                                            \
  template <class... Args>                                              \
  api::Column name(const api::Columns& column, const Args&... others) { \
    return call_function(#name, column, others...);                     \
  }

// Strings after the first argument are values.
#define RIFFLE_VALUES(name)                                                  \
  template <class... Args>                                                   \
  api::Column name(const api::ColumnOrName& column, const Args&... values) { \
    return call_function(#name, column, lit(values)...);                     \
  }

#define RIFFLE_BARE(name) \
  inline api::Column name() { return call_function(#name); }

// clang-format off
RIFFLE_COLUMNS(abs) RIFFLE_COLUMNS(acos) RIFFLE_COLUMNS(asin) RIFFLE_COLUMNS(atan)
RIFFLE_COLUMNS(atan2) RIFFLE_COLUMNS(cbrt) RIFFLE_COLUMNS(cos) RIFFLE_COLUMNS(cosh)
RIFFLE_COLUMNS(degrees) RIFFLE_COLUMNS(exp) RIFFLE_COLUMNS(expm1) RIFFLE_COLUMNS(hypot)
RIFFLE_COLUMNS(log10) RIFFLE_COLUMNS(log1p) RIFFLE_COLUMNS(log2) RIFFLE_COLUMNS(log)
RIFFLE_COLUMNS(pow) RIFFLE_COLUMNS(pmod) RIFFLE_COLUMNS(radians) RIFFLE_COLUMNS(rint)
RIFFLE_COLUMNS(signum) RIFFLE_COLUMNS(sin) RIFFLE_COLUMNS(sinh) RIFFLE_COLUMNS(sqrt)
RIFFLE_COLUMNS(tan) RIFFLE_COLUMNS(tanh)
RIFFLE_COLUMNS(coalesce) RIFFLE_COLUMNS(greatest) RIFFLE_COLUMNS(least) RIFFLE_COLUMNS(isnan)
RIFFLE_COLUMNS(isnull) RIFFLE_COLUMNS(nanvl) RIFFLE_COLUMNS(nullif) RIFFLE_COLUMNS(nvl)
RIFFLE_COLUMNS(ascii) RIFFLE_COLUMNS(base64) RIFFLE_COLUMNS(unbase64) RIFFLE_COLUMNS(concat)
RIFFLE_COLUMNS(crc32) RIFFLE_COLUMNS(hash) RIFFLE_COLUMNS(hex) RIFFLE_COLUMNS(unhex)
RIFFLE_COLUMNS(initcap) RIFFLE_COLUMNS(length) RIFFLE_COLUMNS(levenshtein) RIFFLE_COLUMNS(lower)
RIFFLE_COLUMNS(md5) RIFFLE_COLUMNS(reverse) RIFFLE_COLUMNS(sha1) RIFFLE_COLUMNS(upper)
RIFFLE_COLUMNS(xxhash64) RIFFLE_COLUMNS(trim) RIFFLE_COLUMNS(ltrim) RIFFLE_COLUMNS(rtrim)
RIFFLE_COLUMNS(add_months) RIFFLE_COLUMNS(date_add) RIFFLE_COLUMNS(date_sub)
RIFFLE_COLUMNS(datediff) RIFFLE_COLUMNS(dayofmonth) RIFFLE_COLUMNS(dayofweek)
RIFFLE_COLUMNS(dayofyear) RIFFLE_COLUMNS(hour) RIFFLE_COLUMNS(last_day) RIFFLE_COLUMNS(make_date)
RIFFLE_COLUMNS(minute) RIFFLE_COLUMNS(month) RIFFLE_COLUMNS(months_between) RIFFLE_COLUMNS(quarter)
RIFFLE_COLUMNS(second) RIFFLE_COLUMNS(timestamp_seconds) RIFFLE_COLUMNS(weekofyear)
RIFFLE_COLUMNS(year)
RIFFLE_COLUMNS(array) RIFFLE_COLUMNS(array_distinct) RIFFLE_COLUMNS(array_except)
RIFFLE_COLUMNS(array_intersect) RIFFLE_COLUMNS(array_max) RIFFLE_COLUMNS(array_min)
RIFFLE_COLUMNS(array_union) RIFFLE_COLUMNS(arrays_zip) RIFFLE_COLUMNS(flatten)
RIFFLE_COLUMNS(map_keys) RIFFLE_COLUMNS(map_values) RIFFLE_COLUMNS(sequence) RIFFLE_COLUMNS(size)
RIFFLE_COLUMNS(slice) RIFFLE_COLUMNS(explode) RIFFLE_COLUMNS(explode_outer)
RIFFLE_COLUMNS(posexplode) RIFFLE_COLUMNS(posexplode_outer)
RIFFLE_COLUMNS(any_value) RIFFLE_COLUMNS(avg) RIFFLE_COLUMNS(bool_and) RIFFLE_COLUMNS(bool_or)
RIFFLE_COLUMNS(collect_list) RIFFLE_COLUMNS(collect_set) RIFFLE_COLUMNS(corr) RIFFLE_COLUMNS(count)
RIFFLE_COLUMNS(count_if) RIFFLE_COLUMNS(covar_pop) RIFFLE_COLUMNS(covar_samp)
RIFFLE_COLUMNS(grouping) RIFFLE_COLUMNS(kurtosis) RIFFLE_COLUMNS(max) RIFFLE_COLUMNS(max_by)
RIFFLE_COLUMNS(mean) RIFFLE_COLUMNS(median) RIFFLE_COLUMNS(min) RIFFLE_COLUMNS(min_by)
RIFFLE_COLUMNS(mode) RIFFLE_COLUMNS(skewness) RIFFLE_COLUMNS(stddev) RIFFLE_COLUMNS(stddev_pop)
RIFFLE_COLUMNS(stddev_samp) RIFFLE_COLUMNS(sum) RIFFLE_COLUMNS(var_pop) RIFFLE_COLUMNS(var_samp)
RIFFLE_COLUMNS(variance)

RIFFLE_VALUES(bround) RIFFLE_VALUES(ceil) RIFFLE_VALUES(floor) RIFFLE_VALUES(round)
RIFFLE_VALUES(shiftleft) RIFFLE_VALUES(shiftright) RIFFLE_VALUES(format_number) RIFFLE_VALUES(instr)
RIFFLE_VALUES(lpad) RIFFLE_VALUES(rpad) RIFFLE_VALUES(regexp_extract) RIFFLE_VALUES(regexp_replace)
RIFFLE_VALUES(repeat) RIFFLE_VALUES(sha2) RIFFLE_VALUES(split) RIFFLE_VALUES(substring)
RIFFLE_VALUES(substring_index) RIFFLE_VALUES(translate)
RIFFLE_VALUES(date_format) RIFFLE_VALUES(from_unixtime) RIFFLE_VALUES(from_utc_timestamp)
RIFFLE_VALUES(next_day) RIFFLE_VALUES(to_date) RIFFLE_VALUES(to_timestamp)
RIFFLE_VALUES(to_utc_timestamp) RIFFLE_VALUES(trunc) RIFFLE_VALUES(unix_timestamp)
RIFFLE_VALUES(window)
RIFFLE_VALUES(array_contains) RIFFLE_VALUES(array_join) RIFFLE_VALUES(array_position)
RIFFLE_VALUES(array_remove) RIFFLE_VALUES(element_at) RIFFLE_VALUES(sort_array)
RIFFLE_VALUES(from_json) RIFFLE_VALUES(get_json_object) RIFFLE_VALUES(to_json)
RIFFLE_VALUES(approx_count_distinct) RIFFLE_VALUES(first) RIFFLE_VALUES(last)
RIFFLE_VALUES(percentile) RIFFLE_VALUES(percentile_approx) RIFFLE_VALUES(lag) RIFFLE_VALUES(lead)
RIFFLE_VALUES(nth_value)

RIFFLE_BARE(current_date) RIFFLE_BARE(current_timestamp) RIFFLE_BARE(input_file_name)
RIFFLE_BARE(grouping_id) RIFFLE_BARE(row_number) RIFFLE_BARE(rank) RIFFLE_BARE(dense_rank)
RIFFLE_BARE(percent_rank) RIFFLE_BARE(cume_dist)
// clang-format on

#undef RIFFLE_COLUMNS
#undef RIFFLE_VALUES
#undef RIFFLE_BARE

}  // namespace riffle::functions
