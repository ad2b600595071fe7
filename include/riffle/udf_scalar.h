#pragma once

#include <functional>
#include <tuple>
#include <utility>

#include "riffle/udf_interface.h"

// The loops around a user's scalar function. They are compiled with it, so that it inlines.

namespace riffle::detail {

template <class... Types>
struct TypeList {};

template <class Result, class... Parameters>
TypeList<Parameters...> ListParameters(const std::function<Result(Parameters...)>&);

/// Lambdas with `auto` parameters, and overloaded functions, have no one signature.
template <class Function>
using ParametersOf = decltype(ListParameters(std::function(std::declval<Function>())));

template <class Result, class... Values>
Signature SignatureOf() {
  static_assert((ColumnValue<Values> && ... && ColumnValue<Result>),
                "a user function takes and gives the types that riffle/column_traits.h lists");
  static constexpr std::array<TypeInfo, sizeof...(Values)> kTypes{ColumnTraits<Values>::kType...};
  return {kTypes, ColumnTraits<Result>::kType};
}

/// Reads the arguments of a row. It is a copy, so that no write can seem to change the views.
template <class... Values>
class ArgumentReader {
 public:
  explicit ArgumentReader(const Arguments& arguments) {
    for (size_t i = 0; i < columns_.size(); ++i) columns_[i] = arguments.columns[i];
  }

  template <class Function>
  decltype(auto) Call(const Function& function, size_t row) const {
    return Call(function, row, std::index_sequence_for<Values...>());
  }

 private:
  template <class Function, size_t... kIndex>
  decltype(auto) Call(const Function& function, [[maybe_unused]] size_t row,
                      std::index_sequence<kIndex...> /*indices*/) const {
    return function(ColumnTraits<Values>::Read(columns_[kIndex], row)...);
  }

  std::array<ColumnView, sizeof...(Values)> columns_{};
};

/// Fills room for `rows` results in order.
template <class Result>
class ResultWriter {
 public:
  ResultWriter(const ColumnSink& sink, size_t /*rows*/) : sink_(sink) {}
  void Set(size_t /*row*/, const Result& value) const { Traits::Append(sink_, value); }
  void Skip(size_t /*row*/) const { Traits::Skip(sink_); }

 private:
  using Traits = ColumnTraits<Result>;
  ColumnSink sink_;
};

template <class T>
concept FixedValue = requires { typename ColumnTraits<T>::Held; };

template <FixedValue Result>
class ResultWriter<Result> {
 public:
  ResultWriter(const ColumnSink& sink, size_t rows)
      : values_(reinterpret_cast<Held*>(sink.values.Extend(rows * sizeof(Held)))) {}
  void Set(size_t row, const Result& value) const { values_[row] = Traits::To(value); }
  void Skip(size_t row) const { values_[row] = Held{}; }

 private:
  using Traits = ColumnTraits<Result>;
  using Held = Traits::Held;
  Held* values_;
};

template <FixedValue Value>
class ResultWriter<std::optional<Value>> {
 public:
  ResultWriter(const ColumnSink& sink, size_t rows)
      : values_(sink, rows), valid_(sink.valid.Extend(rows)) {}
  void Set(size_t row, const std::optional<Value>& value) const {
    if (!value) return Skip(row);
    values_.Set(row, *value);
    valid_[row] = 1;
  }
  void Skip(size_t row) const {
    values_.Skip(row);
    valid_[row] = 0;
  }

 private:
  ResultWriter<Value> values_;
  char* valid_;
};

template <class Function, class = ParametersOf<Function>>
class RowCode;

template <class Function, class... Parameters>
class RowCode<Function, TypeList<Parameters...>> final : public ScalarCode {
  static_assert(std::is_invocable_v<const Function&, std::decay_t<Parameters>...>,
                "many threads call a user function, so it cannot be mutable or change arguments");
  using Result = std::decay_t<std::invoke_result_t<Function, Parameters...>>;

 public:
  explicit RowCode(Function function) : function_(std::move(function)) {}

  Signature signature() const override {
    return SignatureOf<Result, std::decay_t<Parameters>...>();
  }

  void Compute(const Arguments& arguments, const ColumnSink& results) const override {
    const size_t rows = arguments.rows;
    const uint8_t* const live = arguments.live;
    const ArgumentReader<std::decay_t<Parameters>...> reader(arguments);
    const ResultWriter<Result> writer(results, rows);
    // The result is written while the arguments last, as it may be a view of one.
    const auto compute = [&](size_t row) {
      reader.Call(
          // NOLINTNEXTLINE(performance-unnecessary-value-param): they are moved on.
          [&](std::decay_t<Parameters>... values) {
            writer.Set(row, function_(std::move(values)...));
          },
          row);
    };
    if (live == nullptr) {
      for (size_t row = 0; row < rows; ++row) compute(row);
      return;
    }
    for (size_t row = 0; row < rows; ++row) {
      if (live[row] != 0) {
        compute(row);
      } else {
        writer.Skip(row);
      }
    }
  }

 private:
  Function function_;
};

/// The values of a column's live rows, one after another.
template <class T>
class LiveValues {
 public:
  LiveValues(const ColumnView& column, const Arguments& arguments, size_t count) {
    if constexpr (HeldAsItIs<T>) {
      values_ = {column.as<T>(), count};
      if (count == arguments.rows) return;
    }
    copy_ = std::make_unique<T[]>(count);
    for (size_t row = 0, next = 0; row < arguments.rows; ++row) {
      if (arguments.IsLive(row)) copy_[next++] = ColumnTraits<T>::Read(column, row);
    }
    values_ = {copy_.get(), count};
  }

  std::span<const T> values() const { return values_; }

 private:
  std::unique_ptr<T[]> copy_;  // A vector<bool> would give no span.
  std::span<const T> values_;
};

template <class Function, class = ParametersOf<Function>>
class SpanCode {
  static_assert(std::is_void_v<Function>, "a batch function takes only std::span<const T>");
};

template <class Function, class... Values>
class SpanCode<Function, TypeList<std::span<const Values>...>> final : public ScalarCode {
  static_assert(sizeof...(Values) > 0, "a batch function needs an argument");
  using Results = std::invoke_result_t<const Function&, std::span<const Values>...>;
  using Result = Results::value_type;

 public:
  explicit SpanCode(Function function) : function_(std::move(function)) {}

  Signature signature() const override { return SignatureOf<Result, Values...>(); }

  void Compute(const Arguments& arguments, const ColumnSink& results) const override {
    Compute(arguments, results, std::index_sequence_for<Values...>());
  }

 private:
  template <size_t... kIndex>
  void Compute(const Arguments& arguments, const ColumnSink& results,
               std::index_sequence<kIndex...> /*indices*/) const {
    size_t count = 0;
    for (size_t row = 0; row < arguments.rows; ++row) count += arguments.IsLive(row) ? 1 : 0;
    const std::tuple<LiveValues<Values>...> columns{
        LiveValues<Values>(arguments.columns[kIndex], arguments, count)...};
    const Results values = count == 0 ? Results() : function_(get<kIndex>(columns).values()...);
    if (values.size() != count) {
      throw std::length_error("it gave " + std::to_string(values.size()) + " values for " +
                              std::to_string(count) + " rows");
    }
    const ResultWriter<Result> writer(results, arguments.rows);
    for (size_t row = 0, next = 0; row < arguments.rows; ++row) {
      if (arguments.IsLive(row)) {
        writer.Set(row, values[next++]);
      } else {
        writer.Skip(row);
      }
    }
  }

  Function function_;
};

}  // namespace riffle::detail
