#pragma once

#include <string>
#include <vector>

#include "columns/source.h"
#include "comm/rank_context.h"
#include "kernels/key_hash.h"
#include "plan/join_spec.h"

namespace riffle {

/// The keys of a join that are too much work for one thread. One side's rows with such a key are
/// spread over all threads, and the other side's are copied to all. The spread side was seen to
/// have the key, so the copied rows are known to match, and outer joins need no match flags.
struct HotKeys {
  /// Collective: samples both sides' keys. A join without keys has one, which is hot.
  static HotKeys Find(RankContext& context, const JoinSpec& spec,
                      const BySide<const Source*>& sources);

  EqualityKeys keys;
  std::vector<Side> spread;  ///< For each key.
  std::string description;
};

}  // namespace riffle
