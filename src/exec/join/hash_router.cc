#include "exec/join/hash_router.h"

#include "base/hash.h"

namespace riffle {

uint32_t HashRouter::CountPartitions(uint32_t hashed, const HotKeys& hot) {
  return hot.cells == 0 ? hashed : (CeilDiv(hashed, hot.cells) + kSides.size()) * hot.cells;
}

HashRouter::HashRouter(const PreparedJoin& join, uint32_t partitions, HotKeys hot)
    : join_(join),
      hot_(std::move(hot)),
      hot_table_(join.KeysIn(hot_.values)),
      hashed_(partitions - kSides.size() * hot_.cells) {}

bool HashRouter::NeedsTags(Side side) const {
  return !HotKeys::CopiesAlwaysMatch(join_) && join_.rules.KeepsAlone(side) &&
         std::ranges::contains(hot_.spread, Other(side));
}

std::optional<Side> HashRouter::CopiedSide(uint32_t partition) const {
  if (hot_.cells == 0) return std::nullopt;
  const uint32_t hashed_per_cell = hashed_ / hot_.cells;
  const uint32_t place = partition % (hashed_per_cell + kSides.size());
  if (place < hashed_per_cell) return std::nullopt;
  return Other(kSides[place - hashed_per_cell]);
}

Grouping HashRouter::Route(Side side, const Batch& batch, uint64_t position) {
  const EqualityKeys keys = join_.KeysOf(side, batch);
  const PoolVector<uint64_t> hashes = keys.Hashes();
  PoolVector<uint32_t> targets(batch.rows);
  std::ranges::transform(hashes, targets.begin(),
                         [hashed = hashed_](uint64_t hash) { return ScaleTo(hash, hashed); });
  if (hot_.cells > 0) DivertHot(side, keys, targets);
  if (filter_ != nullptr) Filter(hashes, targets);
  if (const Buffer validity = keys.Validity()) {
    if (validity.view().contains('\0')) saw_nulls_[side] = true;
    const bool is_kept = join_.rules.unmatched[side];
    for (int64_t row = 0; row < batch.rows; ++row) {
      const uint32_t if_null = is_kept ? ScaleTo(Mix(position + row), hashed_) : dropped();
      targets[row] = validity.data()[row] != 0 ? targets[row] : if_null;
    }
  }
  Grouping grouping = Grouping::Of(targets, dropped());
  if (hot_.cells > 0) PlaceInCells(side, position, grouping);
  return grouping;
}

void HashRouter::DivertHot(Side side, const EqualityKeys& keys, std::span<uint32_t> targets) const {
  const bool copies_once = side == kRight && HotKeys::CopiesOneRow(join_);
  std::vector<uint32_t> target_of(hot_.spread.size() + 1);
  for (size_t i = 0; i < hot_.spread.size(); ++i) {
    target_of[i + 1] = hot_.spread[hot_table_.rows()[i]] == side ? to_spread() : to_copy();
  }
  const PoolVector<Match> matches = hot_table_.Find(keys);
  for (size_t row = 0; row < targets.size(); ++row) {
    const uint32_t if_hot = -matches[row].count;
    uint32_t& target = target_of[(matches[row].begin + 1) & if_hot];
    targets[row] = (targets[row] & ~if_hot) | (target & if_hot);
    if (copies_once) target = dropped();
  }
}

void HashRouter::Filter(std::span<const uint64_t> hashes, std::span<uint32_t> targets) {
  constexpr int64_t kTrialRows = 256 * kKiB;
  // A filter that drops under a tenth of the rows costs more than it saves.
  if (tested_rows_ > kTrialRows && filtered_rows_ < tested_rows_ / 10) return;
  const uint32_t nowhere = dropped();
  int64_t filtered = 0;
  for (size_t row = 0; row < hashes.size(); ++row) {
    const uint32_t if_absent = -uint32_t{!filter_->MayHold(hashes[row])};
    targets[row] = (targets[row] & ~if_absent) | (nowhere & if_absent);
    filtered += if_absent & 1;
  }
  filtered_rows_ += filtered;
  tested_rows_ += std::ssize(hashes);
}

void HashRouter::PlaceInCells(Side side, uint64_t position, Grouping& grouping) const {
  const uint32_t cells = hot_.cells;
  const uint32_t hashed_per_cell = hashed_ / cells;
  const uint32_t cell_size = hashed_per_cell + kSides.size();
  for (const auto& [target, begin, count] : std::exchange(grouping.groups, {})) {
    if (target < hashed_) {
      grouping.groups.push_back(
          {target / hashed_per_cell * cell_size + target % hashed_per_cell, begin, count});
      continue;
    }
    const bool spreads = target == to_spread();
    const uint32_t place = hashed_per_cell + (spreads ? side : Other(side));
    for (uint32_t i = 0; i < cells; ++i) {
      const uint32_t first = spreads ? ShareBegin(count, cells, i) : 0;
      const uint32_t end = spreads ? ShareBegin(count, cells, i + 1) : count;
      const uint32_t cell = (Mix(position) % cells + i) % cells;  // Remainders go to all in turn.
      if (first < end) {
        grouping.groups.push_back({cell * cell_size + place, begin + first, end - first});
      }
    }
  }
  std::ranges::sort(grouping.groups, {}, &Grouping::Group::partition);
}

}  // namespace riffle
