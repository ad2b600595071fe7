#include "plan/optimizer/join_search.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <queue>
#include <tuple>

namespace riffle::optimizer {
namespace {

constexpr size_t kMaxExhaustiveTables = 10;

/// For a cross join that another order avoids: with a guess that is too low, it is ruinous.
constexpr double kCrossPenalty = 1e4;

constexpr double kNever = std::numeric_limits<double>::infinity();

/// In rows scanned. A probe costs more as the hash table outgrows the caches, and most once both
/// sides are exchanged.
double JoinCost(double left, double right, double result, bool has_key) {
  constexpr double kBuild = 3;
  constexpr double kRowsInCache = 30e3;
  const auto [small, large] = std::minmax(left, right);
  if (!has_key) return result + small * large;
  return result + kBuild * small + large * std::min(0.5 + small / kRowsInCache / 8, 2.0);
}

/// Dynamic programming over all sets of tables.
class Exhaustive {
 public:
  explicit Exhaustive(const JoinGraph& graph)
      : count_(graph.tables.size()), best_(size_t{1} << count_) {
    unsigned attached = 0;
    for (size_t i = 0; i < count_; ++i) attached |= graph.tables[i].is_attached << i;
    for (unsigned set = 1; set < best_.size(); ++set) {
      const JoinGraph::Table& first = graph.tables[std::countr_zero(set)];
      Best& best = best_[set];
      best.neighbours = best_[set & (set - 1)].neighbours | first.neighbours.to_ulong();
      best.needs = best_[set & (set - 1)].needs | first.needs.to_ulong();
      const bool is_table = std::has_single_bit(set);
      if (!is_table && ((best.needs & ~set) != 0 || (set & ~attached) == 0)) continue;
      best.rows = graph.rows(Tables(count_, set));
      if (is_table) best.cost = 0;
      for (unsigned right = (set - 1) & set; right != 0; right = (right - 1) & set) {
        const unsigned left = set ^ right;
        const bool is_right_attached = (right & ~attached) == 0;
        if ((left & ~attached) != 0 && (is_right_attached || right > left)) Try(left, right);
      }
    }
  }

  std::vector<JoinStep> Steps() const {
    std::vector<JoinStep> steps;
    AddSteps(best_.size() - 1, steps);
    return steps;
  }

 private:
  struct Best {
    double cost = kNever;
    double rows = 0;
    unsigned right = 0;
    unsigned neighbours = 0;
    unsigned needs = 0;
  };

  void Try(unsigned left, unsigned right) {
    Best& best = best_[left | right];
    const double inputs = best_[left].cost + best_[right].cost;
    if (inputs >= best.cost) return;
    const bool has_key = (best_[right].neighbours & left) != 0;
    const bool could_have_key =
        (best_[left].neighbours & ~left) != 0 && (best_[right].neighbours & ~right) != 0;
    const double cost = inputs + JoinCost(best_[left].rows, best_[right].rows, best.rows, has_key) *
                                     (!has_key && could_have_key ? kCrossPenalty : 1);
    if (cost >= best.cost) return;
    best.cost = cost;
    best.right = right;
  }

  int AddSteps(unsigned set, std::vector<JoinStep>& steps) const {
    if (std::has_single_bit(set)) return std::countr_zero(set);
    const int left = AddSteps(set ^ best_[set].right, steps);
    const int right = AddSteps(best_[set].right, steps);
    steps.push_back({left, right});
    return count_ + steps.size() - 1;
  }

  size_t count_;
  std::vector<Best> best_;
};

/// Again and again, takes the join with the smallest result, and one without a key only if it must.
class Greedy {
 public:
  explicit Greedy(const JoinGraph& graph) : graph_(graph) {
    for (size_t i = 0; i < graph.tables.size(); ++i) {
      Tables one(graph.tables.size());
      one.set(i);
      Add({one, graph.tables[i].neighbours, graph.rows(one)});
    }
  }

  std::vector<JoinStep> Steps() {
    std::vector<JoinStep> steps;
    while (steps.size() + 1 < graph_.tables.size()) {
      const auto [keyless, rows, left, right] = joins_.top();
      joins_.pop();
      if (results_[left].is_used || results_[right].is_used) continue;
      results_[left].is_used = results_[right].is_used = true;
      steps.push_back({left, right});
      const Tables tables = results_[left].tables | results_[right].tables;
      Add({tables, results_[left].neighbours | results_[right].neighbours, graph_.rows(tables)});
    }
    return steps;
  }

 private:
  struct Result {
    Tables tables;
    Tables neighbours;
    double rows;
    bool is_used = false;
  };
  using Candidate = std::tuple<bool, double, int, int>;

  bool IsAttached(size_t result) const {
    return result < graph_.tables.size() && graph_.tables[result].is_attached;
  }

  void Add(Result result) {
    results_.push_back(std::move(result));
    const int last = results_.size() - 1;
    for (int other = 0; other < last; ++other) {
      if (results_[other].is_used) continue;
      const int right = IsAttached(other) ? other : last;
      const int left = other + last - right;
      const Tables& have = results_[left].tables;
      if (IsAttached(left) ||
          (IsAttached(right) && !graph_.tables[right].needs.is_subset_of(have))) {
        continue;
      }
      const bool has_key = IsAttached(right) || results_[right].neighbours.intersects(have);
      joins_.emplace(!has_key,
                     has_key ? graph_.rows(have | results_[right].tables)
                             : results_[left].rows * results_[right].rows,
                     left, right);
    }
  }

  const JoinGraph& graph_;
  std::vector<Result> results_;
  std::priority_queue<Candidate, std::vector<Candidate>, std::greater<>> joins_;
};

}  // namespace

std::vector<JoinStep> SearchJoinOrder(const JoinGraph& graph) {
  return graph.tables.size() <= kMaxExhaustiveTables ? Exhaustive(graph).Steps()
                                                     : Greedy(graph).Steps();
}

}  // namespace riffle::optimizer
