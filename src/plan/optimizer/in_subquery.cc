// IN asks whether a row equals the needles. NOT IN asks whether none could, if each NULL stood for
// any value. That takes more mark joins, which are pruned again where only IN is asked.

#include "plan/optimizer/in_subquery.h"

#include <arrow/type.h>

#include "expr/call.h"
#include "plan/optimizer/properties.h"
#include "plan/optimizer/terms.h"

namespace riffle::optimizer {
namespace {

/// Each of these doubles the joins and the rows. Further columns are tested pair by pair.
constexpr size_t kMaxHashedNullable = 3;

struct Pair {
  ExprPtr needle;
  ExprPtr column;

  ExprPtr Equal() const { return Call("=", {needle, column}); }
};

class Marker {
 public:
  Marker(Query& query, RelationPtr input, RelationPtr haystack)
      : query_(query), input_(std::move(input)), haystack_(std::move(haystack)) {}

  const RelationPtr& input() const { return input_; }

  /// Marks the input by a copy of `rows`, which are made from the haystack.
  ExprPtr Mark(const RelationPtr& rows, Exprs terms) {
    Renaming renaming;
    const RelationPtr copy = query_.Copy(rows, renaming);
    for (ExprPtr& term : terms) term = query_.Renamed(term, renaming);
    const Id mark = query_.NewColumn("found", arrow::boolean());
    input_ = Join(Match::kMark, input_, copy, terms, {mark});
    return query_.Ref(mark);
  }

  /// Whether there is a row, and it or the needle is NULL. Two rows for each key tell.
  ExprPtr MarkNulls(const Pair& pair, Exprs terms) {
    RelationPtr rows = haystack_;
    const Id is_null = query_.ColumnFor(rows, Call("isnull", {pair.column}));
    terms.push_back(Call("or", {Call("isnull", {pair.needle}), query_.Ref(is_null)}));
    return MarkDistinct(rows, terms);
  }

  /// Marks by the rows that are NULL in the pairs whose bit is set in `nulls`. Each other column
  /// is offered both as itself and as NULL, which is what a NULL needle finds.
  ExprPtr MarkPattern(const std::vector<Pair>& pairs, unsigned nulls, Exprs terms) {
    Exprs filter;
    Relation offers{.kind = Relation::kExpand, .variants = {{}}};
    for (size_t i = 0; i < pairs.size(); ++i) {
      const auto& [needle, column] = pairs[i];
      if (nulls >> i & 1) {
        filter.push_back(Call("isnull", {column}));
        continue;
      }
      offers.made.push_back(query_.NewColumn("offered", column->type));
      terms.push_back(Call("<=>", {needle, query_.Ref(offers.made.back())}));
      std::vector<Exprs> hidden = offers.variants;
      for (Exprs& variant : hidden) variant.push_back(NullLiteral(column->type));
      for (Exprs& variant : offers.variants) variant.push_back(column);
      offers.variants = Concat(offers.variants, hidden);
    }
    offers.inputs = {Filter(haystack_, filter)};
    return MarkDistinct(Make(std::move(offers)), terms);
  }

 private:
  ExprPtr MarkDistinct(const RelationPtr& rows, const Exprs& terms) {
    return Mark(Distinct(rows, Common(ColumnsOf(terms), rows->columns)), terms);
  }

  Query& query_;
  RelationPtr input_;
  RelationPtr haystack_;
};

}  // namespace

RelationPtr JoinForIn(Query& query, RelationPtr input, const Relation& step,
                      Uncorrelated haystack) {
  Exprs all_equal = haystack.terms;
  Exprs terms = haystack.terms;
  std::vector<Pair> nullable;
  for (size_t i = 0; i < step.keys.size(); ++i) {
    const Pair pair = {step.exprs[i], query.Ref(step.keys[i])};
    all_equal.push_back(pair.Equal());
    if (!MayBeNull(*input, *pair.needle) && !MayBeNull(*haystack.rows, *pair.column)) {
      terms.push_back(pair.Equal());
    } else if (nullable.size() < kMaxHashedNullable) {
      nullable.push_back(pair);
    } else {
      terms.push_back(Call("coalesce", {pair.Equal(), BoolLiteral(true)}));
    }
  }
  if (!nullable.empty()) haystack.rows = query.Share(haystack.rows, haystack.rows->columns);

  Marker marker(query, std::move(input), haystack.rows);
  const ExprPtr equal = marker.Mark(haystack.rows, all_equal);
  Exprs possible;
  if (nullable.size() <= 1) {
    possible.push_back(equal);
    if (!nullable.empty()) possible.push_back(marker.MarkNulls(nullable[0], terms));
  } else {
    for (unsigned nulls = 0; nulls < 1U << nullable.size(); ++nulls) {
      possible.push_back(marker.MarkPattern(nullable, nulls, terms));
    }
  }
  return Compute(marker.input(), step.made,
                 {equal, possible.size() == 1 ? possible[0] : Call("or", possible)});
}

}  // namespace riffle::optimizer
