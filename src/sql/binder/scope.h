#pragma once

#include <map>
#include <set>

#include "plan/hidden_columns.h"
#include "plan/plan.h"
#include "sql/catalog.h"
#include "sql/nesting_limits.h"

namespace riffle::sql {

/// A name that a query can use, for a column, a lambda's parameter or a function's.
struct Visible {
  std::string table;
  std::string name;
  ExprPtr value;
  bool hidden = false;    ///< Found only with its table's name, as a side's key after USING.
  bool implicit = false;  ///< Left out of *, and found only if no other column has the name.
};

using Visibles = std::vector<Visible>;

/// A plan with names for its columns; it may have more columns than names.
struct Table {
  /// Names each column of the plan as its schema does.
  static Table Of(const PlanPtr& plan, const std::string& name = "");

  PlanPtr plan;
  Visibles columns;
  std::optional<JoinStrategy> hint;  ///< For the nearest join.
};

/// An entry of WITH. One that refers to an enclosing query has a plan for each level of its use.
struct CommonTable {
  const ast::NamedQuery* definition;
  PlanPtr plan;
  std::map<int, PlanPtr> correlated_plans;
};

class Block;

/// One link in the chain of places where a name is looked for.
struct Scope {
  const Scope* parent = nullptr;
  int level = 0;  ///< How many subquery nodes enclose it.
  const Visibles* columns = nullptr;
  const Block* block = nullptr;  ///< Whose columns those refer to.
  CommonTable* common_table = nullptr;
};

/// What lasts for one statement.
struct Binding {
  Catalog& catalog;
  int query_depth = 0;
  int term_depth = 0;
  int queries = 0;
  int64_t outer_references = 0;
  std::map<const View*, PlanPtr> views;  ///< Null while it is being bound.
  std::map<PlanPtr, int> heights;
  std::string
      view_folder;  ///< Within a saved view, which sees nothing of the session: its paths' start.
  ast::Terms conditions;  ///< Of WHERE and ON so far, from which the folders to open are guessed.
  bool has_hidden_columns = false;  ///< Whether tables get them.
  HiddenColumnCarrier carrier{{kFilePath, kFileName, kFileSize, kFileTime, kRowInFile, kRowIndex}};
};

/// Makes BindStatement start again, with hidden columns.
struct WantsHiddenColumns : std::exception {};

/// Where in a statement the binder is.
struct Context {
  Binding& binding;
  const Scope* scope = nullptr;
  int level = 0;

  Context Within(const Scope* inner) const { return {binding, inner, level}; }
  Context InSubquery() const { return {binding, scope, level + 1}; }
};

/// A column that the first `used` parts of a name find; the other parts are members.
struct Found {
  const Visible* column = nullptr;
  size_t used = 0;
};

/// Fails if the name is ambiguous.
Found Find(const Visibles& columns, const ast::Names& name);

/// The columns of * or table.*; empty if there is no such table.
Visibles ColumnsOfTable(const Visibles& columns, const ast::Names& table);

void RefuseLambdaParameters(const ExprPtr& value);

/// An enclosing query's expression, as seen from `levels` subqueries further in.
ExprPtr SeenFromInside(const ExprPtr& value, int levels);

/// With `count` added to the number of each column.
ExprPtr Shifted(const ExprPtr& value, int count);

/// The place of `value` among `values`, to which it is added unless the same one is there.
int FindOrAdd(Exprs& values, const ExprPtr& value);

std::string Dotted(const ast::Names& name);

}  // namespace riffle::sql
