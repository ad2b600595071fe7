#pragma once

#include <string>
#include <vector>

#include "report/html.h"

namespace riffle::report {

/// A value for each rank, partition or stage. Where there are too many to draw, a bar stands for
/// the largest of its neighbours, so that no outlier is averaged away.
struct BarChart {
  Html Draw() const;

  std::string title;
  std::string item;  ///< "rank"
  std::vector<double> values;
  std::string (*format)(double);
  int64_t first_number = 0;
  int64_t items_per_value = 1;  ///< If a value is already the largest of several.
  int64_t items = 0;            ///< By default one for each value.
  double total = 0;             ///< By default that of the values.
  bool shows_skew = true;       ///< Draws the mean, and marks what is far above it.
  double budget = 0;            ///< Drawn as a line, if there is one.
};

}  // namespace riffle::report
