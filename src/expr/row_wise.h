#pragma once

#include <tuple>

#include "base/bytes.h"
#include "expr/decimal.h"
#include "expr/function.h"

// Makes kernels and resolvers of lambdas on one row's values, such as
//   RowWise([](Text text, int32_t count) -> std::optional<Text> { ... })
// The lambda is not called for rows with a NULL. It takes and gives
//   bool, int8_t to int64_t, float, double, Text, Bytes, Date, Timestamp
//   Int128   for a signed value of any width, decimals among them; only with RowKernel
// A result may be optional, for NULL. Text or Bytes as a result must be part of an argument.
// New text is a std::string, or is appended to a first parameter `ByteWriter& out`, and then the
// lambda gives nothing, or false for NULL. Each batch has its own copy of a mutable lambda.

namespace riffle {

using Text = std::string_view;
struct Bytes : std::string_view {};
struct Date {
  int32_t days;
};
struct Timestamp {
  int64_t micros;
};

/// Reads an argument by row, whatever its layout and whether or not it is constant.
template <class T>
class Reader {
 public:
  explicit Reader(const Column& column) : column_(column), mask_(column.size == 1 ? 0 : -1) {}

  bool IsNull(int64_t row) const { return column_.IsNull(row & mask_); }

  T operator[](int64_t row) const {
    if constexpr (std::is_same_v<T, Int128>) {
      return IntegerAt(column_, row & mask_);
    } else if constexpr (std::is_base_of_v<std::string_view, T>) {
      return T{column_.BytesAt(row & mask_)};
    } else {
      return Load<T>(column_.values.data() + (row & mask_) * sizeof(T));
    }
  }

 private:
  const Column& column_;
  int64_t mask_;
};

/// Keeps the text of all these columns alive.
Owner TextOwnerOf(std::span<const Column> columns);

/// Declared for each type above but Int128.
template <class T>
TypePtr SqlTypeOf();

namespace row_wise {

/// An uninitialised column of the call's type.
Column FixedResult(const Inputs& in);

template <class T>
struct Present {
  using Type = T;
};
template <class T>
struct Present<std::optional<T>> {
  using Type = T;
};

/// `write` appends a row's text, and says whether it has any.
template <class Write>
Column WriteRows(const Inputs& in, const Write& write) {
  ByteWriter out;
  PoolVector<size_t> ends(in.rows);
  Column nulls{.size = in.rows};
  for (int64_t row = 0; row < in.rows; ++row) {
    if (!in.IsNull(row) && !write(out, row)) SetNull(nulls, row);
    ends[row] = out.size();
  }
  Column result = Column::TextFromEnds(out.Finish(), ends);
  result.validity = nulls.validity;
  return result;
}

template <class Value, class ValueAt>
Column FillRows(const Inputs& in, const ValueAt& value_at) {
  constexpr bool kIsView = std::is_base_of_v<std::string_view, Value>;
  Column result = kIsView ? Column::Text(in.rows, TextOwnerOf(in.columns)) : FixedResult(in);
  [[maybe_unused]] const std::string_view empty = EmptyText();
  for (int64_t row = 0; row < in.rows; ++row) {
    Value value{};
    if (!in.IsNull(row)) {
      const std::optional<Value> given = value_at(row);
      if (given) {
        value = *given;
      } else {
        SetNull(result, row);
      }
    }
    if constexpr (kIsView) {
      result.texts()[row] = value.empty() ? empty : std::string_view(value);
    } else if constexpr (std::is_same_v<Value, Int128>) {
      SetInteger(result, row, value);
    } else {
      result.as<Value>()[row] = value;
    }
  }
  return result;
}

template <class Result, class... Parameters>
struct Signature {
  using Value = typename Present<Result>::Type;

  static std::vector<TypePtr> ParameterTypes() { return {SqlTypeOf<Parameters>()...}; }

  template <class Lambda, size_t... kIndex>
  static Column Run(Lambda& lambda, const Inputs& in, std::index_sequence<kIndex...> /*indices*/) {
    [[maybe_unused]] const std::tuple<Reader<Parameters>...> readers(in.columns[kIndex]...);
    const auto value_at = [&]([[maybe_unused]] int64_t row) {
      return lambda(std::get<kIndex>(readers)[row]...);
    };
    if constexpr (std::is_same_v<Value, std::string>) {
      return WriteRows(in, [&](ByteWriter& out, int64_t row) {
        const std::optional<std::string> text = value_at(row);
        if (text) out.Append(*text);
        return text.has_value();
      });
    } else {
      return FillRows<Value>(in, value_at);
    }
  }

  using Indices = std::index_sequence_for<Parameters...>;
};

template <class Result, class... Parameters>
struct Signature<Result, ByteWriter&, Parameters...> : Signature<Text, Parameters...> {
  template <class Lambda, size_t... kIndex>
  static Column Run(Lambda& lambda, const Inputs& in, std::index_sequence<kIndex...> /*indices*/) {
    const std::tuple<Reader<Parameters>...> readers(in.columns[kIndex]...);
    return WriteRows(in, [&](ByteWriter& out, int64_t row) {
      if constexpr (std::is_void_v<Result>) {
        lambda(out, std::get<kIndex>(readers)[row]...);
        return true;
      } else {
        return lambda(out, std::get<kIndex>(readers)[row]...);
      }
    });
  }
};

template <class Result, class... Parameters>
Signature<Result, Parameters...> Deduce(std::function<Result(Parameters...)> function);

template <class Lambda>
using SignatureOf = decltype(Deduce(std::function(std::declval<Lambda>())));

}  // namespace row_wise

template <class Lambda>
Compute RowKernel(Lambda lambda) {
  using Signature = row_wise::SignatureOf<Lambda>;
  return [lambda = std::move(lambda)](const Inputs& in) {
    Lambda own = lambda;
    return Signature::Run(own, in, typename Signature::Indices{});
  };
}

struct RowWiseOptions {
  Exprs defaults;  ///< For the last parameters.
  TypePtr result;  ///< If not the one that the lambda's result stands for.
  bool can_fail = false;
  Explain null_is_error;
};

namespace row_wise {

Resolver MakeResolver(std::vector<TypePtr> parameters, const TypePtr& result, Compute compute,
                      RowWiseOptions options);

}  // namespace row_wise

/// Coerces the arguments to the types that the lambda takes.
template <class Lambda>
Resolver RowWise(Lambda lambda, RowWiseOptions options = {}) {
  using Signature = row_wise::SignatureOf<Lambda>;
  return row_wise::MakeResolver(Signature::ParameterTypes(), SqlTypeOf<typename Signature::Value>(),
                                RowKernel(std::move(lambda)), std::move(options));
}

}  // namespace riffle
