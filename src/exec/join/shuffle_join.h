#pragma once

#include <memory>
#include <optional>
#include <string>

#include "exec/join/choose_join.h"
#include "exec/join/hash_router.h"
#include "exec/join/joined_source.h"
#include "shuffle/exchange.h"

// All functions here but the accessors, Save and Load are collective.

namespace riffle {

/// All that is decided about a join that exchanges its sides. A checkpoint keeps it.
struct ShuffleLayout {
  /// Samples the sides. It follows the partitioning that one of them has, if that serves.
  static ShuffleLayout Choose(RankContext& context, const PreparedJoin& join, JoinChoice choice,
                              const BySide<const Source*>& sources);

  std::string Save() const;
  static ShuffleLayout Load(std::string_view bytes);

  JoinChoice choice;
  uint32_t partitions = 0;
  bool is_by_intervals = false;
  bool narrows_second = false;  ///< Whether the first side's keys went to the other's scans.
  std::string routing;          ///< The hot keys, or the ranges of the intervals.
};

/// Takes both sides through an exchange each, the layout's smaller one first. Each split of the
/// result is a partition, which is joined when it is read.
class ShuffleJoin {
 public:
  /// All steps at once, outside any stage.
  static std::unique_ptr<Source> Run(RankContext& context, std::shared_ptr<const PreparedJoin> join,
                                     const ShuffleLayout& layout,
                                     BySide<std::unique_ptr<Source>> sources);

  ShuffleJoin(RankContext& context, std::shared_ptr<const PreparedJoin> join,
              const ShuffleLayout& layout);

  const JoinRouter& router() const { return *sides_.router; }

  /// Replaces a side by what is to be exchanged, and says how to route that.
  Router Prepare(Side side, std::unique_ptr<Source>& source);

  /// Takes a side's sealed store. Unless it `is_fresh`, an earlier run routed some of its rows.
  void Accept(Side side, std::unique_ptr<PartitionStore> store, bool is_fresh);

  /// The rows of a side that has been accepted, as often as they were copied.
  std::unique_ptr<Source> StoredRows(Side side) const;

  /// Takes the second side as it is, if its splits are the partitions already.
  bool AcceptInPlace(std::unique_ptr<Source>& second);

  /// Makes room for the second side, and a Bloom filter for it if that pays; says whether it does.
  bool ExpectSecond(const BySide<Extent>& extents);

  /// The rows that the Bloom filter has dropped on all ranks.
  int64_t CountFilteredRows() const;

  std::unique_ptr<Source> Finish() &&;

 private:
  RankContext& context_;
  Side first_;
  uint32_t partitions_;
  ExchangedSides sides_;
  HashRouter* hash_router_ = nullptr;
  Reservation filter_memory_;
  std::optional<BloomFilter> filter_;
};

}  // namespace riffle
