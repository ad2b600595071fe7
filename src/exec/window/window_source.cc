#include "exec/window/window_source.h"

#include <set>

#include <arrow/type.h>

#include "columns/take.h"
#include "exec/window/window_column.h"
#include "io/table_file.h"

namespace riffle {
namespace {

/// The first and last peers, the rest of the first and last group, and what lies between.
constexpr uint32_t kMostPiecesPerBatch = 5;

std::vector<uint32_t> CutsOf(std::span<const Start> starts) {
  std::set<uint32_t> cuts = {0, static_cast<uint32_t>(starts.size())};
  for (const Start level : {kNewPeers, kNewGroup}) {
    const auto begins = [level](Start start) { return start >= level; };
    const auto first = std::ranges::find_if(starts, begins);
    if (first == starts.end()) break;
    cuts.insert(first - starts.begin());
    cuts.insert(starts.rend() - std::find_if(starts.rbegin(), starts.rend(), begins) - 1);
  }
  return {cuts.begin(), cuts.end()};
}

std::unique_ptr<WindowColumn> ColumnFor(const WindowNode& node, const WindowCall& call) {
  if (const std::optional<Ranking> ranking = RankingOf(call)) return RankingColumn(call, *ranking);
  if (const std::optional<RowChoice> row = RowChoiceOf(call)) {
    return ChosenRowColumn(node, call, *row);
  }
  return AggregateColumn(node, call);
}

class WindowSource final : public Source {
 public:
  WindowSource(RankContext& context, Source& sorted, const WindowNode& node, SchemaPtr output)
      : Source(std::move(output), sorted.splits()),
        context_(context),
        input_columns_(node.input->schema->num_fields()),
        keys_(node.partition),
        shares_(splits_.size()) {
    has_exact_rows_ = true;
    for (const WindowCall& call : node.calls) functions_.push_back(ColumnFor(node, call));
    if (std::ranges::any_of(functions_, &WindowColumn::uses_peers)) {
      std::ranges::copy(ColumnsOf(node.order), back_inserter(keys_));
    }
    types_.group_keys = node.partition.size();
    for (const int key : keys_) types_.keys.push_back(schema()->field(key)->type());
    for (const auto& function : functions_) types_.summaries.push_back(function->summary_types());

    directory_.emplace(context, StorePieces(sorted, *node.input->schema), types_);
    for (size_t i = 0; i < functions_.size(); ++i) {
      functions_[i]->Prepare(*directory_, directory_->summaries[i]);
    }
    BorrowPieces();
    for (const WindowCall& call : node.calls) {
      for (Extent& split : splits_) split.bytes += split.rows * TypeOf(*call.call.type).width;
    }
  }

  void Read(int split, std::span<const int> columns, const BatchSink& sink) const override {
    std::vector<int> needed;
    for (const int column : columns) {
      std::ranges::copy(column < input_columns_ ? std::vector{column} : FunctionOf(column).inputs(),
                        back_inserter(needed));
    }
    for (int i = 0; i < shares_[split].pieces.size(); ++i) {
      const int index = directory_->first_own() + shares_[split].pieces.first + i;
      Emit({*directory_, *store_, index, store_->Read(directory_->pieces[index], needed)}, columns,
           sink);
    }
  }

  void Release(int split) override {
    for (const int used : shares_[split].used_splits) {
      Share& share = shares_[used];
      if (--share.users > 0) continue;
      for (uint32_t i = 0; i < share.slots; ++i) store_->Release(share.first_slot + i);
    }
    shares_[split].used_splits.clear();
  }

 private:
  /// What belongs to one split.
  struct Share {
    uint32_t first_slot;
    uint32_t slots;
    int64_t least_batch_rows;
    Piece::Run pieces;             ///< Among this rank's.
    std::vector<int> used_splits;  ///< Those whose pieces it reads, itself included.
    std::atomic<int> users;
  };

  const WindowColumn& FunctionOf(int column) const { return *functions_[column - input_columns_]; }

  Survey StorePieces(Source& sorted, const arrow::Schema& input) {
    uint32_t slots = 0;
    for (size_t split = 0; split < splits_.size(); ++split) {
      const Extent& extent = splits_[split];
      Share& share = shares_[split];
      share.least_batch_rows = RowsPerBatch(extent, extent.rows, context_.tuning) / 2 + 1;
      share.first_slot = slots;
      share.slots = kMostPiecesPerBatch * CeilDiv(extent.rows, share.least_batch_rows);
      slots += share.slots;
    }
    store_.emplace(context_, input, slots);
    std::vector<Survey> surveys(splits_.size() + 1, types_.Empty());
    context_.ForEachTask(std::ssize(splits_), [&](int64_t split) {
      surveys[split] = StoreSplit(sorted, static_cast<int>(split));
      sorted.Release(static_cast<int>(split));
    });
    store_->Seal();
    for (int first = 0, split = 0; split < std::ssize(splits_); ++split) {
      shares_[split].pieces = {first, first + static_cast<int>(surveys[split].pieces.size())};
      first = shares_[split].pieces.end;
    }
    return Survey::Join(surveys);
  }

  Survey StoreSplit(const Source& sorted, int split) {
    const Share& share = shares_[split];
    std::vector<Survey> surveys = {types_.Empty()};
    std::vector<Batch> held;  // Small batches wait for more, so that the slots suffice.
    int64_t held_rows = 0;
    const auto store_held = [&] {
      Batch rows = Concatenate(std::exchange(held, {}));
      rows.columns.push_back(StartsOf(rows.Select(keys_), types_.keys, types_.group_keys));
      const std::vector<uint32_t> cuts =
          CutsOf({rows.columns.back().as<Start>(), static_cast<size_t>(rows.rows)});
      Grouping pieces{FirstRows(std::exchange(held_rows, 0)), {}};
      for (size_t i = 0; i + 1 < cuts.size(); ++i) {
        const auto slot = static_cast<uint32_t>(share.first_slot + surveys.size() - 1);
        pieces.groups.push_back({slot, cuts[i], cuts[i + 1] - cuts[i]});
        surveys.push_back(Describe(rows.Slice(cuts[i], cuts[i + 1] - cuts[i]), slot));
      }
      store_->Add(rows, pieces);
    };
    sorted.Read(split, FirstIndices(input_columns_), [&](Batch batch) {
      context_.comm.ThrowIfStopped();
      context_.counters[kRowsIn] += batch.rows;
      context_.counters[kRowsOut] += batch.rows;
      held_rows += held.emplace_back(std::move(batch)).rows;
      if (held_rows >= share.least_batch_rows) store_held();
    });
    if (held_rows > 0) store_held();
    return Survey::Join(surveys);
  }

  Survey Describe(const Batch& rows, uint32_t slot) const {
    const std::string_view later = rows.columns.back().values.view().substr(1);
    const auto later_peers = later.size() - std::ranges::count(later, kNothingNew);
    const bool is_one_group = !later.contains(kNewGroup);
    Survey survey = types_.Empty();
    survey.pieces = {{rows.rows, context_.comm.rank(), slot, static_cast<uint32_t>(later_peers)}};
    survey.edges = Compacted(
        Take(rows.Select(keys_), std::array<uint32_t, 2>{0, static_cast<uint32_t>(later.size())}));
    for (size_t i = 0; i < functions_.size(); ++i) {
      const auto summary = is_one_group ? functions_[i]->Summarize(rows) : std::nullopt;
      survey.summaries[i].is_given = {summary.has_value()};
      if (summary) survey.summaries[i].values = Compacted(*summary);
    }
    return survey;
  }

  void BorrowPieces() {
    const std::vector<Piece>& pieces = directory_->pieces;
    std::vector<std::atomic<bool>> is_borrowed(pieces.size());
    context_.ForEachTask(std::ssize(splits_), [&](int64_t split) {
      std::set<int> used = {static_cast<int>(split)};
      const WindowColumn::Need need = [&](int piece) {
        if (pieces[piece].rank != context_.comm.rank()) {
          is_borrowed[piece] = true;
          return;
        }
        const auto after =
            std::ranges::upper_bound(shares_, pieces[piece].slot, {}, &Share::first_slot);
        used.insert(static_cast<int>(after - shares_.begin()) - 1);
      };
      Share& share = shares_[split];
      for (int i = share.pieces.first; i < share.pieces.end; ++i) {
        const int piece = directory_->first_own() + i;
        if (pieces[piece].group.size() == 1) continue;
        for (const auto& function : functions_) function->ListNeeds(*directory_, piece, need);
      }
      share.used_splits.assign(used.begin(), used.end());
      for (const int other : used) ++shares_[other].users;
    });
    std::vector<Piece> borrowed;
    for (size_t i = 0; i < pieces.size(); ++i) {
      if (is_borrowed[i]) borrowed.push_back(pieces[i]);
    }
    store_->Borrow(borrowed);
  }

  void Emit(const OpenPiece& open, std::span<const int> columns, const BatchSink& sink) const {
    std::vector<ResultSlices> results(columns.size());
    int64_t step = open.rows.rows;
    for (size_t i = 0; i < columns.size(); ++i) {
      const bool is_input = columns[i] < input_columns_;
      results[i] =
          is_input ? SlicesOf(open.rows.columns[columns[i]]) : FunctionOf(columns[i]).Compute(open);
      if (!is_input && FunctionOf(columns[i]).has_large_results()) step = 1;
    }
    for (int64_t begin = 0; begin < open.rows.rows;) {
      context_.comm.ThrowIfStopped();
      Batch batch{std::min(step, open.rows.rows - begin), std::vector<Column>(columns.size())};
      int64_t bytes = 1;
      for (size_t i = 0; i < columns.size(); ++i) {
        batch.columns[i] = results[i](begin, batch.rows, bytes);
      }
      begin += batch.rows;
      step = std::clamp<int64_t>(step * context_.tuning.batch_bytes / bytes, 1, 2 * step);
      sink(std::move(batch));
    }
  }

  RankContext& context_;
  const int input_columns_;
  std::vector<int> keys_;  // Those that the functions tell rows apart by.
  SurveyTypes types_;
  std::vector<std::unique_ptr<WindowColumn>> functions_;
  std::vector<Share> shares_;
  std::optional<PieceStore> store_;
  std::optional<Directory> directory_;
};

}  // namespace

std::unique_ptr<Source> ComputeWindow(RankContext& context, std::unique_ptr<Source> sorted,
                                      const WindowNode& node, SchemaPtr output) {
  return std::make_unique<WindowSource>(context, *sorted, node, std::move(output));
}

}  // namespace riffle
