#include "exec/executor.h"

#include <optional>

#include <arrow/type.h>
#include <fmt/ranges.h>

#include "base/error.h"
#include "exec/join/join.h"
#include "exec/limit.h"
#include "exec/repartition.h"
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
  Placeholder(SchemaPtr schema, const Source& like) : Source(std::move(schema), like.splits()) {}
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

std::string Describe(const std::vector<int>& columns, const arrow::Schema& schema) {
  std::vector<std::string> names(columns.size());
  std::ranges::transform(columns, names.begin(),
                         [&](int column) { return schema.field(column)->name(); });
  return fmt::to_string(fmt::join(names, ", "));
}

/// Turns a plan into stages, running each as soon as it ends in an exchange or the output.
/// Without a profile it only lists them.
class StageBuilder {
 public:
  StageBuilder(RankContext& context, Profile* profile) : context_(context), profile_(profile) {}

  void Run(const PlanPtr& plan, const WriteOptions& options) {
    const Destination destination = Destination::Resolve(context_, options, *plan);
    std::optional<StagedOutput> staged;
    if (profile_ != nullptr && destination.kind != Destination::kStandardOutput) {
      staged.emplace(context_.comm, destination.path, destination.kind == Destination::kFolder,
                     options.mode == SaveMode::kOverwrite);
    }
    const Pipeline last = Build(*PlanFolders(plan, destination.folder_columns));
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
    Pipeline sorted{std::make_unique<Placeholder>(plan.schema, *input.source),
                    fmt::format("sort({})", keys)};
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

  Pipeline Build(const RepartitionNode& node, const Plan& plan) {
    const Pipeline input = Build(*node.input);
    Pipeline parts{std::make_unique<Placeholder>(plan.schema, *input.source),
                   fmt::format("read {} parts", node.parts)};
    if (!node.order_within.empty()) {
      parts.name += fmt::format(" > sort({})", Describe(node.order_within, *plan.schema));
    }
    const std::string routing =
        node.columns.empty() ? "in turn"
                             : fmt::format("murmur3({})", Describe(node.columns, *plan.schema));
    EndStage(input, "exchange " + routing, [&] {
      auto store = Repartition(context_, *input.source, node.parts, node.columns);
      parts.source =
          node.order_within.empty()
              ? ReadPartitions(context_, plan.schema, std::move(store))
              : SortPartitions(context_, plan.schema, std::move(store), node.order_within);
    });
    return parts;
  }

  Pipeline Build(const JoinNode& node, const Plan& plan) {
    const JoinSpec& spec = node.spec;
    BySide<Pipeline> inputs = {Build(*node.inputs[kLeft]), Build(*node.inputs[kRight])};
    const BySide<const Source*> sources = {inputs[kLeft].source.get(), inputs[kRight].source.get()};
    const BySide<Extent> extents = {TotalExtent(context_, *sources[kLeft]),
                                    TotalExtent(context_, *sources[kRight])};
    JoinChoice choice = ChooseJoin(context_, spec, extents);
    const Pipeline& larger = inputs[Other(choice.smaller)];
    Pipeline joined{std::make_unique<Placeholder>(plan.schema, *larger.source)};

    if (choice.strategy == JoinStrategy::kBroadcast) {
      EndStage(inputs[choice.smaller], "broadcast", [&] {
        joined.source = BroadcastJoin(context_, spec, choice.smaller, *sources[choice.smaller],
                                      inputs[Other(choice.smaller)].source);
      });
      if (!joined.source) {
        choice = {JoinStrategy::kHash, choice.smaller,
                  "a broadcast turned out too large for the memory"};
      }
    }
    const char* strategy = kJoinStrategyNames[static_cast<int>(choice.strategy)];
    joined.name = fmt::format("{} {} join", strategy, kJoinTypeNames[static_cast<int>(spec.type)]);
    joined.details = {fmt::format("strategy: {}, because {}", strategy, choice.reason)};
    if (choice.strategy == JoinStrategy::kBroadcast) {
      joined.name = larger.name + " > " + joined.name;
      joined.details.insert(joined.details.begin(), larger.details.begin(), larger.details.end());
      joined.details.emplace_back(
          "hot keys: need no care, as the larger side stays where it is read");
      return joined;
    }

    HotKeys hot = HotKeys::Find(context_, spec, sources);
    joined.details.push_back("hot keys: " + hot.description);
    ShuffleJoin join(context_, spec, choice, std::move(hot), extents);
    for (const Side side : {choice.smaller, Other(choice.smaller)}) {
      EndStage(
          inputs[side],
          fmt::format("exchange hash({})", Describe(spec.KeyColumns(side), *spec.inputs[side])),
          [&] { join.Exchange(side, *inputs[side].source); });
    }
    if (const auto filtered = join.CountFilteredRows()) {
      const std::string rows = profile_ == nullptr ? "" : fmt::format("{} ", *filtered);
      joined.details.push_back(
          fmt::format("Bloom filter: drops {}rows of the {} side before they are sent", rows,
                      kSideNames[Other(choice.smaller)]));
    }
    if (profile_ != nullptr) joined.source = join.Finish();
    return joined;
  }

  void EndStage(const Pipeline& pipeline, const std::string& sink,
                const std::function<void()>& run) {
    const std::string name = pipeline.name + " > " + sink;
    if (profile_ != nullptr) return profile_->RunStage(context_, name, pipeline.details, run);
    explanation_ += fmt::format("stage {}: {}\n", ++explained_stages_, Printable(name));
    for (const std::string& detail : pipeline.details) {
      explanation_ += "  " + Printable(detail) + '\n';
    }
  }

  RankContext& context_;
  Profile* profile_;
  std::string explanation_;
  int explained_stages_ = 0;
};

}  // namespace

void Execute(RankContext& context, Profile& profile, const PlanPtr& plan,
             const WriteOptions& options) {
  StageBuilder(context, &profile).Run(plan, options);
}

std::string Explain(RankContext& context, const PlanPtr& plan, const WriteOptions& options) {
  StageBuilder builder(context, nullptr);
  builder.Run(plan, options);
  return builder.explanation() +
         fmt::format("{} rank(s), each with {} thread(s) and {} of memory; spills go to {}\n",
                     context.comm.size(), context.threads, FormatByteSize(context.memory_bytes),
                     Printable(context.scratch.native()));
}

}  // namespace riffle
