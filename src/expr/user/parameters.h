#pragma once

#include "columns/typed_values.h"
#include "expr/function.h"
#include "riffle/udf_interface.h"

namespace riffle {

/// What a user's function takes.
struct Parameters {
  static Parameters Of(const detail::Signature& signature);

  /// "DOUBLE, STRING"
  std::string Spelled() const;

  /// Checks the number of the call's arguments, and casts them.
  void Coerce(Request& call) const;

  std::vector<TypePtr> types;
  std::vector<bool> take_null;
};

/// Columns as the arguments of a user's function. Rows with a NULL that is not taken, also in any
/// column beyond the parameters, are not live.
class UserArguments {
 public:
  UserArguments(const Parameters& parameters, std::span<const Column> columns, int64_t rows);

  detail::Arguments get() const { return {views_.data(), live_.as<uint8_t>(), rows_}; }
  const Buffer& live() const { return live_; }

 private:
  ColumnViews views_;
  Buffer live_;
  size_t rows_;
};

}  // namespace riffle
