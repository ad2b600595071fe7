#pragma once

#include <memory>
#include <optional>
#include <string>

#include "columns/source.h"
#include "comm/rank_context.h"
#include "exec/join/hot_keys.h"
#include "plan/join_spec.h"

// All functions here are collective.

namespace riffle {

struct JoinChoice {
  JoinStrategy strategy;  ///< Never kAuto.
  Side smaller;           ///< The side to broadcast, or to exchange first.
  std::string reason;
};

/// Obeys the strategy that was asked for unless the smaller side is too large to broadcast.
JoinChoice ChooseJoin(RankContext& context, const JoinSpec& spec, const BySide<Extent>& extents);

/// Copies the smaller side to all ranks and builds it once on each; the result streams the other
/// side past it, without an exchange. It takes `probe`, unless the side turns out too large:
/// then it returns null, and both can still be read.
std::unique_ptr<Source> BroadcastJoin(RankContext& context, const JoinSpec& spec, Side built_side,
                                      const Source& built, std::unique_ptr<Source>& probe);

/// Exchanges both sides by the hash of their keys, a stage each, the smaller first. Each split of
/// the result is a partition, which is joined when it is read.
class ShuffleJoin {
 public:
  ShuffleJoin(RankContext& context, const JoinSpec& spec, const JoinChoice& choice, HotKeys hot,
              const BySide<Extent>& extents);
  ~ShuffleJoin();

  void Exchange(Side side, Source& source);

  /// The rows that the Bloom filter has dropped on all ranks, if there is one.
  std::optional<int64_t> CountFilteredRows() const;

  std::unique_ptr<Source> Finish();

  struct State;

 private:
  std::unique_ptr<State> state_;
};

}  // namespace riffle
