#pragma once

#include <algorithm>
#include <functional>
#include <vector>

namespace riffle::report {

/// How unevenly something is shared out.
struct Spread {
  /// From this multiple of the mean on, a share is called skewed.
  static constexpr double kSkewed = 1.5;

  /// Fewer rows than this take no time, wherever they are.
  static constexpr double kNotableRows = 10'000;

  explicit Spread(const std::vector<double>& values) {
    if (values.empty()) return;
    largest = std::ranges::max_element(values) - values.begin();
    most = values[largest];
    total = std::ranges::fold_left(values, 0.0, std::plus());
    mean = total / static_cast<double>(values.size());
  }

  double ratio() const { return mean > 0 ? most / mean : 1; }
  bool is_skewed() const { return ratio() >= kSkewed; }

  size_t largest = 0;  ///< Where the most is.
  double most = 0;
  double total = 0;
  double mean = 0;
};

}  // namespace riffle::report
