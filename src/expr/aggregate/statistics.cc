#include <cmath>

#include <arrow/type.h>

#include "base/error.h"
#include "expr/aggregate/aggregate_function.h"
#include "expr/aggregate/fold.h"

// States hold sums of powers of the distance from the mean, which keep their precision when the
// mean is large. The rules for merging are those of Chan and Pébay.

namespace riffle {
namespace {

using Result = std::optional<double>;

struct Spread {
  using State = std::tuple<double, double, double>;
  static constexpr State kNoRows{};
  static constexpr State kOneRow{0, 1, 0};
  static constexpr size_t kInputs = 1;
  static void Merge(State& state, const State& later) {
    auto& [mean, n, m2] = state;
    const auto [later_mean, later_n, later_m2] = later;
    const double delta = later_mean - mean;
    const double share = later_n / (n + later_n);
    mean += delta * share;
    m2 += later_m2 + delta * n * share * delta;
    n += later_n;
  }
};

struct Shape {
  using State = std::tuple<double, double, double, double, double>;
  static constexpr State kNoRows{};
  static constexpr State kOneRow{0, 1, 0, 0, 0};
  static constexpr size_t kInputs = 1;
  static void Merge(State& state, const State& later) {
    auto& [mean, a, m2, m3, m4] = state;
    const auto [later_mean, b, later_m2, later_m3, later_m4] = later;
    const double delta = later_mean - mean;
    const double step = delta / (a + b);
    const double between = delta * a * b * step;
    m4 += later_m4 + between * step * step * (a * a - a * b + b * b) +
          6 * (a * a * later_m2 + b * b * m2) * step * step + 4 * step * (a * later_m3 - b * m3);
    m3 += later_m3 + between * step * (a - b) + 3 * step * (a * later_m2 - b * m2);
    m2 += later_m2 + between;
    mean += delta * (b / (a + b));
    a += b;
  }
};

struct Pairs {
  using State = std::tuple<double, double, double, double, double, double>;
  static constexpr State kNoRows{};
  static constexpr State kOneRow{0, 0, 1, 0, 0, 0};
  static constexpr size_t kInputs = 2;
  static void Merge(State& state, const State& later) {
    auto& [mean_y, mean_x, n, yy, xx, xy] = state;
    const auto [later_y, later_x, later_n, later_yy, later_xx, later_xy] = later;
    const double dy = later_y - mean_y;
    const double dx = later_x - mean_x;
    const double share = later_n / (n + later_n);
    mean_y += dy * share;
    mean_x += dx * share;
    yy += later_yy + dy * n * share * dy;
    xx += later_xx + dx * n * share * dx;
    xy += later_xy + dx * n * share * dy;
    n += later_n;
  }
};

struct Moments {
  double mean, n, m2, m3, m4;
};

struct PairMoments {
  double mean_y, mean_x, n, yy, xx, xy;
};

/// Groups without rows give NULL; `formula` takes the others' states as a struct.
template <class Fields>
Recipe Statistic(Part part, Result (*formula)(const Fields&)) {
  return {arrow::float64(), {std::move(part)}, [formula](const Batch& states) {
            return Tabulate(states.rows, [&](int64_t row) -> Result {
              if (states.columns[0].IsNull(row)) return std::nullopt;
              std::array<double, sizeof(Fields) / sizeof(double)> fields{};
              for (size_t i = 0; i < states.columns.size(); ++i) {
                fields[i] = states.columns[i].as<double>()[row];
              }
              return formula(std::bit_cast<Fields>(fields));
            });
          }};
}

template <class Rule>
AggregateFunction OfValues(std::string names, std::string meaning,
                           Result (*formula)(const Moments&)) {
  return {std::move(names),
          {1},
          "number",
          std::move(meaning),
          DoubleArguments,
          [formula](const AggregateCall& call) {
            const char* kind = std::is_same_v<Rule, Spread> ? "spread" : "shape";
            return Statistic(FoldPart<Rule>(kind, call.args), formula);
          }};
}

AggregateFunction OfPairs(std::string names, std::string meaning,
                          Result (*formula)(const PairMoments&)) {
  return {std::move(names),
          {2},
          "y, x",
          std::move(meaning),
          DoubleArguments,
          [formula](const AggregateCall& call) {
            const ExprPtr& x = call.args[1];
            return Statistic(FoldPart<Pairs>("pairs", {UnlessNull(call.args[0], {x}), x}), formula);
          }};
}

Result Unless(bool is_undefined, double value) { return is_undefined ? Result() : value; }

Result Correlation(const PairMoments& m) {
  if (m.n == 1) return std::nullopt;
  const double divisor = std::sqrt(m.xx * m.yy);
  if (divisor == 0) Fail("division by zero in corr: all values of one argument are equal");
  return m.xy / divisor;
}

}  // namespace

AggregateFamily StatisticAggregates() {
  using M = const Moments&;
  using P = const PairMoments&;
  return {
      OfValues<Spread>("var_samp variance", "The sample variance.",
                       [](M m) { return Unless(m.n == 1, m.m2 / (m.n - 1)); }),
      OfValues<Spread>("var_pop", "The population variance.",
                       [](M m) { return Result(m.m2 / m.n); }),
      OfValues<Spread>("stddev_samp stddev std", "The sample standard deviation.",
                       [](M m) { return Unless(m.n == 1, std::sqrt(m.m2 / (m.n - 1))); }),
      OfValues<Spread>("stddev_pop", "The population standard deviation.",
                       [](M m) { return Result(std::sqrt(m.m2 / m.n)); }),
      OfValues<Shape>("skewness", "The population skewness.",
                      [](M m) {
                        return Unless(m.m2 == 0,
                                      std::sqrt(m.n) * m.m3 / std::sqrt(m.m2 * m.m2 * m.m2));
                      }),
      OfValues<Shape>("kurtosis", "The population's excess kurtosis.",
                      [](M m) { return Unless(m.m2 == 0, m.n * m.m4 / (m.m2 * m.m2) - 3); }),
      OfPairs("corr", "Pearson's correlation coefficient.", Correlation),
      OfPairs("covar_pop", "The population covariance.", [](P m) { return Result(m.xy / m.n); }),
      OfPairs("covar_samp", "The sample covariance.",
              [](P m) { return Unless(m.n == 1, m.xy / (m.n - 1)); }),
      OfPairs("regr_slope", "The slope of the least-squares line.",
              [](P m) { return Unless(m.xx == 0, m.xy / m.xx); }),
      OfPairs("regr_intercept", "The value of the least-squares line where x is 0.",
              [](P m) { return Unless(m.xx == 0, m.mean_y - m.xy / m.xx * m.mean_x); }),
      OfPairs("regr_r2", "The coefficient of determination of the least-squares line.",
              [](P m) {
                const double correlation = m.xy / std::sqrt(m.xx * m.yy);
                return Unless(m.xx == 0, m.yy == 0 ? 1 : correlation * correlation);
              }),
      OfPairs("regr_sxx", "The sum of squares of x about its mean.",
              [](P m) { return Result(m.xx); }),
      OfPairs("regr_syy", "The sum of squares of y about its mean.",
              [](P m) { return Result(m.yy); }),
      OfPairs("regr_sxy", "The sum of products of x and y about their means.",
              [](P m) { return Result(m.xy); }),
  };
}

}  // namespace riffle
