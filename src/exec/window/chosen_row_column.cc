// lag, lead and nth_value. They count rows, or with IGNORE NULLS values, from one end of the frame:
// a row's number among those that count says which piece it is in.

#include <numeric>

#include <arrow/type.h>

#include "columns/take.h"
#include "exec/window/frame_bound.h"
#include "expr/evaluate.h"

namespace riffle {
namespace {

/// The values of one piece.
struct Values {
  int64_t RowOf(int64_t number) const {
    return skips_nulls ? present[number - first] : number - first;
  }

  int64_t CountedBefore(int64_t row) const {
    return first + (skips_nulls ? present_before[row] : row);
  }

  int piece = -1;
  Column column;
  bool skips_nulls = false;
  PoolVector<uint32_t> present;
  PoolVector<uint32_t> present_before;  ///< For each row, and the end.
  int64_t first = 0;                    ///< The numbers of its counted rows.
  int64_t end = 0;
};

class RowChooser final : public WindowColumn {
 public:
  RowChooser(const WindowNode& node, const WindowCall& call, const RowChoice& choice)
      : choice_(choice),
        columns_(ColumnsOf({choice.value})),
        by_rows_(call.frame.by_rows),
        start_(node, call.frame, false),
        end_(node, call.frame, true) {
    if (!choice.otherwise) return;
    const int found = node.input->schema->num_fields() + 1;
    or_default_ = Call("case", {ColumnRef(found, arrow::boolean()),
                                ColumnRef(found + 1, choice.value->type), choice.otherwise});
    or_default_ = CastTo(or_default_, choice.value->type);
  }

  std::vector<int> inputs() const override {
    return start_.WithInputs(end_.WithInputs(
        choice_.otherwise ? ColumnsOf({choice_.value, choice_.otherwise}) : columns_));
  }
  bool uses_peers() const override { return !by_rows_; }

  std::vector<ColumnType> summary_types() const override { return {TypeOf(*arrow::int64())}; }

  std::optional<Batch> Summarize(const Batch& rows) const override {
    if (!choice_.ignore_nulls) return std::nullopt;
    const int64_t nulls = std::ranges::count(Evaluate(*choice_.value, rows).validity.view(), 0);
    return Batch{1, {BigintLiteral(rows.rows - nulls)->value}};
  }

  void Prepare(const Directory& directory, const Summaries& summaries) override {
    start_.Prepare(directory);
    end_.Prepare(directory);
    const int64_t* counts = summaries.values.columns[0].as<int64_t>();
    counted_before_.assign(directory.pieces.size() + 1, 0);
    for (size_t i = 0; i < directory.pieces.size(); ++i) {
      counted_before_[i + 1] =
          counted_before_[i] + (summaries.is_given[i] != 0 ? *counts++ : directory.pieces[i].rows);
    }
  }

  void ListNeeds(const Directory& directory, int piece, const Need& need) const override {
    for (const FrameBound* bound : {&start_, &end_}) {
      bound->ListCutPieces(directory, bound->ReachOf(directory, piece), need);
    }
    auto [least, greatest] = (choice_.from_end ? end_ : start_).ReachOf(directory, piece);
    if (choice_.ignore_nulls) {
      least = counted_before_[directory.PieceAt(least)];
      greatest = counted_before_[greatest == 0 ? 0 : directory.PieceAt(greatest - 1) + 1];
    }
    const Piece::Run group = directory.pieces[piece].group;
    for (int i = std::max(PieceWith(least + Step()), group.first);
         i < group.end && counted_before_[i] <= greatest + Step(); ++i) {
      if (counted_before_[i + 1] > counted_before_[i]) need(i);
    }
  }

  ResultSlices Compute(const OpenPiece& open) const override {
    const Values own = Load(open, open.index);
    Values other;
    const auto values_of = [&](int piece) -> const Values& {
      if (piece != open.index && piece != other.piece) other = Load(open, piece);
      return piece == open.index ? own : other;
    };
    Positions begins = start_.Find(open);
    Positions ends = end_.Find(open);
    if (choice_.ignore_nulls) {
      for (Positions* bounds : {&begins, &ends}) ToNumbers(open, values_of, *bounds);
    }

    // Rows are taken in runs that come from one piece.
    const Positions& anchors = choice_.from_end ? ends : begins;
    const int64_t step = Step();
    const Column found = Column::Fixed(1, open.rows.rows);
    PoolVector<uint32_t> rows(found.size);
    std::vector<Column> runs;
    for (int64_t i = 0, piece = open.index; i < found.size;) {
      const Values& from = values_of(static_cast<int>(piece));
      const int64_t run_begin = i;
      for (; i < found.size; ++i) {
        const int64_t number = anchors[i] + step;
        const bool is_in_frame = number >= begins[i] && number < ends[i];
        if (is_in_frame && (number < from.first || number >= from.end)) [[unlikely]] {
          piece = PieceWith(number);
          break;
        }
        found.as<bool>()[i] = is_in_frame;
        rows[i] = is_in_frame ? from.RowOf(number) : 0;
      }
      if (i == run_begin) continue;
      const Batch run{i - run_begin,
                      {Take(from.column, Rows(rows).subspan(run_begin, i - run_begin))}};
      runs.push_back((from.piece == open.index ? run : Compacted(run)).columns[0]);
    }
    return SlicesOf(Finish(open.rows, found, Concatenate(runs)));
  }

 private:
  /// From the number of counted rows before the bound to the number of the chosen one.
  int64_t Step() const { return choice_.from_end ? -1 - choice_.skipped : choice_.skipped; }

  int PieceWith(int64_t number) const {
    return std::ranges::upper_bound(counted_before_, number) - counted_before_.begin() - 1;
  }

  Values Load(const OpenPiece& open, int piece) const {
    Values values{piece, Evaluate(*choice_.value, open.Read(piece, columns_))};
    const std::string_view valid = values.column.validity.view();
    values.skips_nulls = choice_.ignore_nulls && !valid.empty();
    if (values.skips_nulls) {
      values.present = RowsWhere(valid, 1);
      values.present_before.assign(valid.size() + 1, 0);
      std::inclusive_scan(valid.begin(), valid.end(), values.present_before.begin() + 1,
                          std::plus(), uint32_t{0});
    }
    values.first = counted_before_[piece];
    values.end = values.CountedBefore(values.column.size);
    return values;
  }

  /// Replaces positions by how many counted rows lie before them.
  template <class ValuesOf>
  void ToNumbers(const OpenPiece& open, const ValuesOf& values_of, Positions& bounds) const {
    const Piece& own = open.piece();
    int64_t position = -1;
    int64_t number = 0;
    for (int64_t& bound : bounds) {
      if (std::exchange(position, bound) != bound) {
        const bool is_own = bound >= own.begin && bound <= own.end;
        const int piece = is_own ? open.index : open.directory.PieceAt(bound);
        const bool is_inside =
            is_own || (piece < own.group.end && bound > open.directory.pieces[piece].begin);
        number = is_inside
                     ? values_of(piece).CountedBefore(bound - open.directory.pieces[piece].begin)
                     : counted_before_[piece];
      }
      bound = number;
    }
  }

  Column Finish(Batch rows, const Column& found, Column values) const {
    if (or_default_) {
      rows.columns.push_back(found);
      rows.columns.push_back(values);
      return Evaluate(*or_default_, rows);
    }
    if (found.values.view().contains('\0')) {
      values.validity = BothValid(values.validity, found.values);
    }
    return values;
  }

  RowChoice choice_;
  std::vector<int> columns_;
  bool by_rows_;
  FrameBound start_;
  FrameBound end_;
  ExprPtr or_default_;
  std::vector<int64_t> counted_before_;  // For each piece, and the end.
};

}  // namespace

std::unique_ptr<WindowColumn> ChosenRowColumn(const WindowNode& node, const WindowCall& call,
                                              const RowChoice& choice) {
  return std::make_unique<RowChooser>(node, call, choice);
}

}  // namespace riffle
