#pragma once

#include <deque>
#include <functional>
#include <unordered_map>

#include "plan/optimizer/ids.h"
#include "plan/plan.h"

// The form of a plan that rules work on. An expression's column index is an Id, not a place, and a
// step passes on all of its inputs' columns that it can. So steps move without renumbering.

namespace riffle::optimizer {

struct Relation;
using RelationPtr = std::shared_ptr<const Relation>;

/// Rows that are computed once for all the steps that read them.
struct Shared {
  static constexpr Id kUnread = -1;

  RelationPtr body;
  Ids columns;             ///< Each once, or kUnread.
  bool is_pinned = false;  ///< It is stored as it is: no rule inlines or filters it.
};

/// What a join gives. A mark join makes a BOOLEAN that says whether a left row has a match.
enum class Match { kInner, kLeft, kFull, kSemi, kAnti, kMark };

struct JoinHint {
  JoinStrategy strategy = JoinStrategy::kAuto;
  std::optional<Side> side;
};

struct Relation {
  enum Kind {
    kTable,    ///< made[i] is column places[i] of `origin`, or of its dataset.
    kShared,   ///< made[i] is column places[i] of `shared`.
    kEmpty,    ///< No rows.
    kFilter,   ///< Each of `exprs` sees only the rows for which those before it are true.
    kCompute,  ///< made[i] is exprs[i].
    kNumberRows,
    kExplode,    ///< The generator of `origin`, with `exprs` as its arguments.
    kExpand,     ///< Each row once for each of `variants`, which give `made`.
    kAggregate,  ///< Gives `keys`, and made[i] from calls[i].
    kWindow,     ///< Partitioned by `keys`.
    kSort,
    kLimit,        ///< Of the rows sorted by `order`.
    kJoin,         ///< `exprs` are the terms of its condition.
    kSubquery,     ///< `keys` are the second input's result, and `exprs` the needles. IN makes
                   ///< two columns: whether a row is equal, and whether one is not unequal.
    kUnion,        ///< variants[i] are the columns of inputs[i].
    kRepartition,  ///< By `keys`, into the parts of `origin`.
  };

  Kind kind;
  std::vector<RelationPtr> inputs;
  Ids made;
  Exprs exprs;
  Ids keys;
  std::vector<SortKey> order;
  std::vector<WindowCall> calls;
  std::vector<Exprs> variants;
  Match match = Match::kInner;
  JoinHint hint;
  SubqueryNode::Kind subquery = SubqueryNode::kExists;
  int64_t limit = 0;
  int64_t offset = 0;
  PlanPtr origin;
  Shared* shared = nullptr;
  std::vector<int> places;

  // Set by Make.
  IdSet columns;             ///< All that it can give.
  IdSet reads;               ///< What this step itself reads.
  IdSet outer;               ///< What it and its inputs read of enclosing queries.
  mutable double rows = -1;  ///< Kept by the Estimator.

  const RelationPtr& input() const { return inputs[0]; }
  bool IsJoin(Match wanted) const { return kind == kJoin && match == wanted; }
  bool IsLateral() const {
    return subquery == SubqueryNode::kLateral || subquery == SubqueryNode::kOuterLateral;
  }
};

using Renaming = std::unordered_map<Id, Id>;

/// A query, its shared parts, and the names and types of its columns.
class Query {
 public:
  Id NewColumn(std::shared_ptr<arrow::Field> field);
  Id NewColumn(const std::string& name, const TypePtr& type);
  Ids NewColumnsLike(const Ids& ids);

  const std::shared_ptr<arrow::Field>& FieldOf(Id id) const { return fields_[id]; }
  void SetField(Id id, std::shared_ptr<arrow::Field> field) { fields_[id] = std::move(field); }
  ExprPtr Ref(Id id) const { return refs_[id]; }
  Exprs Refs(const Ids& ids) const;

  /// A column of `input` that has the value, which is added if need be.
  Id ColumnFor(RelationPtr& input, const ExprPtr& value);

  /// Moves `body` to a shared part, and gives a step that reads it under the same ids.
  RelationPtr Share(const RelationPtr& body, const Ids& columns);

  /// The same rows with new ids, which are added to `renaming`. Ids that it has are used as given.
  RelationPtr Copy(const RelationPtr& relation, Renaming& renaming);

  /// The step alone, reading and making other ids.
  Relation Renamed(Relation relation, const Renaming& renaming) const;
  ExprPtr Renamed(const ExprPtr& expr, const Renaming& renaming) const;

  /// The shared parts that are in use, each before those that read it.
  std::vector<Shared*> SharedParts() const;

  /// Applies a rule to each shared part and then to the root.
  void Apply(const std::function<RelationPtr(const RelationPtr&)>& rule);

  RankContext* context = nullptr;  ///< For fetching statistics; without it, known ones serve.
  RelationPtr root;
  Ids outputs;

 private:
  std::vector<std::shared_ptr<arrow::Field>> fields_;
  Exprs refs_;
  std::deque<Shared> shared_;
};

RelationPtr Make(Relation relation);
RelationPtr WithInputs(const RelationPtr& relation, std::vector<RelationPtr> inputs);
RelationPtr MapInputs(const RelationPtr& relation,
                      const std::function<RelationPtr(const RelationPtr&)>& change);

/// Changes each step, after its inputs.
RelationPtr MapUpwards(const RelationPtr& relation,
                       const std::function<RelationPtr(const RelationPtr&)>& change);

/// Visits each step, but not those of shared parts.
void ForEachStep(const Relation& relation, const std::function<void(const Relation&)>& visit);
void ForEachExpr(Relation& relation, const std::function<void(ExprPtr&)>& visit);

/// The input that a column comes from; null if the step makes it or lacks it.
const Relation* InputWith(const Relation& relation, Id id);

// Filter and Compute give `input` if they would do nothing.
RelationPtr Empty(Ids columns);
RelationPtr Filter(const RelationPtr& input, const Exprs& terms);
RelationPtr Compute(const RelationPtr& input, Ids made, Exprs values);
RelationPtr Join(Match match, RelationPtr left, RelationPtr right, const Exprs& terms,
                 Ids mark = {});
RelationPtr Distinct(RelationPtr input, IdSet keys);
RelationPtr Limit(RelationPtr input, int64_t rows, std::vector<SortKey> order = {});

}  // namespace riffle::optimizer
