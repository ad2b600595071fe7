#pragma once

#include "plan/plan.h"

namespace riffle {

struct RankContext;

/// Each scan of a plan once, but not those behind cached tables.
std::vector<const ScanNode*> ScansOf(const Plan& plan);

/// The files that a condition on the dataset's columns leaves of `files`, judged by their key=value
/// folders alone. They are places in its listing, which the dataset need not have opened.
/// `columns` are the dataset's columns for which folder names are to be believed.
std::vector<uint32_t> FilesPassing(const Dataset& dataset, const std::vector<int>& columns,
                                   const ExprPtr& condition, std::vector<uint32_t> files);

/// Collective. The files of its listing, in order, without which an optimized plan's scans of the
/// dataset could give other rows.
std::vector<uint32_t> FilesNeeded(RankContext& context, const Plan& plan, const Dataset& dataset);

}  // namespace riffle
