#pragma once

#include "plan/plan.h"

// Plans from what users name. These check their arguments against the input's schema.

namespace riffle {

PlanPtr PlanScan(std::shared_ptr<const Dataset> dataset);
PlanPtr PlanGenerate(const GeneratedTable& table);
PlanPtr PlanSort(const PlanPtr& input, const std::vector<SortOrder>& keys);
PlanPtr PlanLimit(const PlanPtr& input, int64_t rows, int64_t offset = 0);
PlanPtr PlanJoin(const PlanPtr& left, const PlanPtr& right, const JoinOptions& options);
PlanPtr PlanRepartition(const PlanPtr& input, int64_t parts,
                        const std::vector<std::string>& columns);

/// The parts that a plan's rows end up in; null if it asks for none.
const RepartitionNode* PartsOf(const Plan& plan);

/// The columns that will name key=value folders.
std::vector<int> FindFolderColumns(const Plan& table, const std::vector<std::string>& names);

/// Brings the rows of each folder together, keeping their order and any parts that were asked for.
PlanPtr PlanFolders(const PlanPtr& input, const std::vector<int>& columns);

}  // namespace riffle
