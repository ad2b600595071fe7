#pragma once

#include <vector>

#include "columns/batch.h"
#include "io/text/text_options.h"

namespace riffle {

struct ParsedJson {
  Column values;
  std::vector<uint32_t> malformed;  ///< Rows that are not JSON, or fit the type only in part.
};

/// Reads each text as a value of `type`. What does not fit is NULL, and the rest is kept.
ParsedJson ParseJson(const Column& texts, const TypePtr& type, const ValueOptions& options = {});

}  // namespace riffle
