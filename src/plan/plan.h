#pragma once

#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "io/dataset.h"
#include "io/generators.h"
#include "kernels/key_column.h"
#include "plan/join_spec.h"
#include "riffle/options.h"

namespace riffle {

struct Plan;
using PlanPtr = std::shared_ptr<const Plan>;

struct ScanNode {
  std::shared_ptr<const Dataset> dataset;
};

struct GenerateNode {
  GeneratedTable table;
};

struct SortNode {
  PlanPtr input;
  std::vector<SortKey> keys;
};

struct LimitNode {
  PlanPtr input;
  int64_t rows;
};

struct JoinNode {
  BySide<PlanPtr> inputs;
  JoinSpec spec;
};

struct RepartitionNode {
  PlanPtr input;
  uint32_t parts;
  std::vector<int> columns;
  std::vector<SortKey> order_within;  ///< Of each part's rows; by default the input's.
};

/// What to compute, with every name resolved. Immutable, and the same on every rank.
struct Plan {
  std::variant<ScanNode, GenerateNode, SortNode, LimitNode, JoinNode, RepartitionNode> node;
  SchemaPtr schema;
  std::string name;  ///< What messages call the table.
};

// These check their arguments against the input's schema.
PlanPtr PlanScan(std::shared_ptr<const Dataset> dataset, const std::vector<std::string>& inputs);
PlanPtr PlanGenerate(const GeneratedTable& table);
PlanPtr PlanSort(const PlanPtr& input, const std::vector<SortOrder>& keys);
PlanPtr PlanLimit(const PlanPtr& input, int64_t rows);
PlanPtr PlanJoin(const PlanPtr& left, const PlanPtr& right, const JoinOptions& options);
PlanPtr PlanRepartition(const PlanPtr& input, int64_t parts,
                        const std::vector<std::string>& columns);

/// The columns that will name key=value folders.
std::vector<int> FindFolderColumns(const Plan& table, const std::vector<std::string>& names);

/// Brings the rows of each folder together, keeping their order and any parts that were asked for.
PlanPtr PlanFolders(const PlanPtr& input, const std::vector<int>& columns);

}  // namespace riffle
