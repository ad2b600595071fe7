#include "exec/join/join_router.h"

#include "base/hash.h"
#include "exec/join/local_join.h"
#include "shuffle/exchange.h"

namespace riffle {

JoinRouter::JoinRouter(const RankContext& context, const JoinSpec& spec, HotKeys hot, int64_t bytes)
    : spec_(spec),
      rules_(JoinRules::Of(spec.type)),
      cells_(context.comm.size() * context.most_threads),
      hashed_per_cell_(CeilDiv(ChoosePartitionCount(context, bytes), cells_)),
      spread_(std::move(hot.spread)),
      hot_(std::move(hot.keys)) {}

std::optional<Side> JoinRouter::CopiedSide(uint32_t partition) const {
  const uint32_t place = partition % cell_size();
  if (place < hashed_per_cell_) return std::nullopt;
  return Other(kSides[place - hashed_per_cell_]);
}

void JoinRouter::UseFilter(Side side, BloomFilter& filter) {
  filling_side_ = side;
  filter_ = &filter;
}

void JoinRouter::Filter(Side side, std::span<const uint64_t> hashes, uint32_t dropped,
                        uint32_t* targets) {
  constexpr int64_t kTrialRows = 256 * kKiB;
  if (side == filling_side_) {
    for (const uint64_t hash : hashes) filter_->Add(hash);
    return;
  }
  // A filter that drops under a tenth of the rows costs more than it saves.
  if (tested_rows_ > kTrialRows && filtered_rows_ < tested_rows_ / 10) return;
  int64_t filtered = 0;
  for (size_t row = 0; row < hashes.size(); ++row) {
    const uint32_t if_absent = -uint32_t{!filter_->MayHold(hashes[row])};
    targets[row] = (targets[row] & ~if_absent) | (dropped & if_absent);
    filtered += if_absent & 1;
  }
  filtered_rows_ += filtered;
  tested_rows_ += std::ssize(hashes);
}

Grouping JoinRouter::Route(Side side, const Batch& batch, uint64_t position) {
  const uint32_t hashed = cells_ * hashed_per_cell_;
  const uint32_t to_spread = hashed;
  const uint32_t to_copy = hashed + 1;
  const uint32_t dropped = hashed + 2;

  const EqualityKeys keys = JoinKeysOf(spec_, side, batch);
  const PoolVector<uint64_t> hashes = keys.Hashes();
  PoolVector<uint32_t> targets(batch.rows);
  std::ranges::transform(hashes, targets.begin(),
                         [&](uint64_t hash) { return ScaleTo(hash, hashed); });
  if (!spread_.empty()) {
    // A semi or anti join needs only one right row with each key.
    const bool copies_once = !rules_.pairs && side == kRight;
    std::vector<uint32_t> target_of(spread_.size() + 1);
    for (size_t i = 0; i < spread_.size(); ++i) {
      target_of[i + 1] = spread_[hot_.rows()[i]] == side ? to_spread : to_copy;
    }
    const PoolVector<Match> matches = hot_.Find(keys);
    for (int64_t row = 0; row < batch.rows; ++row) {
      const uint32_t if_hot = -matches[row].count;
      uint32_t& target = target_of[(matches[row].begin + 1) & if_hot];
      targets[row] = (targets[row] & ~if_hot) | (target & if_hot);
      if (copies_once) target = dropped;
    }
  }
  if (filter_ != nullptr) Filter(side, hashes, dropped, targets.data());
  if (const Buffer validity = keys.Validity()) {
    const uint32_t if_null = rules_.unmatched[side] ? to_spread : dropped;
    for (int64_t row = 0; row < batch.rows; ++row) {
      targets[row] = validity.data()[row] != 0 ? targets[row] : if_null;
    }
  }

  Grouping grouping = Grouping::Of(targets, dropped);
  for (const auto& [target, begin, count] : std::exchange(grouping.groups, {})) {
    if (target < hashed) {
      grouping.groups.push_back(
          {target / hashed_per_cell_ * cell_size() + target % hashed_per_cell_, begin, count});
      continue;
    }
    const uint32_t place = hashed_per_cell_ + (target == to_spread ? side : Other(side));
    for (uint32_t i = 0; i < cells_; ++i) {
      const uint32_t first = target == to_spread ? ShareBegin(count, cells_, i) : 0;
      const uint32_t end = target == to_spread ? ShareBegin(count, cells_, i + 1) : count;
      const uint32_t cell = (Mix(position) % cells_ + i) % cells_;  // Remainders go to all in turn.
      if (first < end) {
        grouping.groups.push_back({cell * cell_size() + place, begin + first, end - first});
      }
    }
  }
  std::ranges::sort(grouping.groups, {}, &Grouping::Group::partition);
  return grouping;
}

}  // namespace riffle
