#include "exec/scan_stage.h"

#include <fmt/format.h>

#include "io/scan.h"
#include "shuffle/exchange.h"

namespace riffle {

Pipeline Lower(Stages& stages, const ScanNode& node, const Plan& plan) {
  RankContext& context = stages.context();
  Pipeline scan{Scan(context, node.dataset), "scan " + plan.name};
  const Extent total = TotalExtent(context, *scan.source);
  scan.details = {fmt::format("{} file(s), {} rows, about {} in memory", node.dataset->paths.size(),
                              total.rows, FormatByteSize(total.bytes))};
  return scan;
}

Pipeline Lower(Stages& stages, const GenerateNode& node, const Plan& plan) {
  RankContext& context = stages.context();
  return {Generate(context, node.table),
          "generate " + plan.name,
          {fmt::format("{} rows", node.table.rows)}};
}

}  // namespace riffle
