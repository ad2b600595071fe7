#pragma once

#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "expr/window_call.h"
#include "riffle/options.h"
#include "sql/place.h"

// What a script says, before any name is looked up.

namespace riffle::sql {
struct Table;
}

namespace riffle::sql::ast {

using Names = std::vector<std::string>;

struct Term;
struct Query;
struct Relation;
using TermPtr = std::shared_ptr<const Term>;
using Terms = std::vector<TermPtr>;
using QueryPtr = std::shared_ptr<const Query>;
using RelationPtr = std::shared_ptr<const Relation>;

struct Order {
  TermPtr key;
  bool descending = false;
  bool nulls_first = true;
};

struct Window {
  Place place;
  std::string name;  ///< If it only refers to one of the WINDOW clause.
  Terms partition;
  std::vector<Order> order;
  std::optional<WindowFrame> frame;  ///< Its offsets are those below.
  TermPtr start_offset;
  TermPtr end_offset;
};

/// An expression.
struct Term {
  enum Kind {
    kLiteral,    ///< `value`; `name` is how a column of it is named.
    kParameter,  ///< :name
    kName,       ///< `names`: a column, with its table before it and members after it.
    kStar,       ///< `names` qualify it; `args` are what EXCEPT lists.
    kOperator,   ///< `name` is that of expr/call.h.
    kBetween,
    kSimpleCase,  ///< CASE args[0] WHEN ...
    kRow,         ///< (a, b), or struct(a, b)
    kAlias,       ///< args[0] AS `names`
    kCall,
    kCast,    ///< `name` is cast or try_cast.
    kLambda,  ///< `names` -> args[0]
    kScalarQuery,
    kExists,
    kInQuery,
  };

  Kind kind;
  Place place;
  std::string name;
  Terms args;
  Names names;
  ExprPtr value;
  TypePtr type;
  QueryPtr query;
  int height = 1;
  int64_t size = 1;  ///< Terms in all, counting twice what the binder repeats.

  // What may go with a call.
  bool distinct = false;
  bool ignore_nulls = false;
  TermPtr filter;
  std::vector<Order> within_group;
  std::optional<Window> over;
};

struct NamedTable {
  Names name;
  TermPtr computed_name;  ///< Of IDENTIFIER(...), instead.
};

struct FileTable {
  std::string path;
};

struct InlineTable {
  Terms rows;
};

struct QueryTable {
  QueryPtr query;
};

/// A DataFrame, which no script can spell.
struct BoundTable {
  std::shared_ptr<const Table> table;
};

struct FunctionTable {
  TermPtr call;
};

struct Join {
  RelationPtr left;
  RelationPtr right;
  JoinType type = JoinType::kInner;
  bool natural = false;
  bool lateral = false;
  TermPtr on;
  Names using_columns;
};

struct LateralView {
  RelationPtr input;
  TermPtr call;
  bool outer = false;
  std::string table;
  Names columns;
};

struct Pivot {
  RelationPtr input;
  Terms aggregates;
  Terms columns;
  Terms values;
};

struct Unpivot {
  RelationPtr input;
  bool keeps_nulls = false;
  Names value_names;
  std::string label_name;
  Terms sources;
};

struct Sample {
  RelationPtr input;
  TermPtr amount;
  bool is_percent = false;
  TermPtr seed;
};

struct Relation {
  Place place;
  std::variant<NamedTable, FileTable, InlineTable, QueryTable, FunctionTable, Join, LateralView,
               Pivot, Unpivot, Sample, BoundTable>
      form;
  std::string alias;
  Names column_aliases;
};

struct GroupBy {
  bool all = false;
  Terms keys;
  std::optional<std::vector<std::vector<int>>> sets;  ///< Each lists some of the keys.
};

struct Select {
  Terms hints;
  bool distinct = false;
  Terms items;
  RelationPtr from;
  TermPtr where;
  std::optional<GroupBy> group_by;
  TermPtr having;
  std::vector<std::pair<std::string, Window>> windows;
  std::vector<Order> order_by;
  std::vector<Order> sort_by;
  Terms distribute_by;
  TermPtr limit;
  TermPtr offset;
};

struct SetOperation {
  enum Kind { kUnion, kIntersect, kExcept };

  Kind kind;
  bool all;
  std::vector<QueryPtr> inputs;  ///< Two, or more for a union.
};

/// An entry of WITH, or a view.
struct NamedQuery {
  std::string name;
  Names columns;
  QueryPtr query;
};

struct Query {
  Place place;
  std::variant<Select, SetOperation> body;
  std::vector<NamedQuery> with;
};

/// USING format OPTIONS (...)
struct Storage {
  std::string path;
  std::string format;
  FormatSettings options;
};

struct CreateView {
  NamedQuery view;
  std::optional<Storage> files;  ///< Instead of a query.
  bool replaces = false;
};

struct CreateFunction {
  struct Parameter {
    std::string name;
    TypePtr type;
    TermPtr fallback;
  };

  std::string name;
  std::vector<Parameter> parameters;
  TypePtr type;       ///< Null if it is left to the body.
  SchemaPtr columns;  ///< The same for a table.
  TermPtr value;
  QueryPtr table;  ///< Instead of a value.
  bool replaces = false;
  bool if_absent = false;
};

struct Cache {
  NamedQuery table;  ///< Without a query if it exists already.
  bool lazy = false;
};

struct Forget {
  enum What { kView, kFunction, kCache, kAllCaches, kFileLists, kSetting };

  What what;
  std::string name;
  bool if_present = false;
};

struct Set {
  std::string key;  ///< Empty to list all.
  std::optional<std::string> value;
};

struct Describe {
  QueryPtr query;
};

struct DescribeFunction {
  std::string name;
};

struct Show {
  enum What { kTables, kViews, kFunctions, kUserFunctions, kSystemFunctions, kColumns, kDatabases };

  What what;
  std::string pattern = "*";
  QueryPtr table;  ///< For kColumns.
};

struct Explain {
  QueryPtr query;
  bool analyzes = false;
};

struct InsertDirectory {
  Storage target;
  QueryPtr query;
};

struct TableStatement;  // table_ast.h
using TableStatementPtr = std::shared_ptr<const TableStatement>;

struct Statement {
  Place place;
  std::variant<QueryPtr, CreateView, CreateFunction, Cache, Forget, Set, Describe, DescribeFunction,
               Show, Explain, InsertDirectory, TableStatementPtr>
      form;
};

}  // namespace riffle::sql::ast
