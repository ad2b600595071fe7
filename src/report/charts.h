#pragma once

#include "report/html.h"
#include "report/job_profile.h"

// Each chart has a bounded number of shapes however many ranks there are. Shapes are SVG that
// stretches with the window, and labels are HTML, which keeps its size.

namespace riffle::report {

/// What each rank did, from the job's start to its end.
Html DrawTimeline(const JobProfile& job);

/// A line for each stage, beside the edges that lead its rows to later ones. `is_detailed` says
/// which stages have a section to link to.
Html DrawStageGraph(const JobProfile& job, const std::vector<bool>& is_detailed);

/// The bytes from each rank to each other, over all stages. Empty if the profile lacks them.
Html DrawTraffic(const JobProfile& job);

}  // namespace riffle::report
