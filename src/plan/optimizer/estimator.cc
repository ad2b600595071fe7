#include "plan/optimizer/estimator.h"

#include <cmath>
#include <map>

#include <arrow/type.h>

#include "io/column_summary.h"
#include "io/dataset.h"
#include "plan/held_table.h"
#include "plan/optimizer/estimate.h"
#include "plan/optimizer/selectivity.h"
#include "plan/optimizer/terms.h"

namespace riffle::optimizer {
namespace {

constexpr double kMaxRows = 1e30;
constexpr double kRowsPerExplodedRow = 4;
constexpr double kBytesOfUnknownText = 32;
constexpr double kMinShareUnmatched = 0.1;
constexpr double kTextScanCost = 8;
constexpr double kShuffleCost = 2;

Extent ExtentOf(const Dataset& dataset) {
  Extent total;
  for (const Extent& extent : dataset.extents) total += extent;
  return total;
}

std::optional<ColumnSummary> SummaryOf(const Query& query, const Dataset& dataset, int column) {
  if (dataset.HiddenAt(column)) return std::nullopt;
  return query.context ? SummarizeColumn(*query.context, dataset, column)
                       : KnownSummary(dataset, column);
}

/// The share of a scan's rows that the joins above it let through.
double ShareWanted(const Query& query, const Plan& table) {
  const auto* scan = table.As<ScanNode>();
  if (!scan) return 1;
  const double all = std::max<int64_t>(TableRows(table), 1);
  double share = 1;
  for (const ScanNode::Narrowing& narrowing : scan->narrowings) {
    double values = 1;
    for (const int column : narrowing.columns) {
      const auto summary = SummaryOf(query, *scan->dataset, scan->columns[column]);
      values *= summary && summary->distinct > 0 ? summary->distinct : all;
    }
    share *= std::min(narrowing.keys / std::min(values, all), 1.0);
  }
  return share;
}

/// A value that `step` computes is taken to vary as much as the most varied of its columns.
Spread Derived(const Expr& value, const Relation& step,
               const std::function<Spread(Id)>& spread_of) {
  if (value.kind == Expr::kColumn) return spread_of(value.index);
  Ids ids;
  AddColumns(value, ids);
  Spread widest{.is_known = true, .table = &step};
  for (const Id id : SetOf(std::move(ids))) {
    const Spread spread = spread_of(id);
    if (spread.values >= widest.values) widest = spread;
  }
  widest.range.reset();
  return widest;
}

/// The step that makes a column, looking into shared parts, and the column's place in `made`.
std::pair<const Relation*, size_t> MakerOf(const Relation* step, Id id) {
  while (const Relation* input = InputWith(*step, id)) step = input;
  const size_t place = PlaceOf(step->made, id);
  if (step->kind != Relation::kShared) return {step, place};
  return MakerOf(step->shared->body.get(), step->shared->columns[step->places[place]]);
}

/// The bytes of a text or nested column, if the dataset's all take the same.
double AverageVariableBytes(const Dataset& dataset) {
  const Extent extent = ExtentOf(dataset);
  double bytes = static_cast<double>(extent.bytes) / std::max<int64_t>(extent.rows, 1);
  int variable = 0;
  for (const ColumnType type : TypesOf(*dataset.schema)) {
    variable += type.is_variable();
    if (!type.is_variable()) bytes -= type.width;
  }
  return std::max<double>(bytes / std::max(variable, 1), sizeof(uint32_t));
}

}  // namespace

int64_t TableRows(const Plan& table) {
  if (const auto* scan = table.As<ScanNode>()) return ExtentOf(*scan->dataset).rows;
  if (const auto* values = table.As<ValuesNode>()) return values->rows.rows;
  if (const auto* held = table.As<HeldNode>()) return held->table->extent.rows;
  if (const auto* range = table.As<RangeNode>()) return range->rows;
  if (const auto* generated = table.As<GenerateNode>()) return generated->table.rows;
  if (const auto* map = table.As<MapBatchesNode>()) return EstimateExtent(*map->input).rows;
  return EstimateExtent(*table.As<CachedNode>()->definition).rows;
}

Spread Combine(const Spread& a, const Spread& b) {
  if (a.is_known != b.is_known) return a.is_known ? a : b;
  // Without statistics, the smaller table is taken to hold each key once.
  return (a.values > b.values) == a.is_known ? a : b;
}

double Estimator::Rows(const Relation& relation) const {
  if (relation.rows < 0) relation.rows = std::clamp(CountRows(relation), 1.0, kMaxRows);
  return relation.rows;
}

double Estimator::CountRows(const Relation& step) const {
  double rows = 0;
  for (const RelationPtr& input : step.inputs) rows += Rows(*input);
  switch (step.kind) {
    case Relation::kTable:
      return TableRows(*step.origin) * ShareWanted(query_, *step.origin);
    case Relation::kShared:
      return Rows(*step.shared->body);
    case Relation::kFilter:
      return rows * Selectivity(step, step.exprs);
    case Relation::kExplode:
      return rows * kRowsPerExplodedRow;
    case Relation::kExpand:
      return rows * step.variants.size();
    case Relation::kAggregate:
      return std::min(rows, CountGroups(step));
    case Relation::kLimit:
      return std::min<double>(rows - step.offset, step.limit);
    case Relation::kJoin:
      return std::max(Rows(*step.input()) * Fanout(step), step.match == Match::kFull ? rows : 0);
    default:
      return rows;
  }
}

double Estimator::CountGroups(const Relation& aggregate) const {
  // The keys that come from one table have no more combinations than it has rows.
  std::vector<std::pair<const Relation*, double>> tables;
  for (const Id key : aggregate.keys) {
    const Relation* table = SpreadOf(*aggregate.input(), key).table;
    auto found = std::ranges::find(tables, table, &decltype(tables)::value_type::first);
    if (found == tables.end()) found = tables.emplace(found, table, 1);
    found->second = std::min(found->second * Distinct(*aggregate.input(), key), Rows(*table));
  }
  double groups = 1;
  for (const auto& [table, combinations] : tables) groups *= combinations;
  return groups;
}

double Estimator::Selectivity(const Relation& step, const Exprs& terms) const {
  std::map<Id, Spread> known;
  const auto column_spread = [&](Id id) {
    const auto [entry, is_new] = known.try_emplace(id);
    if (is_new) entry->second = SpreadOf(*InputWith(step, id), id);
    return entry->second;
  };
  const auto spread_of = [&](const Expr& value) { return Derived(value, step, column_spread); };
  double share = ShareSatisfying(terms, spread_of);
  if (step.kind != Relation::kJoin || terms.size() < 2) return share;

  using Tables = BySide<const Relation*>;
  std::vector<std::pair<Tables, std::vector<double>>> keys;
  for (const ExprPtr& term : terms) {
    const auto key = AsKey(term, step.inputs[kLeft]->columns, step.inputs[kRight]->columns);
    if (!key) continue;
    const Spread left = spread_of(*(*key)[kLeft]);
    const Spread right = spread_of(*(*key)[kRight]);
    const Tables tables = {left.table, right.table};
    auto found = std::ranges::find(keys, tables, &decltype(keys)::value_type::first);
    if (found == keys.end()) found = keys.insert(found, {tables, {}});
    found->second.push_back(Combine(left, right).values);
  }
  for (const auto& [tables, values] : keys) {
    share *= Dependence(*tables[kLeft], *tables[kRight], values);
  }
  return std::min(share, 1.0);
}

double Estimator::Fanout(const Relation& join) const {
  const Relation& right = *join.inputs[kRight];
  const double matches = Rows(right) * Selectivity(join, join.exprs);
  if (join.match == Match::kInner) return matches;
  if (join.match == Match::kMark) return 1;
  if (join.match == Match::kLeft || join.match == Match::kFull) return std::max(matches, 1.0);

  double matched = std::min(matches, 1.0);
  for (const ExprPtr& term : join.exprs) {
    const auto key = AsKey(term, join.input()->columns, right.columns);
    if (!key || (*key)[kRight]->kind != Expr::kColumn) continue;
    const Spread wanted = SpreadOf(*join.input(), *(*key)[kLeft]);
    if (wanted.is_known) {
      matched = std::min(matched, Distinct(right, (*key)[kRight]->index) / wanted.values);
    }
  }
  return join.match == Match::kSemi ? matched : std::max(1 - matched, kMinShareUnmatched);
}

double Estimator::Dependence(const Relation& left_table, const Relation& right_table,
                             const std::vector<double>& key_values) const {
  double combinations = 1;
  for (const double values : key_values) combinations = std::min(combinations * values, kMaxRows);
  const double present =
      std::max(std::ranges::max(key_values), std::min(Rows(left_table), Rows(right_table)));
  return std::max(combinations / present, 1.0);
}

double Estimator::Work(const Relation& relation) const {
  if (relation.inputs.empty()) {
    const auto* scan = relation.origin ? relation.origin->As<ScanNode>() : nullptr;
    return Rows(relation) * (scan && scan->dataset->text ? kTextScanCost : 1);
  }
  const bool streams = relation.kind == Relation::kFilter || relation.kind == Relation::kCompute ||
                       relation.kind == Relation::kUnion;
  double work = 0;
  for (const RelationPtr& input : relation.inputs) {
    work += Work(*input) + (streams ? 0 : kShuffleCost * Rows(*input));
  }
  return work;
}

double Estimator::Distinct(const Relation& relation, Id id) const {
  double distinct = SpreadOf(relation, id).values;
  for (const Relation* step = &relation; step; step = InputWith(*step, id)) {
    distinct = std::min(distinct, Rows(*step));
  }
  return distinct;
}

Spread Estimator::SpreadOf(const Relation& relation, Id id) const {
  const Relation* input = InputWith(relation, id);
  if (!input) return SpreadOfMade(relation, PlaceOf(relation.made, id));
  Spread spread = SpreadOf(*input, id);
  if (relation.kind == Relation::kFilter && Has(relation.reads, id)) {
    Exprs own = relation.exprs;
    std::erase_if(own, [&](const ExprPtr& term) { return IdsOf(term) != IdSet{id}; });
    const double share = ShareSatisfying(own, [&](const Expr& value) {
      return value.kind == Expr::kColumn ? spread : Spread{spread.values, spread.is_known};
    });
    spread.values = std::max(spread.values * share, 1.0);
  }
  return spread;
}

Spread Estimator::SpreadOf(const Relation& relation, const Expr& value) const {
  return Derived(value, relation, [&](Id id) { return SpreadOf(relation, id); });
}

Spread Estimator::SpreadOfMade(const Relation& step, size_t place) const {
  Spread unknown{.values = Rows(step), .table = &step};
  switch (step.kind) {
    case Relation::kShared: {
      Spread spread = SpreadOf(*step.shared->body, step.shared->columns[step.places[place]]);
      spread.table = &step;
      return spread;
    }
    case Relation::kCompute: {
      // Following one column keeps this linear in a long chain of steps.
      const IdSet ids = IdsOf(step.exprs[place]);
      return ids.size() <= 1 ? SpreadOf(*step.input(), *step.exprs[place]) : unknown;
    }
    case Relation::kTable:
      break;
    default:
      return unknown;
  }
  if (const auto* range = step.origin->As<RangeNode>()) {
    const double first = range->first;
    const double last = first + static_cast<double>(range->step) * (range->rows - 1);
    return {unknown.values, true, 0, std::pair(std::min(first, last), std::max(first, last)),
            &step};
  }
  const auto* scan = step.origin->As<ScanNode>();
  const auto summary = scan ? SummaryOf(query_, *scan->dataset, step.places[place]) : std::nullopt;
  if (!summary || summary->rows == 0) return unknown;
  Spread spread = unknown;
  spread.is_known = summary->distinct > 0;
  if (spread.is_known) spread.values = summary->distinct;
  spread.null_share = static_cast<double>(summary->nulls) / summary->rows;
  if (summary->range) spread.range = {summary->range->min, summary->range->max};
  return spread;
}

double Estimator::BytesPerValue(const Relation& relation, Id id) const {
  const ColumnType type = TypeOf(*query_.FieldOf(id)->type());
  if (!type.is_variable()) return type.width;
  const auto [maker, place] = MakerOf(&relation, id);
  const auto* scan = maker->kind == Relation::kTable ? maker->origin->As<ScanNode>() : nullptr;
  return scan ? AverageVariableBytes(*scan->dataset) : kBytesOfUnknownText;
}

}  // namespace riffle::optimizer
