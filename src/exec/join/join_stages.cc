#include "exec/join/join_stages.h"

#include <fmt/format.h>

#include "base/hash.h"
#include "exec/buckets/bucket_join.h"
#include "exec/exchange_stage.h"
#include "exec/join/broadcast_join.h"
#include "exec/join/held_source.h"
#include "exec/join/key_set.h"
#include "exec/join/runtime_filters.h"
#include "exec/join/shuffle_join.h"
#include "plan/optimizer/estimate.h"

namespace riffle {
namespace {

bool IsWholeTable(const Plan& plan) {
  if (const auto* project = plan.As<ProjectNode>()) return IsWholeTable(*project->input);
  const auto* scan = plan.As<ScanNode>();
  return scan != nullptr && !scan->filter && scan->narrowings.empty();
}

/// Runs the side that looks smaller first and holds it. Its true size then picks the strategy, and
/// its keys narrow the other side before any of that runs.
class JoinLowering {
 public:
  JoinLowering(Stages& stages, const JoinNode& node, const Plan& plan)
      : stages_(stages),
        context_(stages.context()),
        plan_(plan),
        lasting_(std::make_shared<Lasting>(PreparedJoin(node.spec), node.inputs)),
        join_(lasting_, &lasting_->join) {}

  Pipeline Run() {
    ExchangeStage first_stage(stages_, plan_, "first");
    const std::optional<Decisions> saved =
        first_stage.restored() ? first_stage.decisions() : first_stage.unfinished();
    if (saved) return Shuffle(first_stage, ShuffleLayout::Load(saved->bytes));

    LowerBoth();
    JoinChoice choice = Choose();
    if (choice.strategy == JoinStrategy::kBroadcast) {
      if (std::optional<Pipeline> joined = Broadcast(choice)) return std::move(*joined);
      choice = {JoinStrategy::kHash, choice.smaller, kTooLarge};
    }
    ShuffleLayout layout = ShuffleLayout::Choose(
        context_, *join_, choice, {inputs_[kLeft].source.get(), inputs_[kRight].source.get()});
    layout.narrows_second = narrowed_side_ == Other(layout.choice.smaller);
    return Shuffle(first_stage, layout);
  }

 private:
  static constexpr const char* kTooLarge = "a broadcast turned out too large for the memory";

  /// What the result's sources may refer to.
  struct Lasting {
    PreparedJoin join;
    BySide<PlanPtr> plans;
  };

  enum Holding { kUntried, kPartly, kWholly };

  void LowerSide(Side side) {
    inputs_[side] = Lower(stages_, *lasting_->plans[side]);
    extents_[side] = TotalExtent(context_, *inputs_[side].source);
  }

  bool IsExact(Side side) const {
    return !context_.comm.Any(!inputs_[side].source->has_exact_rows());
  }

  /// A side that is costly to read gets the benefit of the doubt, until it is held.
  bool HasDenseKeys(Side side) {
    if (join_->keys.size() != 1) return false;
    if (!are_dense_[side] && inputs_[side].source && IsExact(side)) {
      are_dense_[side] = KeySet::AreDense(context_, *inputs_[side].source,
                                          join_->keys[0].columns[side], extents_[side].rows);
    }
    return are_dense_[side].value_or(true);
  }

  JoinChoice ChooseNow() {
    const auto facts = [this](Side side) {
      return SideFacts{extents_[side], holding_[side] == kWholly,
                       [this, side] { return HasDenseKeys(side); }};
    };
    return ChooseJoin(context_, *join_, {facts(kLeft), facts(kRight)});
  }

  /// A whole table gains more from the other side's keys than that does from the table's.
  Side SideToRunFirst() const {
    constexpr int64_t kMostExcess = 4;
    const Side smaller = SmallerSide(extents_);
    const int64_t bytes = BuiltBytes(extents_[smaller]);
    const bool waits =
        bytes > kTinySideBytes && !join_->keys.empty() && !join_->rules.unmatched[smaller] &&
        BuiltBytes(extents_[Other(smaller)]) / kMostExcess < bytes &&
        IsWholeTable(*lasting_->plans[smaller]) && !IsWholeTable(*lasting_->plans[Other(smaller)]);
    return waits ? Other(smaller) : smaller;
  }

  void LowerBoth() {
    for (const Side side : kSides) extents_[side] = EstimateExtent(*lasting_->plans[side]);
    const Side first = join_->hinted_side.value_or(SideToRunFirst());
    const Side second = Other(first);
    const bool may_broadcast =
        join_->strategy == JoinStrategy::kAuto || join_->strategy == JoinStrategy::kBroadcast;
    LowerSide(first);
    if (may_broadcast && (!IsExact(first) || ChooseNow().strategy == JoinStrategy::kBroadcast)) {
      Hold(first, context_.budget.free_bytes() / 2);
      if (holding_[first] == kWholly) Narrow(second, *inputs_[first].source);
    }
    const Extent guess = EstimateExtent(*lasting_->plans[second]);
    LowerSide(second);

    // If the first side is not small, the second may yet turn out smaller.
    const int64_t first_bytes = BuiltBytes(extents_[first]);
    if (may_broadcast && first_bytes > kTinySideBytes &&
        std::min(BuiltBytes(guess), BuiltBytes(extents_[second])) < 2 * first_bytes &&
        !IsExact(second)) {
      Hold(second, context_.budget.free_bytes() / 3);
    }
  }

  void Hold(Side side, int64_t most_bytes) {
    if (stages_.only_explains() || holding_[side] != kUntried) return;
    Pipeline& input = inputs_[side];
    stages_.End(input, "hold", [&] {
      input.source = std::make_unique<HeldSource>(context_, std::move(input.source), most_bytes);
    });
    holding_[side] = IsExact(side) ? kWholly : kPartly;
    extents_[side] = TotalExtent(context_, *input.source);
    if (holding_[side] == kPartly) return;
    input.name = "held " + lasting_->plans[side]->name;
    input.details = {fmt::format("{} rows, {} in memory", extents_[side].rows,
                                 FormatByteSize(extents_[side].bytes))};
  }

  void Narrow(Side side, const Source& other_rows) {
    const uint64_t origin = stages_.saved() != nullptr ? Mix(Fingerprint(plan_) + side) : 0;
    PlanPtr& plan = lasting_->plans[side];
    const PlanPtr before = std::exchange(
        plan, WithRuntimeFilters(context_, plan, *join_, Other(side), other_rows, origin));
    if (plan != before) narrowed_side_ = side;
  }

  /// Only a side that is wholly held is broadcast.
  JoinChoice Choose() {
    JoinChoice choice = ChooseNow();
    while (choice.strategy == JoinStrategy::kBroadcast && !stages_.only_explains() &&
           holding_[choice.smaller] == kUntried) {
      Hold(choice.smaller, context_.budget.free_bytes() / 2);
      choice = ChooseNow();
    }
    const bool wants_broadcast =
        choice.strategy == JoinStrategy::kBroadcast || join_->strategy == JoinStrategy::kBroadcast;
    if (wants_broadcast && holding_[choice.smaller] == kPartly) {
      return {JoinStrategy::kHash, choice.smaller, kTooLarge};
    }
    return choice;
  }

  /// The result, yet without its source.
  Pipeline Described(const JoinChoice& choice) const {
    const char* strategy = kJoinStrategyNames[static_cast<int>(choice.strategy)];
    Pipeline joined{
        .name = fmt::format("{} {} join", strategy,
                            join_->marks ? "mark" : kJoinTypeNames[static_cast<int>(join_->type)]),
        .details = {fmt::format("strategy: {}, because {}", strategy, choice.reason)},
        .join = JoinDecision{strategy, choice.reason}};
    if (join_->range) {
      joined.details.emplace_back("range: matches are found in an index of intervals");
    }
    if (narrowed_side_) {
      joined.details.push_back(
          fmt::format("runtime filter: the {} side's keys narrow the {} side's scans",
                      kSideNames[Other(*narrowed_side_)], kSideNames[*narrowed_side_]));
    }
    return joined;
  }

  std::optional<Pipeline> Broadcast(const JoinChoice& choice) {
    Pipeline& built = inputs_[choice.smaller];
    Pipeline& probe = inputs_[Other(choice.smaller)];
    Pipeline joined = Described(choice);
    joined.source = std::make_unique<Placeholder>(plan_.schema, *probe.source);
    const bool marks = join_->rules.KeepsAlone(choice.smaller);
    stages_.End(built, marks ? "broadcast, and mark by " + probe.name : "broadcast", [&] {
      joined.source = BroadcastJoin(context_, join_, choice.smaller, *built.source, probe.source);
    });
    if (!joined.source) return std::nullopt;
    joined.name = probe.name + " > " + joined.name;
    joined.details.insert(joined.details.begin(), probe.details.begin(), probe.details.end());
    joined.details.emplace_back(
        "hot keys: need no care, as the larger side stays where it is read");
    return joined;
  }

  void Exchange(ExchangeStage& stage, ShuffleJoin& shuffle, const ShuffleLayout& layout,
                Side side) {
    const bool is_fresh = !stage.restored() && !stage.unfinished();
    if (!stage.restored()) {
      const Router route = shuffle.Prepare(side, inputs_[side].source);
      stage.Run(std::move(inputs_[side]),
                fmt::format("exchange {}({})", layout.is_by_intervals ? "intervals" : "hash",
                            Describe(join_->KeyColumns(side), *join_->inputs[side])),
                [&](const Source& /*input*/) {
                  return Routing{
                      {layout.partitions, layout.Save()}, route, /*resumes_midway=*/true};
                });
    }
    if (!stages_.only_explains()) shuffle.Accept(side, stage.TakeStore(), is_fresh);
  }

  /// A side is lowered here only if a checkpoint has spared the choice, and not its exchange.
  Pipeline Shuffle(ExchangeStage& first_stage, const ShuffleLayout& layout) {
    const Side first = layout.choice.smaller;
    const Side second = Other(first);
    ShuffleJoin shuffle(context_, join_, layout);
    if (!first_stage.restored() && !inputs_[first].source) LowerSide(first);
    Exchange(first_stage, shuffle, layout, first);
    if (!stages_.only_explains()) {
      extents_[first] = TotalExtent(context_, *shuffle.StoredRows(first));
    }

    ExchangeStage second_stage(stages_, plan_, fmt::format("second {:x}", HashText(layout.Save())));
    if (!second_stage.restored() && !inputs_[second].source) {
      if (layout.narrows_second) Narrow(second, *shuffle.StoredRows(first));
      LowerSide(second);
    }
    Pipeline joined = Described(layout.choice);
    joined.details.push_back(shuffle.router().Describe());
    joined.join->hot_keys = shuffle.router().DescribeHotKeys();
    if (!second_stage.restored() && shuffle.AcceptInPlace(inputs_[second].source)) {
      joined.name = inputs_[second].name + " > " + joined.name;
      joined.details.push_back(
          fmt::format("the {} side is partitioned by these keys already", kSideNames[second]));
    } else {
      const bool filters = !second_stage.restored() && shuffle.ExpectSecond(extents_);
      Exchange(second_stage, shuffle, layout, second);
      if (filters) {
        joined.details.push_back(fmt::format(
            "Bloom filter: drops {}rows of the {} side before they are sent",
            stages_.only_explains() ? "" : fmt::format("{} ", shuffle.CountFilteredRows()),
            kSideNames[second]));
      }
    }
    joined.source =
        stages_.only_explains() ? first_stage.Explained(plan_.schema) : std::move(shuffle).Finish();
    return joined;
  }

  Stages& stages_;
  RankContext& context_;
  const Plan& plan_;
  std::shared_ptr<Lasting> lasting_;
  std::shared_ptr<const PreparedJoin> join_;
  BySide<Pipeline> inputs_;
  BySide<Extent> extents_;
  BySide<Holding> holding_{};
  BySide<std::optional<bool>> are_dense_;
  std::optional<Side> narrowed_side_;
};

}  // namespace

Pipeline Lower(Stages& stages, const JoinNode& node, const Plan& plan) {
  if (std::optional<Pipeline> joined = JoinByBucket(stages, node, plan)) return std::move(*joined);
  return JoinLowering(stages, node, plan).Run();
}

}  // namespace riffle
