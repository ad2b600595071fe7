#include <fmt/ranges.h>

#include "api/column_terms.h"
#include "base/hash.h"
#include "columns/type_parser.h"
#include "columns/typed_values.h"
#include "sql/parser/grammar.h"

namespace riffle::api {
namespace {

namespace ast = sql::ast;
using ast::Term;

Column Wrap(ast::TermPtr term) { return Column(std::make_shared<ColumnNode>(std::move(term))); }

std::string_view TextOf(const Column& column) { return TermOf(column)->place.text(); }

/// Splits at the dots that no backticks protect. Unlike in SQL, any other character is plain.
ast::Names PartsOf(std::string_view name) {
  ast::Names parts(1);
  bool is_quoted = false;
  for (size_t i = 0; i < name.size(); ++i) {
    if (name[i] == '`' && is_quoted && name.substr(i).starts_with("``")) {
      parts.back() += name[i++];
    } else if (name[i] == '`') {
      is_quoted = !is_quoted;
    } else if (name[i] == '.' && !is_quoted) {
      parts.emplace_back();
    } else {
      parts.back() += name[i];
    }
  }
  if (is_quoted) Fail("the column name \"{}\" has a backtick that is not closed", name);
  return parts;
}

Column Cast(const Column& value, const char* kind, const std::string& type) {
  return ColumnOf(
      {.kind = Term::kCast, .name = kind, .args = {TermOf(value)}, .type = ParseType(type)},
      fmt::format("{}({} AS {})", kind, TextOf(value), type));
}

Column ContinueCase(const Column& begun, const char* call, const std::vector<Column>& more) {
  const Term& term = *TermOf(begun);
  if (term.kind != Term::kOperator || term.name != "case" || term.args.size() % 2 != 0) {
    Fail("{}() can follow only when(), not {}", call, TextOf(begun));
  }
  return begun.Apply("case", more);
}

/// Adds the bound's words to `text`.
WindowFrame::Bound BoundOf(int64_t distance, ast::TermPtr& offset, std::string& text) {
  using Bound = WindowFrame::Bound;
  if (distance == 0) {
    text += "CURRENT ROW";
    return {Bound::kCurrentRow};
  }
  const bool is_unbounded = distance <= -INT64_MAX || distance == INT64_MAX;
  const std::string amount = is_unbounded ? "UNBOUNDED" : std::to_string(std::abs(distance));
  text += amount + (distance < 0 ? " PRECEDING" : " FOLLOWING");
  if (is_unbounded) return {distance < 0 ? Bound::kUnboundedPreceding : Bound::kUnboundedFollowing};
  offset = TermOf(Column::Parse(amount));
  return {distance < 0 ? Bound::kPreceding : Bound::kFollowing};
}

ast::Window WindowOf(const WindowSpec& spec) {
  ast::Window window{.partition = TermsOf(spec.partition), .order = OrdersOf(spec.order)};
  std::vector<std::string> clauses;
  if (!window.partition.empty()) clauses.push_back("PARTITION BY " + api::TextOf(window.partition));
  std::vector<std::string> orders;
  for (const auto& [key, descending, nulls_first] : window.order) {
    orders.push_back(fmt::format("{} {} NULLS {}", key->place.text(), descending ? "DESC" : "ASC",
                                 nulls_first ? "FIRST" : "LAST"));
  }
  if (!orders.empty()) clauses.push_back(fmt::format("ORDER BY {}", fmt::join(orders, ", ")));
  if (spec.frame) {
    std::string& text = clauses.emplace_back(spec.frame->by_rows ? "ROWS" : "RANGE");
    WindowFrame& frame = window.frame.emplace(spec.frame->by_rows);
    frame.start = BoundOf(spec.frame->start, window.start_offset, text += " BETWEEN ");
    frame.end = BoundOf(spec.frame->end, window.end_offset, text += " AND ");
  }
  window.place = PlaceOf(fmt::format("({})", fmt::join(clauses, " ")));
  return window;
}

}  // namespace

sql::Place PlaceOf(std::string text) {
  const size_t size = text.size();
  return {std::make_shared<sql::Script>("column", std::move(text)), 0, size};
}

Column ColumnOf(Term term, std::string text) {
  constexpr size_t kLongestText = 1000;  // Or a chain's texts would add up to its square.
  if (text.size() > kLongestText) {
    text = fmt::format("{}...#{:x}", text.substr(0, kLongestText / 2), HashText(text));
  }
  term.place = PlaceOf(std::move(text));
  return Wrap(sql::Finish(std::move(term)));
}

const ast::TermPtr& TermOf(const Column& column) {
  const ColumnNode& node = column.node();
  if (node.order) sql::FailAt(node.term->place, "asc and desc are only for the keys of an order");
  return node.term;
}

ast::Terms TermsOf(const std::vector<Column>& columns) {
  ast::Terms terms;
  for (const Column& column : columns) {
    if (column.node().members.empty()) terms.push_back(TermOf(column));
    for (const Column& member : column.node().members) terms.push_back(TermOf(member));
  }
  return terms;
}

std::vector<ast::Order> OrdersOf(const std::vector<Column>& keys) {
  std::vector<ast::Order> orders;
  for (const Column& key : keys) {
    orders.push_back(key.node().order.value_or(ast::Order{key.node().term}));
  }
  return orders;
}

std::string TextOf(const ast::Terms& terms) {
  std::vector<std::string_view> texts;
  for (const ast::TermPtr& term : terms) texts.push_back(term->place.text());
  return fmt::to_string(fmt::join(texts, ", "));
}

Column Column::Named(std::string_view name) {
  Term term{.kind = Term::kName, .names = PartsOf(name)};
  if (name == "*" || name.ends_with(".*")) {
    term.kind = Term::kStar;
    term.names.pop_back();
  }
  return ColumnOf(std::move(term), std::string(name));
}

Column Column::Parse(const std::string& sql) {
  sql::Tokens in(PlaceOf(sql).script);
  ast::TermPtr term = sql::ParseItem(in);
  if (in.Peek().kind != sql::Token::kEnd) in.Unexpected("the end of the expression");
  return Wrap(std::move(term));
}

Column Column::Call(const std::string& function, const std::vector<Column>& args,
                    bool is_distinct) {
  const std::string name = sql::Lower(function);
  const ast::Terms terms = TermsOf(args);
  return ColumnOf(
      {.kind = name == "struct" ? Term::kRow : Term::kCall,
       .name = name,
       .args = terms,
       .distinct = is_distinct},
      fmt::format("{}({}{})", name, is_distinct ? "DISTINCT " : "", api::TextOf(terms)));
}

Column Column::Literal(const detail::TypeInfo& type,
                       const std::function<void(const detail::ColumnSink&)>& append) {
  const TypePtr arrow_type = ArrowTypeOf(type);
  ColumnBuilder builder(arrow_type);
  append(builder.sink());
  const ExprPtr literal = riffle::Literal(builder.Finish(1), arrow_type);
  // The text has the type only where its spelling leaves that open.
  const bool is_plain = type.id == detail::TypeId::kInt32 || type.id == detail::TypeId::kString;
  return ColumnOf({.kind = Term::kLiteral, .value = literal},
                  is_plain ? ToString(*literal, {""}) : ToString(*literal));
}

Column Column::Apply(const std::string& symbol, const std::vector<Column>& others) const {
  // A chain of these is one term of any length, as it is in SQL.
  const Term& first = *TermOf(*this);
  const bool continues =
      first.kind == Term::kOperator && first.name == symbol &&
      (symbol == "and" || symbol == "or" || (symbol == "case" && first.args.size() % 2 == 0));
  Term term{.kind = symbol == "between" ? Term::kBetween : Term::kOperator,
            .name = symbol,
            .args = continues ? first.args : ast::Terms{TermOf(*this)}};
  const ast::Terms rest = TermsOf(others);
  term.args.append_range(rest);
  return ColumnOf(std::move(term), rest.empty() ? fmt::format("{}({})", symbol, TextOf(*this))
                                                : fmt::format("({} {} {})", TextOf(*this), symbol,
                                                              api::TextOf(rest)));
}

Column Column::alias(const Strings& names) const {
  const ast::TermPtr& term = TermOf(*this);
  if (names.empty()) sql::FailAt(term->place, "alias needs a name");
  if (term->kind == Term::kStar) sql::FailAt(term->place, "* cannot have an alias");
  const ast::TermPtr& value = term->kind == Term::kAlias ? term->args[0] : term;
  return ColumnOf({.kind = Term::kAlias, .args = {value}, .names = names},
                  fmt::format("{} AS {}", value->place.text(), fmt::join(names, ", ")));
}

Column Column::cast(const std::string& type) const { return Cast(*this, "cast", type); }
Column Column::try_cast(const std::string& type) const { return Cast(*this, "try_cast", type); }

Column Column::Ordered(bool descending, bool nulls_first) const {
  const ast::TermPtr& term = TermOf(*this);
  return Column(std::make_shared<ColumnNode>(term, ast::Order{term, descending, nulls_first}));
}

Column Column::In(const std::vector<Column>& candidates) const {
  return candidates.empty() ? Of(false) : Apply("in", candidates);
}

Column Column::between(const ColumnOrValue& low, const ColumnOrValue& high) const {
  return Apply("between", {low, high});
}

Column Column::eqNullSafe(const ColumnOrValue& other) const { return Apply("<=>", {other}); }
Column Column::like(const ColumnOrValue& pattern) const { return Apply("like", {pattern}); }
Column Column::ilike(const ColumnOrValue& pattern) const { return Apply("ilike", {pattern}); }
Column Column::rlike(const ColumnOrValue& regex) const { return Apply("rlike", {regex}); }
Column Column::bitwiseAND(const ColumnOrValue& other) const { return Apply("&", {other}); }
Column Column::bitwiseOR(const ColumnOrValue& other) const { return Apply("|", {other}); }
Column Column::bitwiseXOR(const ColumnOrValue& other) const { return Apply("^", {other}); }
Column Column::getItem(const ColumnOrValue& key) const { return Apply("[]", {key}); }

Column Column::contains(const ColumnOrValue& part) const { return Call("contains", {*this, part}); }
Column Column::endswith(const ColumnOrValue& part) const { return Call("endswith", {*this, part}); }
Column Column::startswith(const ColumnOrValue& part) const {
  return Call("startswith", {*this, part});
}
Column Column::substr(const ColumnOrValue& position, const ColumnOrValue& length) const {
  return Call("substr", {*this, position, length});
}

Column Column::when(const Column& condition, const ColumnOrValue& value) const {
  return ContinueCase(*this, "when", {condition, value});
}

Column Column::otherwise(const ColumnOrValue& value) const {
  return ContinueCase(*this, "otherwise", {value});
}

Column Column::over(const WindowSpec& window) const {
  Term call = *TermOf(*this);
  if (call.kind != Term::kCall || call.over) {
    sql::FailAt(call.place, "over() can follow only an aggregate or a window function");
  }
  call.over = WindowOf(window);
  std::string text = fmt::format("{} OVER {}", TextOf(*this), call.over->place.text());
  return ColumnOf(std::move(call), std::move(text));
}

}  // namespace riffle::api
