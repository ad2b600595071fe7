#pragma once

#include <memory>

#include <arrow/type_fwd.h>

#include "columns/batch.h"

// A list, struct or map is held as one string of bytes, so that kernels treat it as they do text.
// The bytes sort as Spark sorts the values:
//
//   value  = NULL marker | present marker, then:
//   number = big-endian, with the sign turned so that it sorts
//   text   = its bytes with 00 as 00 01, then 00 00
//   struct = each member's value
//   list   = each element's value, then the end marker        (end < NULL < present)

namespace riffle {

/// Returns a text column without validity; a NULL is packed like any other value.
Column PackNested(const arrow::ArrayData& array);

std::shared_ptr<arrow::ArrayData> UnpackNested(const Column& column, const TypePtr& type);

/// Repacks values for use as keys, in which NaNs are alike and -0.0 is 0.0.
Column WithCanonicalFloats(const Column& column, const TypePtr& type);

}  // namespace riffle
