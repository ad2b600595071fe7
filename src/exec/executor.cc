#include "exec/executor.h"

#include <optional>

#include <arrow/type.h>

#include "base/error.h"
#include "exec/stages.h"
#include "exec/write.h"
#include "plan/verb_plans.h"

namespace riffle {
namespace {

void Run(Stages& stages, const PlanPtr& plan, const WriteOptions& options) {
  RankContext& context = stages.context();
  const Destination destination = Destination::Resolve(context, options, *plan);
  std::optional<StagedOutput> staged;
  if (!stages.only_explains() && destination.kind != Destination::kStandardOutput) {
    staged.emplace(context.comm, destination.path, destination.kind == Destination::kFolder,
                   options.mode == SaveMode::kOverwrite);
  }
  const Pipeline last = Lower(stages, *PlanFolders(plan, destination.folder_columns));
  const bool is_printed = destination.kind == Destination::kStandardOutput;
  const std::string sink = fmt::format("write {} to {}", destination.format->name,
                                       is_printed ? "standard output" : destination.path);
  stages.End(last, sink, [&] {
    if (is_printed) return WriteStandardOutput(context, *last.source, destination);
    const auto write = destination.kind == Destination::kFile ? WriteOneFile : WriteFolder;
    write(context, *last.source, destination, *staged);
  });
  if (staged) staged->Commit();
}

}  // namespace

void CheckOutput(RankContext& context, const WriteOptions& options) {
  arrow::FieldVector fields = {arrow::field("any column", arrow::int64())};
  for (const std::string& key : options.partition_by) {
    fields.push_back(arrow::field(key, arrow::int64()));
  }
  const Plan table{RangeNode{0, 1, 0}, arrow::schema(fields)};
  const Destination destination = Destination::Resolve(context, options, table);
  if (destination.kind == Destination::kStandardOutput) return;
  const StagedOutput trial(context.comm, destination.path, destination.kind == Destination::kFolder,
                           options.mode == SaveMode::kOverwrite);
}

void Execute(RankContext& context, Profile& profile, const PlanPtr& plan,
             const WriteOptions& options) {
  Stages stages(context, &profile);
  Run(stages, plan, options);
}

std::string Explain(RankContext& context, const PlanPtr& plan, const WriteOptions& options) {
  Stages stages(context, nullptr);
  Run(stages, plan, options);
  return stages.explanation() +
         fmt::format("{} rank(s), each with {} thread(s) and {} of memory; spills go to {}\n",
                     context.comm.size(), context.threads, FormatByteSize(context.memory_bytes),
                     Printable(context.scratch.native()));
}

}  // namespace riffle
