#pragma once

#include <string>
#include <vector>

#include "comm/rank_context.h"
#include "exec/join/prepared_join.h"

namespace riffle {

/// The keys of a join that are too much work for one thread. One side's rows with such a key are
/// spread over all cells, and the other side's are copied to each.
struct HotKeys {
  /// Collective: samples both sides' keys. A join without keys has one, which is hot.
  static HotKeys Find(RankContext& context, const PreparedJoin& join,
                      const BySide<const Source*>& sources);

  static HotKeys None(const PreparedJoin& join);

  /// The spread side was seen to have the key, so without a condition the copies all match.
  static bool CopiesAlwaysMatch(const JoinSpec& spec) {
    return !spec.keys.empty() && !spec.condition;
  }

  /// A semi or anti join without a condition needs only one right row with each key.
  static bool CopiesOneRow(const PreparedJoin& join) {
    return !join.rules.pairs && !join.condition;
  }

  std::string Save() const;
  static HotKeys Load(const PreparedJoin& join, std::string_view bytes);

  Batch values;              ///< In the keys' types.
  std::vector<Side> spread;  ///< For each key.
  uint32_t cells = 0;        ///< 0 if no key is hot.
  std::string description;
};

}  // namespace riffle
