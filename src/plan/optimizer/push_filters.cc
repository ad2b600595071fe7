// Moves each term of a filter or join as far down as it can go. Terms keep their order, and one
// that needs a guard passes neither an earlier term nor a step that may drop its row.

#include <set>

#include "expr/call.h"
#include "expr/kernel.h"
#include "plan/builders.h"
#include "plan/optimizer/infer_terms.h"
#include "plan/optimizer/rules.h"
#include "plan/optimizer/simplify.h"
#include "plan/optimizer/terms.h"

namespace riffle::optimizer {
namespace {

RelationPtr Push(const RelationPtr& step, const Exprs& terms);

/// Whether the term would become the key of an inner join at or below `step`.
bool BecomesKey(const ExprPtr& term, const Relation& step) {
  if (!IsEquality(*term)) return false;
  const IdSet ids = IdsOf(term);
  for (const RelationPtr& input : step.inputs) {
    if (Within(ids, input->columns)) return BecomesKey(term, *input);
  }
  return step.IsJoin(Match::kInner) &&
         AsKey(term, step.inputs[kLeft]->columns, step.inputs[kRight]->columns);
}

bool MustWait(const ExprPtr& term, const Relation& step) {
  return NeedsGuard(*term) && !BecomesKey(term, step);
}

/// Whether the term would have a user's function compute a join's key for all rows of `below`.
bool BecomesUsersKey(const ExprPtr& term, const IdSet& columns, const Relation& below) {
  if (!IsEquality(*term) || !RunsUserCode(*term)) return false;
  if (Within(IdsOf(term), columns)) return BecomesKey(term, below);
  return std::ranges::any_of(term->args, [&](const ExprPtr& operand) {
    return RunsUserCode(*operand) && Within(IdsOf(operand), columns);
  });
}

struct Divided {
  Exprs passed;
  Exprs held;
};

/// Divides terms by whether they read only `columns` and may go on to `below`.
Divided Divide(const Exprs& terms, const IdSet& columns, const Relation& below,
               bool drops_rows = false) {
  Divided parts;
  // Such a key cannot wait, so neither can the terms that may be there to guard it.
  auto guards = std::ranges::find_if(
                    terms.rbegin(), terms.rend(),
                    [&](const ExprPtr& term) { return BecomesUsersKey(term, columns, below); })
                    .base() -
                terms.begin();
  for (const ExprPtr& term : terms) {
    const bool is_guarded = --guards < 0 && (drops_rows || !parts.held.empty());
    const bool passes = Within(IdsOf(term), columns) && !(is_guarded && MustWait(term, below));
    (passes ? parts.passed : parts.held).push_back(term);
  }
  return parts;
}

/// Whether computing it twice costs little.
bool IsCheap(const Expr& value) {
  static const std::set<std::string> kCheap = {
      "+",    "-",        "*",      "/",         "negative", "and",   "or",  "not", "in",
      "case", "coalesce", "isnull", "isnotnull", "year",     "month", "day", "."};
  if (value.kind != Expr::kCall) return true;
  const bool is_cheap_cast = value.name == "cast" && !TypeOf(*value.type).is_variable() &&
                             !TypeOf(*value.args[0]->type).is_variable();
  return (is_cheap_cast || IsComparison(value) || kCheap.contains(value.name)) &&
         std::ranges::all_of(value.args, [](const ExprPtr& arg) { return IsCheap(*arg); });
}

/// The terms with the values that `compute` makes put into them, where that pays.
Exprs LookThrough(const Relation& compute, const Exprs& terms) {
  const Relation::Kind below = compute.input()->kind;
  const bool saves_work = below == Relation::kJoin || below == Relation::kSubquery;
  Exprs result;
  for (const ExprPtr& term : terms) {
    bool pays = true;
    const ExprPtr whole = ReplaceColumns(term, [&](Id id) -> ExprPtr {
      const size_t place = PlaceOf(compute.made, id);
      if (place == compute.made.size()) return nullptr;
      pays = pays && (saves_work || IsCheap(*compute.exprs[place]));
      return compute.exprs[place];
    });
    if (whole != term && pays && Within(IdsOf(whole), compute.input()->columns) &&
        CountParts(*whole) <= std::max(kMaxGrownParts, CountParts(*term))) {
      result = Concat(std::move(result), TermsOf(whole));
    } else {
      result.push_back(term);
    }
  }
  return result;
}

RelationPtr PushIntoUnion(const RelationPtr& step, const Exprs& terms) {
  size_t next = 0;
  return MapInputs(step, [&](const RelationPtr& branch) {
    Exprs own = terms;
    for (ExprPtr& term : own) term = ReplaceColumns(term, step->made, step->variants[next]);
    ++next;
    return Push(branch, own);
  });
}

/// A mark join whose mark must be true, or false, is a semi or an anti join.
[[gnu::noinline]] RelationPtr WithoutMark(const Relation& join, const Exprs& terms) {
  for (const ExprPtr& term : terms) {
    const bool is_negated = IsCall(*term, "not");
    const Expr& mark = is_negated ? *term->args[0] : *term;
    if (mark.kind != Expr::kColumn || mark.index != join.made[0]) continue;
    Relation test = join;
    test.match = is_negated ? Match::kAnti : Match::kSemi;
    test.made.clear();
    return Compute(Make(std::move(test)), join.made, {BoolLiteral(!is_negated)});
  }
  return nullptr;
}

/// Where the terms at and above a join go.
struct JoinTerms {
  BySide<Exprs> pushed;
  Exprs condition;
  Exprs above;
};

[[gnu::noinline]] JoinTerms PlaceTerms(const Relation& join, const Exprs& terms) {
  const Relation& left = *join.inputs[kLeft];
  const Relation& right = *join.inputs[kRight];
  if (join.match == Match::kFull) return {.condition = join.exprs, .above = terms};
  const bool is_inner = join.match == Match::kInner;
  const bool drops_unmatched = is_inner || join.match == Match::kSemi;
  JoinTerms placed{.condition = is_inner ? Concat(join.exprs, terms) : join.exprs};
  const auto take = [&](Exprs& from, Side side, bool drops_rows) {
    const Relation& input = *join.inputs[side];
    auto [passed, held] = Divide(from, input.columns, input, drops_rows);
    placed.pushed[side] =
        Concat(Concat(std::move(placed.pushed[side]), passed), ImpliedByOrs(held, input.columns));
    from = std::move(held);
  };
  if (drops_unmatched) take(placed.condition, kLeft, true);
  take(placed.condition, kRight, true);
  if (is_inner) {
    // The join may test one side's terms before it has matched the rows.
    const auto waiting = std::ranges::find_if(placed.condition, [&](const ExprPtr& term) {
      return Within(IdsOf(term), left.columns) || Within(IdsOf(term), right.columns);
    });
    const Exprs rest(waiting, placed.condition.end());
    placed.condition.erase(waiting, placed.condition.end());
    for (const ExprPtr& term : rest) {
      const bool joins = !NeedsGuard(*term) || AsKey(term, left.columns, right.columns);
      (joins ? placed.condition : placed.above).push_back(term);
    }
  } else {
    placed.above = terms;
    take(placed.above, kLeft, join.match == Match::kSemi || join.match == Match::kAnti);
  }
  for (const Side to : kSides) {
    if (to == kLeft && !drops_unmatched) continue;
    const Exprs implied = ImpliedByEqualities(placed.condition, *join.inputs[Other(to)],
                                              placed.pushed[Other(to)], *join.inputs[to]);
    placed.pushed[to] = WithoutRepeats(Concat(std::move(placed.pushed[to]), implied));
  }
  return placed;
}

[[gnu::noinline]] RelationPtr Rejoin(Relation join, BySide<RelationPtr> inputs,
                                     const JoinTerms& placed) {
  join.inputs = {std::move(inputs[kLeft]), std::move(inputs[kRight])};
  join.exprs = WithoutRepeats(placed.condition);
  return Filter(Make(std::move(join)), placed.above);
}

RelationPtr PushIntoJoin(const RelationPtr& step, const Exprs& terms) {
  if (step->match == Match::kMark) {
    if (const RelationPtr test = WithoutMark(*step, terms)) return Push(test, terms);
  }
  const JoinTerms placed = PlaceTerms(*step, terms);
  BySide<RelationPtr> inputs;
  for (const Side side : kSides) inputs[side] = Push(step->inputs[side], placed.pushed[side]);
  return Rejoin(*step, std::move(inputs), placed);
}

/// The columns that terms may read to pass a step with one input; none if no term may.
std::optional<IdSet> PassingColumns(const Relation& step) {
  switch (step.kind) {
    case Relation::kLimit:
    case Relation::kNumberRows:
      return std::nullopt;
    case Relation::kAggregate:
      return step.keys.empty() ? std::nullopt : std::optional(SetOf(step.keys));
    case Relation::kWindow:
      return SetOf(step.keys);
    default:
      return step.input()->columns;
  }
}

RelationPtr Push(const RelationPtr& step, const Exprs& terms) {
  if (step->inputs.empty()) return Filter(step, terms);
  if (step->kind == Relation::kJoin) return PushIntoJoin(step, terms);
  if (step->kind == Relation::kUnion) return PushIntoUnion(step, terms);

  const Exprs all = step->kind == Relation::kFilter    ? Concat(step->exprs, terms)
                    : step->kind == Relation::kCompute ? LookThrough(*step, terms)
                                                       : terms;
  const bool drops_rows =
      step->kind == Relation::kExplode || (step->kind == Relation::kSubquery && step->IsLateral());
  const std::optional<IdSet> columns = all.empty() ? std::nullopt : PassingColumns(*step);
  const auto [passed, held] =
      columns ? Divide(all, *columns, *step->input(), drops_rows) : Divided{.held = all};
  std::vector<RelationPtr> inputs = {Push(step->input(), passed)};
  if (step->kind == Relation::kSubquery) inputs.push_back(Push(step->inputs[kRight], {}));
  return Filter(step->kind == Relation::kFilter ? inputs[0] : WithInputs(step, inputs), held);
}

}  // namespace

RelationPtr PushTerms(const RelationPtr& relation, const Exprs& terms) {
  return Push(relation, terms);
}

void PushFilters(Query& query) {
  query.Apply([](const RelationPtr& body) { return Push(body, {}); });
}

}  // namespace riffle::optimizer
