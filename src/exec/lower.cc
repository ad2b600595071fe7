#include "base/error.h"
#include "exec/aggregate/aggregate.h"
#include "exec/expand.h"
#include "exec/explode.h"
#include "exec/filter.h"
#include "exec/join/join_stages.h"
#include "exec/kept_rows.h"
#include "exec/limit.h"
#include "exec/map_batches.h"
#include "exec/project.h"
#include "exec/repartition.h"
#include "exec/scan_stage.h"
#include "exec/sort.h"
#include "exec/top/top_k.h"
#include "exec/union.h"
#include "exec/values.h"
#include "exec/window/window.h"

namespace riffle {

Pipeline Lower(Stages& stages, const Plan& plan) {
  const auto lower = [&]<class Node>(const Node& node) -> Pipeline {
    if constexpr (std::is_same_v<Node, SubqueryNode>) {
      Fail("the optimizer has left a subquery in the plan; this is a fault of riffle's");
    } else {
      return Lower(stages, node, plan);
    }
  };
  return stages.AddOperator(plan, [&] { return std::visit(lower, plan.node); });
}

}  // namespace riffle
