// A plugin with one function of each kind.
//
//   g++ -std=c++20 -O2 -shared -fPIC -I PREFIX/include example_plugin.cc -o libexample_plugin.so
//   riffle sql --plugin libexample_plugin.so -e "SELECT gc_content('GATTACA')"

#include <algorithm>
#include <cmath>
#include <map>

#include <riffle/plugin.h>

namespace {

struct LogSum {
  double sum = 0;
  int64_t count = 0;
};

using Counts = std::map<std::string, int64_t>;

}  // namespace

RIFFLE_PLUGIN(functions) {
  // The share of G and C among the bases. An empty sequence has none, so it gives NULL.
  functions.registerScalar("gc_content", [](std::string_view bases) -> std::optional<double> {
    if (bases.empty()) return std::nullopt;
    const auto strong = std::ranges::count_if(bases, [](char c) { return c == 'G' || c == 'C'; });
    return static_cast<double>(strong) / static_cast<double>(bases.size());
  });

  functions.registerScalar("speed", [](std::array<double, 3> velocity) {
    return std::hypot(velocity[0], velocity[1], velocity[2]);
  });

  functions.registerBatch("decibels", [](std::span<const double> ratios) {
    std::vector<double> levels(ratios.size());
    std::ranges::transform(ratios, levels.begin(), [](double x) { return 10 * std::log10(x); });
    return levels;
  });

  functions.registerAggregate(
      "geometric_mean", LogSum{},
      [](LogSum& state, double x) {
        if (x <= 0) throw std::domain_error(std::to_string(x) + " is not above 0");
        state = {state.sum + std::log(x), state.count + 1};
      },
      [](LogSum& state, const LogSum& later) {
        state = {state.sum + later.sum, state.count + later.count};
      },
      [](const LogSum& state) -> std::optional<double> {
        if (state.count == 0) return std::nullopt;
        return std::exp(state.sum / static_cast<double>(state.count));
      });

  // The values that occur more than once, in order.
  functions.registerAggregate(
      "repeated", Counts{}, [](Counts& counts, const std::string& value) { ++counts[value]; },
      [](Counts& counts, const Counts& later) {
        for (const auto& [value, count] : later) counts[value] += count;
      },
      [](const Counts& counts) {
        std::vector<std::string> values;
        for (const auto& [value, count] : counts) {
          if (count > 1) values.push_back(value);
        }
        return values;
      });
}
