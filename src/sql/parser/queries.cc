// WITH, set operations and SELECT.

#include "sql/parser/grammar.h"

namespace riffle::sql {
namespace {

using ast::Query;
using ast::SetOperation;

ast::Terms ParseHints(Tokens& in) {
  ast::Terms hints;
  while (in.Accept("/*+")) {
    while (!in.Accept("*/")) {
      const Place place = in.Here();
      hints.push_back(in.Is("(", 1) ? ParseCall(in)
                                    : Finish({ast::Term::kCall, place, Lower(in.Name())}));
      in.Accept(",");
    }
  }
  return hints;
}

void ParseNamedWindows(Tokens& in, ast::Select& select) {
  if (!in.Accept("window")) return;
  do {
    const std::string name = in.Name();
    in.Expect("as");
    select.windows.emplace_back(name, ParseWindow(in));
  } while (in.Accept(","));
}

Query ParseSelect(Tokens& in) {
  const Place first = in.Here();
  ast::Select select;
  if (in.Accept("from")) {
    select.from = ParseFrom(in);
    if (!in.Is("select")) return *SelectAllOf(select.from);
  }
  if (!in.Accept("select")) in.Unexpected("a query");
  select.hints = ParseHints(in);
  select.distinct = in.Accept("distinct");
  if (!in.IsAny({",", "from"}, 1)) in.Accept("all");
  if (in.Is("transform (") && in.Is("using", in.ClosingOf(1) + 1)) {
    in.Unsupported("TRANSFORM ... USING");
  }
  select.items = in.List([&] { return ParseItem(in); });
  if (!select.from && in.Accept("from")) select.from = ParseFrom(in);
  if (!select.from && in.Is("lateral view")) in.Unsupported("LATERAL VIEW without FROM");
  if (in.Accept("where")) select.where = ParseTerm(in);
  if (in.Accept("group")) {
    in.Expect("by");
    select.group_by = ParseGroupBy(in);
  }
  if (in.Accept("having")) select.having = ParseTerm(in);
  ParseNamedWindows(in, select);
  if (in.Is("qualify")) in.Unsupported("QUALIFY (filter a subquery instead)");
  return {in.Since(first), std::move(select)};
}

Query AsSubquery(Query query) {
  const Place place = query.place;
  return *SelectAllOf(std::make_shared<ast::Relation>(
      place, ast::QueryTable{std::make_shared<Query>(std::move(query))}));
}

Query ParseOperand(Tokens& in) {
  if (in.Is("values")) return *SelectAllOf(ParseInlineTable(in));
  if (in.Accept("table")) return *SelectAllOf(ParseTableName(in));
  if (!in.Is("(")) return ParseSelect(in);
  Query inner = *ParseQueryInParentheses(in);
  const auto* select = std::get_if<ast::Select>(&inner.body);
  const bool is_open = inner.with.empty() && select != nullptr && !select->limit &&
                       !select->offset && select->order_by.empty() && select->sort_by.empty() &&
                       select->distribute_by.empty();
  return is_open ? inner : AsSubquery(std::move(inner));
}

/// INTERSECT binds more tightly than the others.
Query ParseSetOperations(Tokens& in, bool only_intersects) {
  const Place first = in.Here();
  const auto parse_operand = [&] {
    return only_intersects ? ParseOperand(in) : ParseSetOperations(in, true);
  };
  Query left = parse_operand();
  for (int depth = 0;;) {
    SetOperation operation{SetOperation::kIntersect};
    if (only_intersects) {
      if (!in.Accept("intersect")) return left;
    } else if (in.Accept("union")) {
      operation.kind = SetOperation::kUnion;
    } else if (in.AcceptAny({"except", "minus"})) {
      operation.kind = SetOperation::kExcept;
    } else {
      return left;
    }
    operation.all = !in.Accept("distinct") && in.Accept("all");
    if (in.Is("by name")) in.Unsupported("BY NAME");
    auto right = std::make_shared<Query>(parse_operand());
    auto* chain = std::get_if<SetOperation>(&left.body);
    if (chain != nullptr && chain->kind == SetOperation::kUnion && operation.kind == chain->kind &&
        operation.all == chain->all) {
      chain->inputs.push_back(std::move(right));
      continue;
    }
    if (++depth > kDeepestNesting) {
      FailAt(right->place, "more than {} set operations of different kinds", kDeepestNesting);
    }
    operation.inputs = {std::make_shared<Query>(std::move(left)), std::move(right)};
    left = {in.Since(first), std::move(operation)};
  }
}

void ParseArrangement(Tokens& in, ast::Select& select) {
  if (in.Accept("order")) {
    in.Expect("by");
    select.order_by = ParseOrders(in);
  } else if (in.Accept("cluster by")) {
    select.distribute_by = ParseTerms(in);
    for (const ast::TermPtr& key : select.distribute_by) select.sort_by.push_back({key});
  } else {
    if (in.Accept("distribute by")) select.distribute_by = ParseTerms(in);
    if (in.Accept("sort by")) select.sort_by = ParseOrders(in);
  }
  ParseNamedWindows(in, select);
  if (in.Accept("limit") && !in.Accept("all")) select.limit = ParseTerm(in);
  if (in.Accept("offset")) select.offset = ParseTerm(in);
}

}  // namespace

std::vector<ast::NamedQuery> ParseWith(Tokens& in) {
  if (!in.Accept("with")) return {};
  if (in.Is("recursive") && !in.IsAny({"as", "("}, 1)) in.Unsupported("WITH RECURSIVE");
  return in.List([&] {
    ast::NamedQuery entry{in.Name()};
    if (in.Is("(") && !IsQuery(in, 1)) entry.columns = in.NameList();
    in.Accept("as");
    entry.query = ParseQueryInParentheses(in);
    return entry;
  });
}

ast::QueryPtr WithCommonTables(std::vector<ast::NamedQuery> with, const ast::QueryPtr& query) {
  if (with.empty()) return query;
  Query whole = query->with.empty() ? *query : AsSubquery(*query);
  whole.with = std::move(with);
  return std::make_shared<Query>(std::move(whole));
}

bool IsQuery(const Tokens& in, size_t ahead) {
  // In ((SELECT 1) + 2) the outer parentheses hold no query.
  for (int depth = 0; in.Is("(", ahead) && depth <= kDeepestNesting; ++depth, ++ahead) {
    const size_t after = in.ClosingOf(ahead) + 1;
    if (in.Peek(after).kind != Token::kEnd &&
        !in.IsAny({")", ";", "union", "intersect", "except", "minus", "order by", "sort by",
                   "distribute by", "cluster by", "limit", "offset"},
                  after)) {
      return false;
    }
  }
  return in.IsAny({"select", "with", "from"}, ahead) ||
         (in.IsAny({"values", "table"}, ahead) && !in.IsAny({")", ",", ".", "[", "="}, ahead + 1));
}

ast::QueryPtr SelectAllOf(const ast::RelationPtr& table) {
  return std::make_shared<Query>(
      table->place,
      ast::Select{.items = {Finish({ast::Term::kStar, table->place})}, .from = table});
}

ast::QueryPtr ParseQuery(Tokens& in) {
  const Nesting nesting = in.Nest();
  const Place first = in.Here();
  std::vector<ast::NamedQuery> with = ParseWith(in);
  Query query = ParseSetOperations(in, false);
  if (std::holds_alternative<SetOperation>(query.body) &&
      in.IsAny({"order", "sort", "distribute", "cluster", "limit", "offset"})) {
    query = AsSubquery(std::move(query));
  }
  if (auto* select = std::get_if<ast::Select>(&query.body)) ParseArrangement(in, *select);
  if (in.Is("| >")) in.Unsupported("the pipe operator |>");
  query.with = std::move(with);
  query.place = in.Since(first);
  return std::make_shared<Query>(std::move(query));
}

ast::QueryPtr ParseQueryInParentheses(Tokens& in) {
  in.Expect("(");
  ast::QueryPtr query = ParseQuery(in);
  in.Expect(")");
  return query;
}

}  // namespace riffle::sql
