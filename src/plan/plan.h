#pragma once

#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "io/dataset.h"
#include "io/generators.h"
#include "kernels/key_column.h"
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

/// What to compute, with every name resolved. Immutable, and the same on every rank.
struct Plan {
  std::variant<ScanNode, GenerateNode, SortNode, LimitNode> node;
  SchemaPtr schema;
  std::string name;  ///< What messages call the table.
};

// These check their arguments against the input's schema.
PlanPtr PlanScan(std::shared_ptr<const Dataset> dataset, const std::vector<std::string>& inputs);
PlanPtr PlanGenerate(const GeneratedTable& table);
PlanPtr PlanSort(const PlanPtr& input, const std::vector<SortOrder>& keys);
PlanPtr PlanLimit(const PlanPtr& input, int64_t rows);

}  // namespace riffle
