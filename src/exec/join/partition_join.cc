#include "exec/join/partition_join.h"

#include <arrow/type.h>

#include "base/hash.h"
#include "shuffle/exchange.h"

namespace riffle {
namespace {

using Stores = PartitionJoin::Stores;
using Stream = std::function<void(const BatchSink&)>;

/// Marks a partition that cutting has failed to shrink.
constexpr int kIndivisible = -1;

/// Up to here, reading the other side again costs less than writing and reading both.
constexpr int64_t kFewChunks = 2;

Side SmallerOf(const Stores& stores, int partition) {
  return SmallerSide({stores[kLeft]->extents()[partition], stores[kRight]->extents()[partition]});
}

int64_t NeededBytes(const PartitionJoin& work, const Stores& stores, int partition) {
  return work.join.IndexedBytes(stores[SmallerOf(stores, partition)]->extents()[partition]);
}

int64_t ChunksFor(const PartitionJoin& work, int64_t needed_bytes) {
  return CeilDiv(needed_bytes, work.context.tuning.work_bytes / 2);
}

BatchSink Widening(const PartitionJoin& work, Side side, const BatchSink& sink) {
  return [&work, side, &sink](Batch batch) {
    sink(Scattered(std::move(batch), work.columns[side], work.schemas[side]->num_fields()));
  };
}

void JoinInChunks(const PartitionJoin& work, Side built_side, const PartitionStore& store,
                  int partition, int64_t chunks, const Stream& read_probe) {
  const JoinRules& rules = work.rules;
  const JoinOutput& output = work.output;
  const Side probe_side = Other(built_side);
  const auto for_each_probe = [&](const BatchSink& sink) {
    read_probe(Widening(work, probe_side, sink));
  };
  const Extent& extent = store.extents()[partition];
  if (extent.rows == 0) {
    if (!rules.unmatched[probe_side]) return;
    return for_each_probe([&](const Batch& probe) {
      output.EmitAlone(rules, probe_side, probe, Buffer::Filled(probe.rows, 0));
    });
  }

  std::vector<bool> matched_earlier;
  int64_t unbuilt_rows = extent.rows;
  const BatchSink join_chunk = [&](Batch chunk) {
    const bool is_last = (unbuilt_rows -= chunk.rows) == 0;
    const BuiltSide built(work.context, work.join, built_side, std::move(chunk), work.method);
    BuiltMarks marks = rules.KeepsAlone(built_side) ? built.NewMarks() : BuiltMarks();
    const ProbeGoals goals{rules.pairs ? &output : nullptr, rules.KeepsAlone(probe_side),
                           marks.flags ? &marks : nullptr};
    size_t seen = 0;
    for_each_probe([&](const Batch& probe) {
      const Buffer matched = built.Probe(probe, goals);
      if (!goals.probe_flags) return;
      if (chunks > 1) {
        matched_earlier.resize(std::max<size_t>(matched_earlier.size(), seen + probe.rows));
        for (int64_t row = 0; row < probe.rows; ++row, ++seen) {
          matched_earlier[seen] = (matched.data()[row] |= matched_earlier[seen]) != 0;
        }
      }
      if (is_last) output.EmitAlone(rules, probe_side, probe, matched);
    });
    if (!marks.flags) return;
    output.EmitAlone(rules, built_side, built.rows(), marks.flags.Slice(0, built.rows().rows));
  };
  store.Read(partition, work.columns[built_side],
             chunks > 1 ? CeilDiv(extent.bytes, chunks) : INT64_MAX,
             Widening(work, built_side, join_chunk));
}

}  // namespace

void PartitionJoin::Run(const Stores& stores, int partition, int depth) const {
  constexpr int64_t kMostPieces = 64;
  const int64_t needed_bytes = NeededBytes(*this, stores, partition);
  const int64_t chunks = ChunksFor(*this, needed_bytes);
  if (chunks <= kFewChunks || depth == kIndivisible || join.keys.empty()) {
    const Side built = SmallerOf(stores, partition);
    return JoinInChunks(*this, built, *stores[built], partition, chunks,
                        [&](const BatchSink& sink) {
                          stores[Other(built)]->Read(partition, columns[Other(built)],
                                                     context.tuning.batch_bytes, sink);
                        });
  }

  const uint32_t count = std::min(2 * chunks, kMostPieces);
  BySide<std::unique_ptr<PartitionStore>> pieces;
  for (const Side side : kSides) {
    pieces[side] =
        Subdivide(context, schemas[side], *stores[side], partition, count,
                  [&](const Batch& batch, uint64_t position) {
                    const EqualityKeys keys = join.KeysOf(side, batch);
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
        NeededBytes(*this, smaller, piece) < needed_bytes / 4 * 3 ? depth + 1 : kIndivisible);
    for (const auto& store : pieces) store->Release(piece);
  }
}

void PartitionJoin::RunInPlace(Stores stores, const Source& in_place, int partition) const {
  const Side stored = stores[kLeft] != nullptr ? kLeft : kRight;
  const Side streamed = Other(stored);
  const int64_t chunks = ChunksFor(*this, join.IndexedBytes(stores[stored]->extents()[partition]));
  if (chunks <= kFewChunks) {
    return JoinInChunks(
        *this, stored, *stores[stored], partition, chunks,
        [&](const BatchSink& sink) { in_place.Read(partition, columns[streamed], sink); });
  }
  PartitionStore copy(context, *schemas[streamed], 0, partition + 1, context.tuning.work_bytes / 2);
  uint64_t position = 0;
  in_place.Read(partition, FirstIndices(schemas[streamed]->num_fields()),
                [&](const Batch& batch) { copy.Add(Block::Encode(batch, partition, position++)); });
  copy.ShrinkTo(0);
  copy.Seal();
  stores[streamed] = &copy;
  Run(stores, partition);
}

}  // namespace riffle
