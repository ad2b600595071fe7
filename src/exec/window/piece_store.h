#pragma once

#include <map>
#include <memory>

#include "exec/window/directory.h"
#include "store/partition_store.h"

namespace riffle {

/// The rows of a rank's pieces, and of those that it borrows from other ranks. Both may spill.
/// Rows have the columns of the window's input, and then their Start.
class PieceStore {
 public:
  PieceStore(RankContext& context, const arrow::Schema& input, uint32_t slots);

  /// Stores rows as the pieces that `cuts` says, whose partitions are slots. Thread-safe.
  void Add(const Batch& rows, const Grouping& cuts);
  void Seal() { own_.Seal(); }

  /// Fetches pieces of other ranks, and serves theirs. Collective.
  void Borrow(const std::vector<Piece>& wanted);

  /// A batch of full width in which only these columns and the Starts are filled.
  Batch Read(const Piece& piece, std::vector<int> columns) const;

  void Release(uint32_t slot) { own_.Release(static_cast<int>(slot)); }

 private:
  RankContext& context_;
  SchemaPtr schema_;
  PartitionStore own_;
  std::unique_ptr<PartitionStore> borrowed_;
  std::map<std::pair<int, uint32_t>, int> borrowed_slots_;  // By their rank and slot there.
};

}  // namespace riffle
