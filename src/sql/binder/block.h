#pragma once

#include <span>

#include "sql/binder/scope.h"

namespace riffle::sql {

/// An item of a select list, with stars expanded.
struct Output {
  ast::TermPtr term;
  std::string name;
  bool is_alias = false;
};

/// Binds the expressions of one SELECT, over a plan that grows as they need: subqueries, windows
/// and generators each add columns to it, so what has been bound stays valid.
///
/// Once the rows are grouped, names still mean the columns from before, renumbered from
/// kUngrouped. Settle then finds the keys among them, and refuses what is left.
class Block {
 public:
  static constexpr int kUngrouped = 1 << 24;

  /// How the names of a select list rank against those of the table.
  enum Precedence { kColumnsFirst, kKeysFirst, kOutputsFirst };

  /// What the terms that are bound next may use.
  struct Clause {
    const char* name = "this place";
    std::span<const Output> outputs;
    Precedence precedence = kColumnsFirst;
  };

  Block(const Context& outer, Table from);
  Block(const Block&) = delete;
  Block& operator=(const Block&) = delete;

  /// Over the columns of the plan as it now is.
  ExprPtr Bind(const ast::Term& term);
  Exprs Bind(const ast::Terms& terms);
  ExprPtr BindCondition(const ast::Term& term);

  /// A call's arguments, with stars expanded.
  Exprs BindArguments(const ast::Term& call);
  AggregateCall BindAggregateCall(const ast::Term& call);

  /// Of those that are built in, or a user's.
  bool NamesAggregate(const std::string& name) const;
  bool IsAggregate(const ast::Term& term) const {
    return term.kind == ast::Term::kCall && !term.over && NamesAggregate(term.name);
  }

  /// Binds a term once, however often it is asked for.
  ExprPtr BindOnce(const ast::Term& term);

  /// Gives a term this value from now on.
  void Know(const ast::Term& term, ExprPtr value) { known_[&term] = std::move(value); }

  /// The columns of *, table.* or struct.*, not yet settled.
  Visibles ExpandStar(const ast::Term& star);

  /// Makes `grouped` the plan. Its first columns are `keys`, which are over the old one.
  /// With grouping sets, `set_id` has a bit for each key that is left out.
  void Group(PlanPtr grouped, const Exprs& keys, ExprPtr set_id);

  ExprPtr Settle(const ExprPtr& value) const;

  /// The columns that hold these values, which are added if need be.
  std::vector<int> Keep(const Exprs& values);

  /// Makes `wider` the plan, and returns the columns that it adds.
  Exprs Extend(const PlanPtr& wider);

  void Filter(const ExprPtr& condition);

  /// A number from 0 to 1 for each row; `seed` may be null.
  ExprPtr Random(const ExprPtr& seed);

  /// The body of a function that was defined in SQL, with these arguments.
  ExprPtr Inline(const ast::CreateFunction& function, const Visibles& arguments);

  const Context& context() const { return context_; }

  Table table;
  Clause clause;

 private:
  // terms.cc
  ExprPtr Unsettled(const ast::Term& term);
  ExprPtr BindForm(const ast::Term& term);
  ExprPtr BindOperator(const ast::Term& term);
  ExprPtr BindRow(const ast::Term& term, bool by_position);
  ExprPtr BindSubquery(const ast::Term& term);
  Exprs UnsettledArguments(const ast::Terms& args);

  // calls.cc
  ExprPtr BindCall(const ast::Term& call);
  ExprPtr BindContextualCall(const ast::Term& call);
  ExprPtr BindGrouping(const ast::Term& call);
  const UserFunction* FindUserFunction(const std::string& name) const;
  ExprPtr BindWithLambdas(const ast::Term& call);

  // names.cc
  ExprPtr BindName(const ast::Term& term);
  ExprPtr FindOutput(const ast::Names& name);
  ExprPtr Lookup(const ast::Names& name, size_t& used);
  [[noreturn]] void FailUnknownName(const ast::Names& name) const;
  bool IsGrouped(const ExprPtr& value) const;
  ExprPtr WithKeys(const ExprPtr& value) const;

  Scope scope_;
  Context context_;
  std::map<const ast::Term*, ExprPtr> known_;
  bool is_grouped_ = false;
  Exprs keys_;
  ExprPtr set_id_;
};

/// The value of a term that needs no row, as a literal. `what` is for the error.
ExprPtr BindConstant(const Context& context, const ast::Term& term, const char* what);
int64_t BindInteger(const Context& context, const ast::Term& term, const char* what);

/// The arguments of a call of a function that was defined in SQL, by its parameters' names.
Visibles MatchArguments(const Context& context, const ast::CreateFunction& function, Exprs args);

/// Adds to `found` the outermost parts of a term that match. It does not enter subqueries.
void Collect(const ast::Term& term, const std::function<bool(const ast::Term&)>& matches,
             std::vector<const ast::Term*>& found);
bool Contains(const ast::Term& term, const std::function<bool(const ast::Term&)>& matches);

/// What Spark would name a column of this term.
std::string NameOf(const ast::Term& term);

}  // namespace riffle::sql
