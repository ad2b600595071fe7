#pragma once

#include <functional>

#include <arrow/result.h>
#include <arrow/type_fwd.h>
#include <arrow/util/config.h>

#include "riffle/udf.h"

namespace riffle {

/// For FunctionRegistry::registerArrow. A plugin that has one links the Arrow that riffle does.
struct ArrowFunction {
  using Compute =
      std::function<arrow::Result<std::shared_ptr<arrow::Array>>(const arrow::ArrayVector&)>;

  int arrow_version = ARROW_VERSION / 1000;  ///< Riffle refuses any but its own.
  arrow::DataTypeVector parameters;          ///< The arguments are cast to these.
  std::shared_ptr<arrow::DataType> result;
  Compute compute;  ///< Gives an array as long as the arguments.
};

}  // namespace riffle
