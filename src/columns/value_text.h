#pragma once

#include <arrow/type_fwd.h>

#include "columns/batch.h"

namespace riffle {

/// The values as Spark casts them to STRING, except that nested values are JSON and binary ones
/// hexadecimal, so that nothing is lost. NULLs stay NULL.
Column ToText(const Column& column, const TypePtr& type);

}  // namespace riffle
