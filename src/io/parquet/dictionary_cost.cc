#include "io/parquet/dictionary_cost.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "kernels/sort_rows.h"

namespace riffle {

DictionaryEstimate EstimateDictionary(std::vector<uint64_t> sample, double entry_bits,
                                      int64_t rows) {
  constexpr double kRunHeaderBits = 16;
  const double sampled = sample.size();
  // A run says nothing about how often a value comes back later.
  sample.erase(std::unique(sample.begin(), sample.end()), sample.end());
  const double runs_per_row = sample.size() / sampled;
  SortWords(sample);
  std::array<double, 4> seen_times{};
  for (size_t begin = 0, end = 0; begin < sample.size(); begin = end) {
    while (end < sample.size() && sample[end] == sample[begin]) ++end;
    ++seen_times[std::min<size_t>(end - begin, 3)];
  }

  // Chao's estimate of the unseen values, and how many of them the remaining rows will bring.
  const double once = seen_times[1];
  const double unseen = once * (once - 1) / (2 * (seen_times[2] + 1));
  const double further_samples = std::max(0.0, rows / sampled - 1);
  double entries = once + seen_times[2] + seen_times[3];
  if (unseen > 0) entries += unseen * (1 - std::exp(-further_samples * once / unseen));

  const double code_bits = std::log2(entries) + 1;
  return {std::llround(entries), std::min(code_bits, runs_per_row * (code_bits + kRunHeaderBits)) +
                                     entries * entry_bits / std::max<double>(rows, sampled)};
}

bool DictionaryHasFailed(int64_t entries, int64_t rows_so_far) {
  constexpr int64_t kSmallDictionary = 1 << 17;
  return entries > kSmallDictionary && entries > rows_so_far / 2;
}

}  // namespace riffle
