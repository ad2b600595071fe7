#pragma once

#include <optional>
#include <vector>

#include "columns/batch.h"
#include "comm/rank_context.h"

// A window's sorted rows are cut into pieces that a thread can hold. Here a "group" is the rows of
// one PARTITION BY key, "peers" are those of a group with one ORDER BY key, and a position counts
// sorted rows. A piece is either whole groups or within one group, and likewise for peers. So
// where a group or its peers reach beyond a piece, they end where another piece does.

namespace riffle {

/// What a row begins. Each implies the one before.
enum Start : uint8_t { kNothingNew, kNewPeers, kNewGroup };

/// The Start of each row, from sorted keys of which the first `group_keys` tell groups apart.
Column StartsOf(const Batch& keys, std::span<const TypePtr> types, size_t group_keys);

struct Piece {
  struct Run {
    int size() const { return end - first; }

    int first;
    int end;
  };

  int64_t rows;
  int32_t rank;
  uint32_t slot;         ///< Its partition in that rank's store.
  uint32_t later_peers;  ///< How many rows but the first begin peers or a group.

  // The directory works these out.
  int64_t begin = 0;  ///< A position.
  int64_t end = 0;
  Run group{};  ///< The pieces that it shares a group with, and itself.
  Run peers{};
  int64_t earlier_peers = 0;  ///< How many sets of peers its first row's group has before that.
};

/// What one window function knows of pieces without their rows.
struct Summaries {
  std::vector<uint8_t> is_given;  ///< For each piece.
  Batch values;                   ///< A row for each piece that has one.
};

/// Describes consecutive pieces.
struct Survey {
  /// There must be a part.
  static Survey Join(std::span<const Survey> parts);

  std::vector<Piece> pieces;
  Batch edges;                       ///< The keys of each piece's first and last row.
  std::vector<Summaries> summaries;  ///< For each function.
};

struct SurveyTypes {
  Survey Empty() const;

  std::vector<TypePtr> keys;
  size_t group_keys;
  std::vector<std::vector<ColumnType>> summaries;
};

/// The pieces of this rank, and of the ranks that it shares a group with.
class Directory : public Survey {
 public:
  /// Collective.
  Directory(RankContext& context, const Survey& own, const SurveyTypes& types);

  int first_own() const { return first_own_; }

  /// The piece that holds a row, or the number of pieces for the position after the last.
  int PieceAt(int64_t position) const;

  int64_t BeginOf(Piece::Run run) const { return pieces[run.first].begin; }
  int64_t EndOf(Piece::Run run) const { return pieces[run.end - 1].end; }

 private:
  void LinkPieces(const SurveyTypes& types);

  int first_own_ = 0;
};

/// Sends each rank its message, if there is one, and returns those from each. Collective.
std::vector<Buffer> SendToRanks(RankContext& context, const std::vector<Buffer>& messages);

}  // namespace riffle
