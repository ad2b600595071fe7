#pragma once

#include <functional>
#include <memory>

#include "exec/window/piece_store.h"
#include "expr/window/window_functions.h"
#include "plan/plan.h"

namespace riffle {

using Positions = PoolVector<int64_t>;

/// The piece that results are wanted for.
struct OpenPiece {
  const Piece& piece() const { return directory.pieces[index]; }
  const Start* starts() const { return rows.columns.back().as<Start>(); }

  /// For each row, where its group (kNewGroup) or its peers (kNewPeers) begin and end.
  Positions Begins(Start run) const;
  Positions Ends(Start run) const;

  /// Some columns of any piece that has been listed as needed.
  Batch Read(int other, const std::vector<int>& columns) const;

  const Directory& directory;
  const PieceStore& store;
  int index;
  Batch rows;
};

/// Gives the results of some rows of a piece, and adds the memory that they took to `bytes`.
using ResultSlices = std::function<Column(int64_t begin, int64_t count, int64_t& bytes)>;

ResultSlices SlicesOf(Column results);

/// Computes one window function. Thread-safe once it is prepared.
class WindowColumn {
 public:
  using Need = std::function<void(int piece)>;

  virtual ~WindowColumn() = default;

  /// The input's columns that it reads.
  virtual std::vector<int> inputs() const { return {}; }

  /// Whether it tells peers apart.
  virtual bool uses_peers() const = 0;

  /// Whether results may be far larger than their rows, so that few must be asked for at a time.
  virtual bool has_large_results() const { return false; }

  /// One row that may stand in for a piece that lies within one group.
  virtual std::optional<Batch> Summarize(const Batch& /*rows*/) const { return std::nullopt; }
  virtual std::vector<ColumnType> summary_types() const { return {}; }

  /// Both outlive the column's use.
  virtual void Prepare(const Directory& /*directory*/, const Summaries& /*summaries*/) {}

  /// Names at least the pieces whose rows Compute reads for a piece.
  virtual void ListNeeds(const Directory& /*directory*/, int /*piece*/,
                         const Need& /*need*/) const {}

  virtual ResultSlices Compute(const OpenPiece& open) const = 0;
};

std::unique_ptr<WindowColumn> RankingColumn(const WindowCall& call, Ranking ranking);
std::unique_ptr<WindowColumn> ChosenRowColumn(const WindowNode& node, const WindowCall& call,
                                              const RowChoice& choice);
std::unique_ptr<WindowColumn> AggregateColumn(const WindowNode& node, const WindowCall& call);

}  // namespace riffle
