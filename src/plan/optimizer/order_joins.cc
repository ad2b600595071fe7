// Orders each region of joins by the estimated sizes of its results.

#include <cmath>
#include <map>

#include "expr/call.h"
#include "plan/optimizer/estimator.h"
#include "plan/optimizer/join_region.h"
#include "plan/optimizer/join_search.h"
#include "plan/optimizer/rules.h"
#include "plan/optimizer/terms.h"

namespace riffle::optimizer {
namespace {

constexpr double kMaxLogRows = 200;

class Orderer {
 public:
  Orderer(const Query& query, JoinRegion region)
      : query_(query), estimator_(query), region_(std::move(region)), none_(region_.tables.size()) {
    for (size_t i = 0; i < region_.tables.size(); ++i) AddTable(i);
    std::vector<IdSet> equal;
    for (const JoinRegion::Term& term : region_.terms) {
      if (!AddEquality(*term.expr, equal)) AddTerm(term);
    }
    for (const IdSet& ids : equal) AddKey(ids);
    AddDependences();
    graph_.rows = [this](const Tables& tables) { return Rows(tables); };
  }

  RelationPtr Build() {
    std::vector<Result> results;
    for (size_t i = 0; i < region_.tables.size(); ++i) {
      Result table{region_.tables[i].rows, Tables(none_).set(i)};
      if (!graph_.tables[i].is_attached) table.rows = Filter(table.rows, TakeTerms(table.tables));
      results.push_back(std::move(table));
    }
    for (const JoinStep& step : SearchJoinOrder(graph_)) results.push_back(Take(step, results));
    RelationPtr rows = results.back().rows;
    for (const RelationPtr& compute : region_.computes) rows = WithInputs(compute, {rows});
    return rows;
  }

 private:
  struct Term {
    ExprPtr expr;
    Tables needs;
  };

  /// Columns that are all equal, one for each of some tables.
  struct Key {
    std::vector<std::pair<size_t, Id>> columns;  ///< The largest table's first.
    Tables tables;
    double values;
  };

  /// What the rows of a join are multiplied by, if it has all of `needs`.
  struct Factor {
    Tables needs;
    double log;
  };

  struct Result {
    RelationPtr rows;
    Tables tables;
  };

  Tables Owners(const IdSet& ids) const {
    Tables owners = none_;
    for (const Id id : ids) owners.set(owner_.at(id));
    return owners;
  }

  void AddTable(size_t number) {
    const auto& [rows, attachment, hint, first_below] = region_.tables[number];
    for (const Id id : rows->columns) owner_[id] = number;
    JoinGraph::Table& table = graph_.tables.emplace_back(none_, attachment != nullptr, none_);
    log_rows_.push_back(std::log(attachment ? std::max(estimator_.Fanout(*attachment), 1e-12)
                                            : estimator_.Rows(*rows)));
    if (!attachment) return;
    for (const Id id : attachment->made) owner_[id] = number;
    table.needs = Owners(attachment->reads).reset(number);
    for (const ExprPtr& term : attachment->exprs) {
      if (NeedsGuard(*term)) table.needs.set(first_below, number - first_below, true);
      if (AsKey(term, attachment->input()->columns, rows->columns)) table.neighbours = table.needs;
    }
  }

  void Connect(const Tables& tables) {
    for (size_t i = tables.find_first(); i != Tables::npos; i = tables.find_next(i)) {
      if (!graph_.tables[i].is_attached) graph_.tables[i].neighbours |= tables;
    }
  }

  bool AddEquality(const Expr& term, std::vector<IdSet>& equal) const {
    if (term.name != "=" || !EquatesColumns(term)) return false;
    IdSet ids = SetOf({term.args[0]->index, term.args[1]->index});
    const auto is_attached = [&](Id id) { return graph_.tables[owner_.at(id)].is_attached; };
    if (ids.size() == 1 || std::ranges::any_of(ids, is_attached)) return false;
    IdSet merged = ids;
    std::erase_if(equal, [&](const IdSet& others) {
      if (!Touches(ids, others)) return false;
      merged = Plus(merged, others);
      return true;
    });
    equal.push_back(std::move(merged));
    return true;
  }

  void AddTerm(const JoinRegion::Term& term) {
    Tables needs = Owners(IdsOf(term.expr));
    if (IsEquality(*term.expr)) Connect(needs);
    if (needs.none() || NeedsGuard(*term.expr)) needs.set(term.first, term.end - term.first, true);
    const double share = estimator_.Selectivity(*term.step, {term.expr});
    factors_.push_back({needs, std::log(std::max(share, 1e-12))});
    terms_.push_back({term.expr, std::move(needs)});
  }

  void AddKey(const IdSet& ids) {
    Key key{.tables = none_};
    std::optional<Spread> spread;
    for (const Id id : ids) {
      const size_t table = owner_.at(id);
      if (key.tables.test_set(table)) {
        const Id first =
            std::ranges::find(key.columns, table, &std::pair<size_t, Id>::first)->second;
        terms_.insert(terms_.begin(), {Call("=", query_.Refs({first, id})), Owners({id})});
        continue;
      }
      key.columns.emplace_back(table, id);
      const Spread own = estimator_.SpreadOf(*region_.tables[table].rows, id);
      spread = spread ? Combine(*spread, own) : own;
    }
    std::ranges::stable_sort(key.columns, std::greater(),
                             [&](const auto& column) { return log_rows_[column.first]; });
    key.values = spread->values;
    Connect(key.tables);
    keys_.push_back(std::move(key));
  }

  /// Corrects for each table's several keys with an earlier one.
  void AddDependences() {
    for (size_t table = 1; table < graph_.tables.size(); ++table) {
      std::map<size_t, std::vector<double>> values;
      std::map<size_t, BySide<Id>> columns;
      for (const Key& key : keys_) {
        if (!key.tables.test(table)) continue;
        const Id own = std::ranges::find(key.columns, table, &std::pair<size_t, Id>::first)->second;
        for (const auto& [other, id] : key.columns) {
          if (other >= table) continue;
          values[other].push_back(key.values);
          columns[other] = {id, own};
        }
      }
      for (const auto& [other, shared] : values) {
        if (shared.size() < 2) continue;
        const auto maker = [&](size_t number, Id id) {
          return estimator_.SpreadOf(*region_.tables[number].rows, id).table;
        };
        const double dependence = estimator_.Dependence(
            *maker(other, columns[other][kLeft]), *maker(table, columns[other][kRight]), shared);
        factors_.push_back({Tables(none_).set(other).set(table), std::log(dependence)});
        break;
      }
    }
  }

  double Rows(const Tables& tables) const {
    if (tables.count() == 1) return estimator_.Rows(*region_.tables[tables.find_first()].rows);
    double log = 0;
    for (size_t i = tables.find_first(); i != Tables::npos; i = tables.find_next(i)) {
      log += log_rows_[i];
    }
    for (const Factor& factor : factors_) {
      if (factor.needs.is_subset_of(tables)) log += factor.log;
    }
    for (const Key& key : keys_) {
      const auto present = std::ranges::count_if(
          key.columns, [&](const auto& column) { return tables.test(column.first); });
      if (present > 1) log -= (present - 1) * std::log(key.values);
    }
    return std::exp(std::clamp(log, 0.0, kMaxLogRows));
  }

  Exprs TakeTerms(const Tables& tables) {
    Exprs taken;
    std::erase_if(terms_, [&](const Term& term) {
      if (term.needs.is_subset_of(tables)) taken.push_back(term.expr);
      return term.needs.is_subset_of(tables);
    });
    return taken;
  }

  Result Take(const JoinStep& step, const std::vector<Result>& results) {
    const BySide<size_t> numbers = {static_cast<size_t>(step.left),
                                    static_cast<size_t>(step.right)};
    const Result& left = results[step.left];
    const Result& right = results[step.right];
    const auto is_table = [&](Side side) { return numbers[side] < region_.tables.size(); };
    const RelationPtr attachment =
        is_table(kRight) ? region_.tables[step.right].attachment : nullptr;
    Relation join = attachment ? *attachment : Relation{.kind = Relation::kJoin};
    join.inputs = {left.rows, right.rows};
    join.hint = {};
    for (const Side side : kSides) {
      const JoinHint hint = is_table(side) ? region_.tables[numbers[side]].hint : JoinHint{};
      if (hint.strategy == JoinStrategy::kAuto) continue;
      join.hint = {hint.strategy, hint.side ? std::optional(side) : std::nullopt};
    }
    for (const Key& key : keys_) {
      if (!key.tables.intersects(left.tables) || !key.tables.intersects(right.tables)) continue;
      const auto column_in = [&](const Tables& tables) {
        return std::ranges::find_if(key.columns,
                                    [&](const auto& column) { return tables.test(column.first); })
            ->second;
      };
      join.exprs.push_back(
          Call("=", query_.Refs({column_in(left.tables), column_in(right.tables)})));
    }
    const Tables tables = left.tables | right.tables;
    return {Filter(Make(std::move(join)), TakeTerms(tables)), tables};
  }

  const Query& query_;
  Estimator estimator_;
  JoinRegion region_;
  Tables none_;
  JoinGraph graph_;
  std::unordered_map<Id, size_t> owner_;
  std::vector<double> log_rows_;  ///< For an attached table, of the rows for each left row.
  std::vector<Term> terms_;       ///< That are not yet placed.
  std::vector<Key> keys_;
  std::vector<Factor> factors_;
};

RelationPtr Order(const Query& query, const RelationPtr& step) {
  const auto order = [&](const RelationPtr& input) { return Order(query, input); };
  if (!JoinRegion::StartsAt(*step)) return MapInputs(step, order);
  JoinRegion region = JoinRegion::Of(step, order);
  return std::make_unique<Orderer>(query, std::move(region))->Build();
}

}  // namespace

void OrderJoins(Query& query) {
  query.Apply([&](const RelationPtr& body) { return Order(query, body); });
}

}  // namespace riffle::optimizer
