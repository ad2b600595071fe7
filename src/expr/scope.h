#pragma once

#include <deque>
#include <unordered_map>

#include "expr/kernel.h"

namespace riffle {

/// What is known of some expressions while they are evaluated for one batch.
class Evaluation {
 public:
  /// Stands for all parts that are the same.
  struct Node {
    const Expr* expr;
    std::vector<Node*> args;
    int uses = 0;
    bool can_fail = false;
    bool is_light = true;  ///< Costs less for a row than picking the row out does.

    // The latest dictionary that the call ran on, and what it gave; none if it failed.
    std::shared_ptr<const Column> dictionary;
    std::optional<Column> by_code;
  };

  explicit Evaluation(const Batch& batch) : batch_(batch) {}

  Node& Add(const Expr& expr);
  Node& NodeOf(const Expr& expr) const { return *by_address_.at(&expr); }
  const Batch& batch() const { return batch_; }

 private:
  const Batch& batch_;
  std::deque<Node> nodes_;
  std::unordered_map<const Expr*, Node*> by_address_;
  std::unordered_multimap<uint64_t, Node*> by_hash_;
};

/// Evaluates expressions for some rows of a batch, which are at least one.
class Scope {
 public:
  Scope(Evaluation& evaluation, int64_t first_row, int64_t rows);

  /// For some of the parent's rows, which ascend.
  Scope(Scope& parent, Rows rows);

  /// A value for each row, or one for all.
  Column Get(const Expr& expr) { return Get(evaluation_.NodeOf(expr)); }

  /// The same for some of the rows, which ascend.
  Column Get(const Expr& expr, Rows rows);

  /// Whether, if only `wanted` rows matter, the others had better be or must be left out.
  bool ShouldNarrow(const Expr& expr, int64_t wanted) const;

  int64_t rows() const { return rows_; }

 private:
  using Node = Evaluation::Node;

  Column Get(Node& node);
  Column Compute(Node& node);
  Column Apply(Node& node);

  /// Runs a function of one coded column and constants on the dictionary, if that is cheaper.
  std::optional<Column> ApplyToDictionary(Node& node, const Inputs& in) const;

  Evaluation& evaluation_;
  int64_t rows_;
  int64_t rows_like_these_;  // In the whole batch, if its other slices are like this one.
  int64_t first_row_ = 0;
  Scope* parent_ = nullptr;
  Rows parent_rows_;
  std::unordered_map<const Node*, Column> kept_;
};

}  // namespace riffle
