#include "kernels/interval_index.h"

#include <array>

#include "kernels/sort_rows.h"

namespace riffle {

IntervalIndex::IntervalIndex(std::span<const Match> matches, std::span<const uint64_t> lows,
                             std::span<const uint64_t> highs) {
  {
    PoolVector<uint64_t> places(matches.size());
    std::ranges::transform(matches, places.begin(), [](const Match& match) {
      return match.count != 0 ? match.begin + 1 : 0;
    });
    rows_ = SortRows({KeyColumn::OfWords(places), KeyColumn::OfWords(highs)});
    rows_.erase(rows_.begin(), rows_.begin() + std::ranges::count(places, 0));
  }
  const uint32_t count = rows_.size();
  highs_.resize(count + 1, 0);
  nodes_.resize(count + 1);
  for (uint32_t entry = 0; entry < count; ++entry) {
    highs_[entry] = highs[rows_[entry]];
    nodes_[entry].low = lows[rows_[entry]];
  }

  PoolVector<uint32_t> depths(count + 1);
  nodes_[count] = {0, count, count};
  depths[count] = 0;
  for (uint32_t entry = count; entry-- > 0;) {
    Node& node = nodes_[entry];
    uint32_t lesser = entry + 1;
    while (lesser < count && nodes_[lesser].low >= node.low) lesser = nodes_[lesser].lesser;
    const uint32_t once = nodes_[lesser].leap;
    const uint32_t twice = nodes_[once].leap;
    node.lesser = lesser;
    node.leap = depths[lesser] - depths[once] == depths[once] - depths[twice] ? twice : lesser;
    depths[entry] = depths[lesser] + 1;
  }
}

void IntervalIndex::DropThoseBelow(std::span<const uint64_t> lows, std::span<Match> matches) const {
  // Searches that halve in step wait for memory together.
  constexpr size_t kChunk = 256;
  std::array<Match, kChunk> open;
  const uint64_t* highs = highs_.data();
  for (size_t first = 0; first < matches.size(); first += kChunk) {
    const size_t count = std::min(kChunk, matches.size() - first);
    uint32_t longest = 0;
    for (size_t i = 0; i < count; ++i) {
      Match& match = matches[first + i];
      if (match.count == 0) match.begin = 0;
      open[i] = match;
      longest |= match.count;
    }
    for (; longest > 0; longest /= 2) {
      for (size_t i = 0; i < count; ++i) {
        const auto [begin, size] = open[i];
        const uint32_t if_below = -uint32_t{highs[begin + size / 2] < lows[first + i]};
        open[i] = {begin + ((size - size / 2) & if_below), size / 2};
      }
    }
    for (size_t i = 0; i < count; ++i) {
      Match& match = matches[first + i];
      match = {open[i].begin, match.begin + match.count - open[i].begin};
    }
  }
}

}  // namespace riffle
