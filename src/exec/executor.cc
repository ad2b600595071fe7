#include "exec/executor.h"

#include <optional>

#include <arrow/type.h>
#include <fmt/ranges.h>

#include "base/archive.h"
#include "base/error.h"
#include "base/hash.h"
#include "comm/early_stop.h"
#include "exec/drain.h"
#include "exec/saved_stages.h"
#include "exec/write.h"
#include "io/checkpoint.h"
#include "plan/bucket_plans.h"
#include "plan/hidden_columns.h"
#include "plan/verb_plans.h"

namespace riffle {
namespace {

OutputTarget TargetOf(RankContext& context, const Destination& destination, const Plan& plan,
                      const WriteOptions& options, OutputKeeper* keeper = nullptr) {
  OutputTarget target{.name = destination.path,
                      .is_folder = destination.kind == Destination::kFolder,
                      .mode = options.mode,
                      .extension = destination.part_extension,
                      .schema = destination.format_options.schema,
                      .keeper = keeper};
  for (const int column : destination.folder_columns) {
    target.keys.push_back(plan.schema->field(column)->name());
  }
  if (options.mode != SaveMode::kAppend || !context.comm.is_root()) return target;
  target.job = HashText(SpellWrite(plan, options));
  for (const auto& dataset : DatasetsOf(plan)) {
    target.job = HashText(Archive(InputStamps::Of(*dataset)), target.job);
  }
  return target;
}

void Run(Stages& stages, const PlanPtr& rows, const WriteOptions& options,
         OutputKeeper* keeper = nullptr) {
  using early_stop::Response;
  const PlanPtr plan = PlanWithHiddenColumns(rows, options.partition_by);
  RankContext& context = stages.context();
  Destination destination = Destination::Resolve(context, options, *plan);
  if (keeper != nullptr) {
    // The catalog has the columns; and a reader must not take new files for those it has listed.
    destination.keeps_empty_result = false;
    destination.TagParts();
  }
  const bool is_printed = destination.kind == Destination::kStandardOutput;
  std::optional<StagedOutput> staged;
  if (!stages.only_explains() && !is_printed &&
      !staged.emplace(context, TargetOf(context, destination, *plan, options, keeper))
           .is_needed()) {
    return;
  }
  const bool is_saved = stages.saved() != nullptr;
  const early_stop::Scope between_stages(is_saved ? Response::kInterrupt : Response::kWait);
  if (is_saved) stages.saved()->NoteInputsOf(*plan);
  const PlanPtr whole = destination.Adapt(
      destination.has_buckets ? PlanBuckets(plan, destination.folder_columns, options.buckets)
                              : PlanFolders(plan, destination.folder_columns));
  const Pipeline last = Lower(stages, *whole);
  const std::string sink = fmt::format("write {} to {}", destination.format->name,
                                       is_printed ? "standard output" : destination.path);
  if (is_printed) {
    return stages.End(last, sink, [&] { WriteStandardOutput(context, *last.source, destination); });
  }
  std::optional<WriteProgress> progress;
  if (is_saved) progress.emplace(stages, *plan, last, *staged, SpellWrite(*plan, options));
  const early_stop::Scope saves_first(Response::kWait);
  stages.End(last, sink, [&] {
    const auto write = destination.kind == Destination::kFile ? WriteOneFile : WriteFolder;
    write(context, *last.source, destination, *staged, progress ? &*progress : nullptr);
  });
  if (staged) staged->Commit();
}

}  // namespace

// All that decides the bytes of an output, apart from the state of its input files.
std::string SpellWrite(const Plan& plan, const WriteOptions& options) {
  std::string text =
      fmt::format("{:x} {:?} {:?} {:?} {} {:?}", Fingerprint(plan), options.path, options.format,
                  options.compression, static_cast<int>(options.mode), plan.schema->ToString());
  for (const std::string& key : options.partition_by) text += fmt::format(" {:?}", key);
  if (options.buckets.count > 0) {
    text += fmt::format(" {} {} {}", options.buckets.count, options.buckets.columns,
                        options.buckets.sorted_by);
  }
  for (const auto& [key, value] : options.options) text += fmt::format(" {:?}={:?}", key, value);
  return text;
}

void CheckOutput(RankContext& context, const WriteOptions& options) {
  arrow::FieldVector fields = {arrow::field("any column", arrow::int64())};
  for (const std::string& key : options.partition_by) {
    fields.push_back(arrow::field(key, arrow::int64()));
  }
  const Plan table{RangeNode{0, 1, 0}, arrow::schema(fields)};
  const Destination destination = Destination::Resolve(context, options, table);
  const bool may_be_written =
      context.checkpoint != nullptr && context.checkpoint->has_finished_statements();
  // Trying an append would clear away the sign that a killed run has done it.
  if (destination.kind == Destination::kStandardOutput || may_be_written ||
      options.mode == SaveMode::kAppend) {
    return;
  }
  const StagedOutput trial(context, TargetOf(context, destination, table, options));
  context.comm.Barrier();  // The root removes the trial's folder only once all ranks have seen it.
}

void Execute(RankContext& context, Profile& profile, const PlanPtr& plan,
             const WriteOptions& options, OutputKeeper* keeper) {
  Checkpoint* checkpoint = context.checkpoint;
  const bool is_own_statement = checkpoint != nullptr && !checkpoint->is_running();
  if (is_own_statement && !checkpoint->Begin(SpellWrite(*plan, options))) return;
  try {
    Stages stages(context, &profile);
    Run(stages, plan, options, keeper);
  } catch (...) {
    if (is_own_statement) checkpoint->Abandon();
    throw;
  }
  if (is_own_statement) checkpoint->End();
}

std::string Explain(RankContext& context, const PlanPtr& plan, const WriteOptions& options) {
  Stages stages(context, nullptr);
  Run(stages, plan, options);
  return stages.Describe() +
         fmt::format("\n{} rank(s), each with {} thread(s) and {} of memory; spills go to {}\n",
                     context.comm.size(), context.threads, FormatByteSize(context.memory_bytes),
                     Printable(context.scratch.native()));
}

std::string Analyze(RankContext& context, Profile& profile, const Plan& plan) {
  Stages stages(context, &profile, /*estimates=*/true);
  Drain(stages, Lower(stages, plan), "count", [](int /*split*/, const Batch& /*rows*/) {});
  return stages.Describe();
}

}  // namespace riffle
