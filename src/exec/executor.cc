#include "exec/executor.h"

#include <optional>

#include <arrow/type.h>
#include <fmt/ranges.h>

#include "base/error.h"
#include "exec/limit.h"
#include "exec/sort.h"
#include "exec/write.h"
#include "io/scan.h"
#include "shuffle/exchange.h"

namespace riffle {
namespace {

/// The start of a stage: a source, with the transforms that have been wrapped around it.
struct Pipeline {
  std::unique_ptr<Source> source;
  std::string name;
  std::vector<std::string> details;
};

/// Stands for the result of a stage that was only explained.
class Placeholder final : public Source {
 public:
  explicit Placeholder(const Source& like) : Source(like.schema(), like.splits()) {}
  void Read(int /*split*/, std::span<const int> /*columns*/,
            const BatchSink& /*sink*/) const override {}
};

std::string Describe(const std::vector<SortKey>& keys, const arrow::Schema& schema) {
  std::vector<std::string> words;
  for (const SortKey& key : keys) {
    const char* nulls = key.nulls_first != key.descending ? ""
                        : key.nulls_first                 ? " nulls first"
                                                          : " nulls last";
    words.push_back(schema.field(key.column)->name() + (key.descending ? " desc" : "") + nulls);
  }
  return fmt::to_string(fmt::join(words, ", "));
}

/// Turns a plan into stages, running each as soon as it ends in an exchange or the output.
/// Without a profile it only lists them.
class StageBuilder {
 public:
  StageBuilder(RankContext& context, Profile* profile) : context_(context), profile_(profile) {}

  void Run(const Plan& plan, const WriteOptions& options) {
    const Destination destination = Destination::Resolve(context_, options, plan.schema);
    std::optional<StagedOutput> staged;
    if (profile_ != nullptr && destination.kind != Destination::kStandardOutput) {
      staged.emplace(context_.comm, destination.path, destination.kind == Destination::kFolder,
                     options.mode == SaveMode::kOverwrite);
    }
    const Pipeline last = Build(plan);
    const bool is_printed = destination.kind == Destination::kStandardOutput;
    const std::string sink = fmt::format("write {} to {}", destination.format->name,
                                         is_printed ? "standard output" : destination.path);
    EndStage(last, sink, [&] {
      if (is_printed) return WriteStandardOutput(context_, *last.source, destination);
      const auto write = destination.kind == Destination::kFile ? WriteOneFile : WriteFolder;
      write(context_, *last.source, destination, *staged);
      staged->Commit();
    });
  }

  const std::string& explanation() const { return explanation_; }

 private:
  Pipeline Build(const Plan& plan) {
    return std::visit([&](const auto& node) { return Build(node, plan); }, plan.node);
  }

  Pipeline Build(const ScanNode& node, const Plan& plan) {
    Pipeline scan{Scan(context_, node.dataset), "scan " + plan.name};
    const Extent total = TotalExtent(context_, *scan.source);
    scan.details = {fmt::format("{} file(s), {} rows, about {} in memory",
                                node.dataset->paths.size(), total.rows,
                                FormatByteSize(total.bytes))};
    return scan;
  }

  Pipeline Build(const GenerateNode& node, const Plan& plan) {
    return {Generate(context_, node.table),
            "generate " + plan.name,
            {fmt::format("{} rows", node.table.rows)}};
  }

  Pipeline Build(const SortNode& node, const Plan& plan) {
    Pipeline input = Build(*node.input);
    const std::string keys = Describe(node.keys, *plan.schema);
    const uint32_t partitions =
        ChoosePartitionCount(context_, TotalExtent(context_, *input.source).bytes);
    input.details.push_back(fmt::format("{} partition(s)", partitions));
    Pipeline sorted{std::make_unique<Placeholder>(*input.source), fmt::format("sort({})", keys)};
    EndStage(input, fmt::format("exchange range({})", keys),
             [&] { sorted.source = Sort(context_, *input.source, node.keys, partitions); });
    return sorted;
  }

  Pipeline Build(const LimitNode& node, const Plan& /*plan*/) {
    Pipeline pipeline = Build(*node.input);
    pipeline.source = Limit(context_, std::move(pipeline.source), node.rows);
    pipeline.name += fmt::format(" > limit {}", node.rows);
    return pipeline;
  }

  void EndStage(const Pipeline& pipeline, const std::string& sink,
                const std::function<void()>& run) {
    const std::string name = pipeline.name + " > " + sink;
    if (profile_ != nullptr) return profile_->RunStage(context_, name, pipeline.details, run);
    explanation_ += fmt::format("stage {}: {}\n", ++explained_stages_, Printable(name));
    for (const std::string& detail : pipeline.details)
      explanation_ += "  " + Printable(detail) + '\n';
  }

  RankContext& context_;
  Profile* profile_;
  std::string explanation_;
  int explained_stages_ = 0;
};

}  // namespace

void Execute(RankContext& context, Profile& profile, const Plan& plan,
             const WriteOptions& options) {
  StageBuilder(context, &profile).Run(plan, options);
}

std::string Explain(RankContext& context, const Plan& plan, const WriteOptions& options) {
  StageBuilder builder(context, nullptr);
  builder.Run(plan, options);
  return builder.explanation() +
         fmt::format("{} rank(s), each with {} thread(s) and {} of memory; spills go to {}\n",
                     context.comm.size(), context.threads, FormatByteSize(context.memory_bytes),
                     Printable(context.scratch.native()));
}

}  // namespace riffle
