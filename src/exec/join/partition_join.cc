#include "exec/join/partition_join.h"

#include <arrow/type.h>

#include "base/hash.h"
#include "shuffle/exchange.h"

namespace riffle {
namespace {

using Stores = BySide<const PartitionStore*>;

/// Marks a partition that cutting has failed to shrink.
constexpr int kIndivisible = -1;

BySide<Extent> ExtentsOf(const Stores& stores, int partition) {
  return {stores[kLeft]->extents()[partition], stores[kRight]->extents()[partition]};
}

int64_t NeededBytes(const Stores& stores, int partition) {
  const BySide<Extent> extents = ExtentsOf(stores, partition);
  return BuiltBytes(extents[SmallerSide(extents)]);
}

void JoinInChunks(const PartitionJoin& join, const Stores& stores, int partition, int64_t chunks) {
  const auto& [context, spec, rules, method, output] = join;
  const BySide<Extent> extents = ExtentsOf(stores, partition);
  const Side built_side = SmallerSide(extents);
  const Side probe_side = Other(built_side);
  const Extent& built_extent = extents[built_side];
  const auto read = [&](Side side, int64_t most_bytes, const BatchSink& sink) {
    stores[side]->Read(partition, FirstIndices(spec.inputs[side]->num_fields()), most_bytes, sink);
  };
  const Tuning& tuning = context.tuning;
  if (built_extent.rows == 0) {
    if (!rules.unmatched[probe_side]) return;
    return read(probe_side, tuning.batch_bytes, [&](const Batch& probe) {
      output.EmitAlone(rules, probe_side, probe, Buffer::Filled(probe.rows, 0).view(), tuning);
    });
  }

  std::vector<bool> matched_earlier(
      chunks > 1 && rules.KeepsAlone(probe_side) ? extents[probe_side].rows : 0);
  int64_t unbuilt_rows = built_extent.rows;
  read(built_side, CeilDiv(built_extent.bytes, chunks), [&](Batch chunk) {
    const bool is_last = (unbuilt_rows -= chunk.rows) == 0;
    const BuiltSide built(spec, built_side, std::move(chunk), method);
    const Buffer built_matched = Buffer::Filled(built.rows().rows, 0);
    auto earlier = matched_earlier.begin();
    read(probe_side, tuning.batch_bytes, [&](const Batch& probe) {
      const PoolVector<Match> matches = built.Find(JoinKeysOf(spec, probe_side, probe));
      if (rules.pairs) built.EmitPairs(probe, matches, tuning, output);
      if (rules.KeepsAlone(built_side)) built.MarkMatched(matches, built_matched.data());
      if (!rules.KeepsAlone(probe_side)) return;
      const Buffer matched = MatchedFlags(matches);
      for (int64_t row = 0; row < probe.rows && !matched_earlier.empty(); ++row, ++earlier) {
        *earlier = (matched.data()[row] |= *earlier) != 0;
      }
      if (is_last) output.EmitAlone(rules, probe_side, probe, matched.view(), tuning);
    });
    output.EmitAlone(rules, built_side, built.rows(), built_matched.view(), tuning);
  });
}

}  // namespace

void PartitionJoin::Run(const Stores& stores, int partition, int depth) const {
  constexpr int64_t kMostPieces = 64;
  const int64_t needed_bytes = NeededBytes(stores, partition);
  const int64_t chunks = CeilDiv(needed_bytes, context.tuning.work_bytes / 2);
  // Reading the other side again costs less than writing and reading both.
  if (chunks <= 2 || depth == kIndivisible) return JoinInChunks(*this, stores, partition, chunks);

  const uint32_t count = std::min(2 * chunks, kMostPieces);
  BySide<std::unique_ptr<PartitionStore>> pieces;
  for (const Side side : kSides) {
    pieces[side] =
        Subdivide(context, spec.inputs[side], *stores[side], partition, count,
                  [&](const Batch& batch, uint64_t position) {
                    const EqualityKeys keys = JoinKeysOf(spec, side, batch);
                    const Buffer validity = keys.Validity();
                    PoolVector<uint32_t> targets;
                    for (const uint64_t hash : keys.Hashes(depth + 1)) {
                      const size_t row = targets.size();
                      const bool is_null = validity && validity.data()[row] == 0;
                      targets.push_back(ScaleTo(is_null ? Mix(position + row) : hash, count));
                    }
                    return Grouping::Of(targets, count);
                  });
  }
  const Stores smaller = {pieces[kLeft].get(), pieces[kRight].get()};
  for (int piece = 0; piece < count; ++piece) {
    Run(smaller, piece,
        NeededBytes(smaller, piece) < needed_bytes / 4 * 3 ? depth + 1 : kIndivisible);
    for (const auto& store : pieces) store->Release(piece);
  }
}

}  // namespace riffle
