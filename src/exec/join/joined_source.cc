#include "exec/join/joined_source.h"

#include <cmath>

#include <arrow/type.h>

#include "columns/take.h"
#include "exec/join/copied_rows.h"
#include "exec/join/partition_join.h"
#include "exec/join/shuffle_join.h"

namespace riffle {
namespace {

/// Keeps the sum of all splits' estimates from overflowing.
constexpr double kMostBytes = 0x1p46;

class StreamedSource final : public Source {
 public:
  /// Gives all columns of a split.
  using Stream = std::function<void(int split, const BatchSink& sink)>;

  StreamedSource(SchemaPtr schema, std::vector<Extent> splits, Stream stream)
      : Source(std::move(schema), std::move(splits)), stream_(std::move(stream)) {}

  void Read(int split, std::span<const int> columns, const BatchSink& sink) const override {
    if (splits_[split].rows == 0) return;
    stream_(split, [&](const Batch& batch) {
      if (batch.rows > 0) sink(batch.Select(columns));
    });
  }

 private:
  Stream stream_;
};

/// Sets a side's copied rows against the numbers of those that matched, and gives the join's
/// columns for those that stand alone.
JoinSpec SettlingJoin(const PreparedJoin& join, Side side, const BySide<SchemaPtr>& inputs) {
  JoinSpec spec{.type = join.rules.matched[side] ? JoinType::kSemi : JoinType::kAnti,
                .inputs = inputs,
                .keys = {{{join.inputs[side]->num_fields() + kNumberTag, 0}, arrow::uint64()}},
                .schema = join.schema,
                .marks = join.marks};
  spec.outputs.reserve(join.outputs.size());
  for (const JoinSpec::Output& output : join.outputs) spec.outputs.push_back({output[side], -1});
  return spec;
}

class JoinedSource final : public Source {
 public:
  JoinedSource(RankContext& context, ExchangedSides sides)
      : Source(sides.join->schema, {}),
        context_(context),
        sides_(std::move(sides)),
        join_(*sides_.join),
        router_(*sides_.router),
        any_store_(*sides_.stores[sides_.stores[kLeft] ? kLeft : kRight]) {
    for (const Side side : kSides) {
      schemas_[side] = router_.NeedsTags(side) ? WithTags(join_.inputs[side]) : join_.inputs[side];
    }
    for (int partition = 0; partition < any_store_.size(); ++partition) {
      splits_.push_back(Estimate(partition));
    }
    for (const Side side : kSides) {
      if (router_.NeedsTags(side) && join_.rules.KeepsAlone(side)) SettleCopies(side);
    }
    if (sides_.hot != nullptr && sides_.hot->cells == 0) DeclarePartitioning();
  }

  void Read(int split, std::span<const int> columns, const BatchSink& sink) const override {
    if (split >= any_store_.size()) {
      const auto [source, own_split] = settled_splits_[split - any_store_.size()];
      return source->Read(own_split, columns, sink);
    }
    JoinRules rules = join_.rules;
    const auto copied = CopiedSide(split);
    if (copied && HotKeys::CopiesAlwaysMatch(join_)) rules.unmatched[*copied] = false;
    JoinOutput output(join_, columns, context_.tuning, sink);
    BySide<std::vector<int>> needed;
    for (const Side side : kSides) {
      needed[side] = join_.NeededColumns(side, columns);
      if (!router_.NeedsTags(side)) continue;
      needed[side].push_back(TagColumn(side, kRoleTag));
      output.HeedRoles(side, needed[side].back());
    }
    Join(split, rules, std::move(needed), output);
  }

  void Release(int split) override {
    if (split >= any_store_.size()) {
      const auto [source, own_split] = settled_splits_[split - any_store_.size()];
      return source->Release(own_split);
    }
    for (const auto& store : sides_.stores) {
      if (store) store->Release(split);
    }
    if (sides_.in_place) sides_.in_place->Release(split);
  }

 private:
  int TagColumn(Side side, Tag tag) const { return join_.inputs[side]->num_fields() + tag; }

  std::optional<Side> CopiedSide(int partition) const {
    return router_.CopiedSide(any_store_.first_partition() + partition);
  }

  void Join(int partition, const JoinRules& rules, BySide<std::vector<int>> columns,
            const JoinOutput& output) const {
    const PartitionJoin work{context_,           join_, rules, sides_.method, schemas_,
                             std::move(columns), output};
    const PartitionJoin::Stores stores = {sides_.stores[kLeft].get(), sides_.stores[kRight].get()};
    if (sides_.in_place) return work.RunInPlace(stores, *sides_.in_place, partition);
    work.Run(stores, partition);
  }

  Extent Estimate(int partition) const {
    BySide<Extent> extents;
    for (const Side side : kSides) {
      const auto& store = sides_.stores[side];
      extents[side] = (store ? store->extents() : sides_.in_place->splits())[partition];
    }
    const auto& [left, right] = extents;
    if (!join_.rules.pairs) return left;
    const Extent joined{std::max(left.rows, right.rows), left.bytes + right.bytes};
    // A few rows of keys that are hot on both sides make many pairs.
    const auto copied = CopiedSide(partition);
    if (!copied || left.rows == 0 || right.rows == 0) return joined;
    const double keys =
        std::max<int64_t>(1, std::ranges::count(sides_.hot->spread, Other(*copied)));
    const double growth = std::clamp(std::min(left.rows, right.rows) / keys, 1.0,
                                     std::max(1.0, kMostBytes / (joined.bytes + joined.rows)));
    return {std::llround(joined.rows * growth), std::llround(joined.bytes * growth)};
  }

  /// Only where no key can be NULL in the result.
  void DeclarePartitioning() {
    const BySide<bool>& unmatched = join_.rules.unmatched;
    for (const Side side : kSides) {
      if (unmatched[Other(side)] || (unmatched[side] && sides_.may_have_null_keys[side])) continue;
      const auto outputs = join_.OutputsOf(side, join_.KeyColumns(side));
      if (outputs && join_.HashesAsItIs(side)) hashed_by_.push_back(*outputs);
    }
  }

  /// In each partition, the rows of a side that have one of some roles.
  std::vector<Extent> CountRoles(Side side, const std::function<bool(char)>& is_counted) const {
    const PartitionStore& store = *sides_.stores[side];
    std::vector<Extent> counts(store.size());
    context_.ForEachTask(store.size(), [&](int64_t partition) {
      Extent& count = counts[partition];
      store.Read(partition, std::array{TagColumn(side, kRoleTag)}, context_.tuning.batch_bytes,
                 [&](const Batch& roles) {
                   count.rows += std::ranges::count_if(roles.columns[0].values.view(), is_counted);
                 });
      const Extent& all = store.extents()[partition];
      count.bytes = count.rows * (all.bytes / std::max<int64_t>(all.rows, 1));
    });
    return counts;
  }

  std::unique_ptr<Source> RowsAtHome(Side side) const {
    return std::make_unique<StreamedSource>(
        schemas_[side], CountRoles(side, [](char role) { return role == kHome; }),
        [this, side](int partition, const BatchSink& sink) {
          sides_.stores[side]->Read(partition, FirstIndices(schemas_[side]->num_fields()),
                                    context_.tuning.batch_bytes, [&](const Batch& rows) {
                                      const Column& roles = rows.columns[TagColumn(side, kRoleTag)];
                                      sink(Take(rows, RowsWhere(roles.values.view(), kHome)));
                                    });
        });
  }

  std::unique_ptr<Source> NumbersThatMatch(Side side) const {
    const auto schema = arrow::schema({{"number", arrow::uint64()}, {"role", arrow::uint8()}});
    JoinSpec tags{.inputs = schemas_, .outputs = {{-1, -1}, {-1, -1}}, .schema = schema};
    tags.outputs[0][side] = TagColumn(side, kNumberTag);
    tags.outputs[1][side] = TagColumn(side, kRoleTag);
    const auto stream = [this, side, tags](int partition, const BatchSink& sink) {
      const BatchSink keep_copies = [&](const Batch& matched) {
        PoolVector<uint32_t> rows = FirstRows(matched.rows);
        std::erase_if(rows,
                      [&](uint32_t row) { return matched.columns[1].as<Role>()[row] == kSole; });
        sink(Take(matched, rows));
      };
      JoinRules rules;
      rules.matched[side] = true;
      BySide<std::vector<int>> needed = {join_.NeededColumns(kLeft, {}),
                                         join_.NeededColumns(kRight, {})};
      needed[side].insert(needed[side].end(), {tags.outputs[1][side], tags.outputs[0][side]});
      const std::vector<int> both = FirstIndices(2);
      Join(partition, rules, std::move(needed),
           JoinOutput(tags, both, context_.tuning, keep_copies));
    };
    return std::make_unique<StreamedSource>(
        schema, CountRoles(side, [](char role) { return role != kSole; }), stream);
  }

  void SettleCopies(Side side) {
    BySide<std::unique_ptr<Source>> sources = {RowsAtHome(side), nullptr};
    const Extent copied = TotalExtent(context_, *sources[kLeft]);
    if (copied.rows == 0) return;
    sources[kRight] = NumbersThatMatch(side);
    auto settling = std::make_shared<PreparedJoin>(
        SettlingJoin(join_, side, {sources[kLeft]->schema(), sources[kRight]->schema()}));
    ShuffleLayout layout{{JoinStrategy::kHash, kLeft}};
    layout.partitions = ChoosePartitionCount(context_, copied.bytes);
    layout.routing = HotKeys::None(*settling).Save();
    settled_[side] = ShuffleJoin::Run(context_, std::move(settling), layout, std::move(sources));
    for (int split = 0; const Extent& extent : settled_[side]->splits()) {
      splits_.push_back(extent);
      settled_splits_.emplace_back(settled_[side].get(), split++);
    }
  }

  RankContext& context_;
  ExchangedSides sides_;
  const PreparedJoin& join_;
  const JoinRouter& router_;
  const PartitionStore& any_store_;
  BySide<SchemaPtr> schemas_;
  BySide<std::unique_ptr<Source>> settled_;
  std::vector<std::pair<Source*, int>> settled_splits_;
};

}  // namespace

std::unique_ptr<Source> JoinPartitions(RankContext& context, ExchangedSides sides) {
  return std::make_unique<JoinedSource>(context, std::move(sides));
}

}  // namespace riffle
