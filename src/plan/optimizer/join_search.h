#pragma once

#include <functional>
#include <vector>

#include <boost/dynamic_bitset.hpp>

namespace riffle::optimizer {

/// Some of the tables that are being joined.
using Tables = boost::dynamic_bitset<>;

struct JoinGraph {
  struct Table {
    Tables neighbours;  ///< Those that it has a key with.

    /// The right side of a left, semi, anti or mark join. It joins by itself, from the right, to
    /// rows that have all the tables that it `needs`.
    bool is_attached = false;
    Tables needs;
  };

  std::vector<Table> tables;
  std::function<double(const Tables&)> rows;  ///< Of a join; of one table, its own.
};

/// Joins two results. The tables are results 0 to n - 1, and each step's is the next.
struct JoinStep {
  int left;
  int right;
};

/// The cheapest tree of joins for a few tables, and a good one for many.
std::vector<JoinStep> SearchJoinOrder(const JoinGraph& graph);

}  // namespace riffle::optimizer
