#pragma once

#include <bit>

#include "columns/batch.h"

namespace riffle {

/// Whether values are numbers of 1, 2, 4 or 8 bytes.
inline bool IsOneWord(ColumnType type) {
  return !type.is_variable() && type.kind != ColumnType::kFixedBytes && type.width <= 8 &&
         std::has_single_bit<unsigned>(type.width);
}

/// Calls `action` with the values of a column of such a width, as signed integers.
template <class Action>
void WithIntegers(const Column& column, Action action) {
  if (column.width == 1) action(column.as<const int8_t>());
  if (column.width == 2) action(column.as<const int16_t>());
  if (column.width == 4) action(column.as<const int32_t>());
  if (column.width == 8) action(column.as<const int64_t>());
}

}  // namespace riffle
