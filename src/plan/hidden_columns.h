#pragma once

#include <map>

#include "io/hidden_columns.h"
#include "plan/plan.h"

namespace riffle {

/// Carries hidden columns up from a plan's scans, through steps that keep rows apart.
class HiddenColumnCarrier {
 public:
  explicit HiddenColumnCarrier(std::vector<HiddenColumn> columns) : columns_(std::move(columns)) {}

  /// The plan with the columns after its own; null if a row has no one origin, as after a join.
  /// Rows that are not from files get an empty path and NULLs. What plans share stays shared.
  PlanPtr Widen(const PlanPtr& plan);

 private:
  PlanPtr WidenNode(const PlanPtr& plan);

  std::vector<HiddenColumn> columns_;
  std::map<PlanPtr, PlanPtr> widened_;
};

/// Whether any of its rows come from a scan.
bool ReadsFiles(const Plan& plan);

/// Adds each of `names` that is a hidden column and no real one, under that name.
PlanPtr PlanWithHiddenColumns(PlanPtr plan, const std::vector<std::string>& names);

}  // namespace riffle
