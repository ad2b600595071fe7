#pragma once

#include <string>
#include <string_view>

#include "riffle/udf_aggregate.h"
#include "riffle/udf_scalar.h"

namespace riffle {

namespace api {
class Column;
struct Columns;
}  // namespace api

struct ArrowFunction;

struct FunctionOptions {
  /// Whether the same arguments always give the same result. Such a function may be called more
  /// than once for a row, or once for many equal rows. The results of any other are stored.
  bool is_deterministic = true;
};

/// Calls the function of that name in a DataFrame.
struct RegisteredFunction {
  /// Takes Columns, and the names of columns.
  template <class Result = api::Column, class List = api::Columns, class... Arguments>
  Result operator()(const Arguments&... arguments) const {
    return Result::Call(name, List(arguments...));
  }

  std::string name;
};

/// Gives C++ functions to one session, whose SQL and DataFrames can then call them by name. Every
/// rank must register the same ones. A name ignores case and cannot be a built-in function's; to
/// register it again replaces the function in the queries that are made from then on.
///
/// Many threads call a function at once. An exception of any type fails the job on all ranks.
/// column_traits.h lists the types of arguments and results.
class FunctionRegistry {
 public:
  /// A function of one row, such as `[](double x, std::string_view unit) { return ...; }`.
  /// NULL for an argument that is no std::optional gives NULL without a call.
  template <class Function>
  RegisteredFunction registerScalar(std::string_view name, Function function,
                                    FunctionOptions options = {}) {
    Add(name, std::make_shared<detail::RowCode<Function>>(std::move(function)), options);
    return {std::string(name)};
  }

  /// A function of many rows, from a std::span<const T> for each argument to a std::vector with a
  /// result for each row. The spans leave out the rows that NULL decides, as above.
  template <class Function>
  RegisteredFunction registerBatch(std::string_view name, Function function,
                                   FunctionOptions options = {}) {
    Add(name, std::make_shared<detail::SpanCode<Function>>(std::move(function)), options);
    return {std::string(name)};
  }

  /// The same for Arrow arrays, with their NULLs: see udf_arrow.h.
  RegisteredFunction registerArrow(std::string_view name, const ArrowFunction& function,
                                   FunctionOptions options = {}) {
    Add(name, function, options);
    return {std::string(name)};
  }

  /// An aggregate, for GROUP BY and windows.
  ///   initial                           the state of no rows, which changes nothing in a merge
  ///   update(State&, arguments...)      adds a row, unless NULL decides it as above
  ///   merge(State&, const State& later) adds the state of later rows
  ///   finish(State&)                    gives the result
  /// A state is made of numbers, strings, standard containers, optionals, tuples and structs.
  template <class Update, class Merge, class Finish = std::identity>
  RegisteredFunction registerAggregate(std::string_view name, detail::StateOf<Update> initial,
                                       Update update, Merge merge, Finish finish = {}) {
    Add(name, std::make_shared<detail::FoldCode<Update, Merge, Finish>>(
                  std::move(initial), std::move(update), std::move(merge), std::move(finish)));
    return {std::string(name)};
  }

 protected:
  ~FunctionRegistry() = default;

 private:
  virtual void Add(std::string_view name, std::shared_ptr<const detail::ScalarCode> code,
                   FunctionOptions options) = 0;
  virtual void Add(std::string_view name, const ArrowFunction& function,
                   FunctionOptions options) = 0;
  virtual void Add(std::string_view name, std::shared_ptr<const detail::AggregateCode> code) = 0;
};

}  // namespace riffle
