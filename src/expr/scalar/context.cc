#include "base/hash.h"
#include "expr/families.h"
#include "expr/row_wise.h"

namespace riffle {

/// Functions of more than a row's values. The binder supplies what they need.
Family ContextFamily() {
  // clang-format off
  return {"Context", {
    {"current_date", {0}, "", "The day on which the statement began, in UTC."},
    {"current_timestamp now", {0}, "", "The time at which the statement began."},
    {"rand", {0, 1}, "[seed]", "A random number from 0 up to 1."},
    {"input_file_name", {0}, "", "The file that the row was read from."},
    {"grouping", {1}, "column", "1 if the row's grouping set leaves the column out, or else 0."},
    {"grouping_id", {0, kAnyNumber}, "[column, ...]",
     "The `grouping` of each column, as the bits of a number."},
    {"random_at", {2}, "seed, row", "",
     RowWise([](int64_t seed, int64_t row) {
       return static_cast<double>(RandomWord(seed, row) >> 11) * 0x1p-53;
     })},
  }};
  // clang-format on
}

}  // namespace riffle
