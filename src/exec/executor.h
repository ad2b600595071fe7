#pragma once

#include <string>

#include "exec/profile.h"
#include "plan/plan.h"

namespace riffle {

class OutputKeeper;

/// Runs a plan stage by stage and commits its output. Collective. A saved table has a `keeper`.
void Execute(RankContext& context, Profile& profile, const PlanPtr& plan,
             const WriteOptions& options, OutputKeeper* keeper = nullptr);

/// What a checkpoint knows that write by.
std::string SpellWrite(const Plan& plan, const WriteOptions& options);

/// Refuses an output that no table could be written to. Collective.
void CheckOutput(RankContext& context, const WriteOptions& options);

/// Describes the stages that Execute would run. Collective.
std::string Explain(RankContext& context, const PlanPtr& plan, const WriteOptions& options);

/// Computes all rows, keeps none, and describes the stages with their figures. Collective.
std::string Analyze(RankContext& context, Profile& profile, const Plan& plan);

}  // namespace riffle
