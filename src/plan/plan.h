#pragma once

#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "expr/generator_call.h"
#include "expr/window_call.h"
#include "io/generators.h"
#include "kernels/key_column.h"
#include "plan/join_spec.h"
#include "riffle/options.h"

// Columns are known by their place in a node's input; names are only for people and outputs.

namespace riffle {

struct Dataset;
struct HeldTable;
class KeyFilter;
struct Plan;
using PlanPtr = std::shared_ptr<const Plan>;

struct ScanNode {
  std::shared_ptr<const Dataset> dataset;
  std::vector<int> columns;  ///< Of the dataset, whose hidden ones follow the others.
  ExprPtr filter;            ///< Over the dataset's columns; may be null. The scan applies it all.

  /// What a join above has found out, while the plan runs, about the rows that it can use.
  struct Narrowing {
    std::vector<int> columns;  ///< Of the scan's result.
    std::shared_ptr<const KeyFilter> filter;
    int64_t keys;     ///< About how many it lets through.
    uint64_t origin;  ///< Tells apart the joins that they come from.
  };
  std::vector<Narrowing> narrowings;
};

struct GenerateNode {
  GeneratedTable table;
};

struct ValuesNode {
  Batch rows;
};

struct HeldNode {
  std::shared_ptr<const HeldTable> table;
};

/// One BIGINT column.
struct RangeNode {
  int64_t first;
  int64_t step;
  int64_t rows;
};

struct FilterNode {
  PlanPtr input;
  ExprPtr condition;
};

struct ProjectNode {
  PlanPtr input;
  Exprs columns;
};

/// Adds a BIGINT column that counts the rows from 0.
struct NumberRowsNode {
  PlanPtr input;
};

/// Adds the generator's columns, repeating or dropping each row.
struct ExplodeNode {
  PlanPtr input;
  GeneratorCall generator;
};

/// Gives the rows that a user's function makes of each batch.
struct MapBatchesNode {
  PlanPtr input;
  std::string name;  ///< Tells the functions of a session apart.
  std::function<Batch(const Batch&)> map;
  bool is_deterministic = true;
};

/// Gives each row once for each projection, as grouping sets need.
struct ExpandNode {
  PlanPtr input;
  std::vector<Exprs> projections;
};

/// Gives the keys, then the results. Without keys there is always one row.
struct AggregateNode {
  PlanPtr input;
  Exprs keys;
  std::vector<AggregateCall> calls;
};

/// Adds a column for each call. The order of its rows is open.
struct WindowNode {
  PlanPtr input;
  std::vector<int> partition;
  std::vector<SortKey> order;
  std::vector<WindowCall> calls;
};

struct SortNode {
  PlanPtr input;
  std::vector<SortKey> keys;
};

/// The first rows of a stable sort.
struct TopNode {
  PlanPtr input;
  std::vector<SortKey> keys;
  int64_t rows;
};

struct LimitNode {
  PlanPtr input;
  int64_t rows;  ///< INT64_MAX for all.
  int64_t offset = 0;
};

struct JoinNode {
  BySide<PlanPtr> inputs;
  JoinSpec spec;
};

/// Runs `subquery` for each row of `input`, which its outer columns refer to, and adds columns.
/// The optimizer turns it into joins.
struct SubqueryNode {
  enum Kind {
    kScalar,        ///< Its one value, or NULL; a second row is an error.
    kExists,        ///< A BOOLEAN.
    kIn,            ///< A three-valued BOOLEAN: whether `needles` equal the columns of a row.
    kLateral,       ///< Its columns, for each of its rows.
    kOuterLateral,  ///< The same, with NULLs if it has none.
  };

  PlanPtr input;
  PlanPtr subquery;
  Kind kind;
  Exprs needles;  ///< Over `input`, with the types of the subquery's columns.
};

/// UNION ALL of inputs whose columns have the same types.
struct UnionNode {
  std::vector<PlanPtr> inputs;
};

struct RepartitionNode {
  PlanPtr input;
  uint32_t parts;  ///< 0 leaves the number to riffle.
  std::vector<int> columns;
  std::vector<SortKey> order_within;  ///< Of each part's rows; by default the input's.
};

/// Computed once and kept in the partition store, for all that refer to this very Plan.
struct SharedNode {
  PlanPtr input;
};

/// A table that CACHE TABLE keeps from statement to statement. Its plan is already optimized.
struct CachedNode {
  struct Rows;
  PlanPtr definition;
  std::shared_ptr<std::shared_ptr<Rows>> rows;  ///< Filled when it is first read.
};

/// What to compute, with every name resolved. Immutable, and the same on every rank.
struct Plan {
  std::variant<ScanNode, GenerateNode, ValuesNode, HeldNode, RangeNode, FilterNode, ProjectNode,
               NumberRowsNode, ExplodeNode, MapBatchesNode, ExpandNode, AggregateNode, WindowNode,
               SortNode, TopNode, LimitNode, JoinNode, SubqueryNode, UnionNode, RepartitionNode,
               SharedNode, CachedNode>
      node;
  SchemaPtr schema;
  std::string name;  ///< What messages call the table.

  template <class Node>
  const Node* As() const {
    return std::get_if<Node>(&node);
  }
};

std::vector<PlanPtr> InputsOf(const Plan& plan);

/// The node without its inputs, on one line, with all that decides its result.
std::string DescribeNode(const Plan& plan);
std::string Describe(const std::vector<SortKey>& keys, const arrow::Schema& schema);
std::string Describe(const std::vector<int>& columns, const arrow::Schema& schema);

/// The same for plans that do the same to files of the same names, in any process.
uint64_t Fingerprint(const Plan& plan);

}  // namespace riffle
