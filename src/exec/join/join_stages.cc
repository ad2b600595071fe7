#include "exec/join/join_stages.h"

#include <fmt/format.h>

#include "exec/join/join.h"
#include "shuffle/exchange.h"

namespace riffle {

Pipeline Lower(Stages& stages, const JoinNode& node, const Plan& plan) {
  RankContext& context = stages.context();
  const JoinSpec& spec = node.spec;
  BySide<Pipeline> inputs = {Lower(stages, *node.inputs[kLeft]),
                             Lower(stages, *node.inputs[kRight])};
  const BySide<const Source*> sources = {inputs[kLeft].source.get(), inputs[kRight].source.get()};
  const BySide<Extent> extents = {TotalExtent(context, *sources[kLeft]),
                                  TotalExtent(context, *sources[kRight])};
  JoinChoice choice = ChooseJoin(context, spec, extents);
  const Pipeline& larger = inputs[Other(choice.smaller)];
  Pipeline joined{std::make_unique<Placeholder>(plan.schema, *larger.source)};

  if (choice.strategy == JoinStrategy::kBroadcast) {
    stages.End(inputs[choice.smaller], "broadcast", [&] {
      joined.source = BroadcastJoin(context, spec, choice.smaller, *sources[choice.smaller],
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

  HotKeys hot = HotKeys::Find(context, spec, sources);
  joined.details.push_back("hot keys: " + hot.description);
  ShuffleJoin join(context, spec, choice, std::move(hot), extents);
  for (const Side side : {choice.smaller, Other(choice.smaller)}) {
    stages.End(
        inputs[side],
        fmt::format("exchange hash({})", Describe(spec.KeyColumns(side), *spec.inputs[side])),
        [&] { join.Exchange(side, *inputs[side].source); });
  }
  if (const auto filtered = join.CountFilteredRows()) {
    const std::string rows = stages.only_explains() ? "" : fmt::format("{} ", *filtered);
    joined.details.push_back(
        fmt::format("Bloom filter: drops {}rows of the {} side before they are sent", rows,
                    kSideNames[Other(choice.smaller)]));
  }
  if (!stages.only_explains()) joined.source = join.Finish();
  return joined;
}

}  // namespace riffle
