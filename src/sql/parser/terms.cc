// Operators, from the loosest to the tightest.

#include <array>
#include <set>

#include <arrow/type.h>

#include "sql/parser/grammar.h"

namespace riffle::sql {
namespace {

using ast::Term;
using ast::TermPtr;

struct Binary {
  std::string_view symbol;
  const char* function;
  int tightness;
};

constexpr auto kBinaries =
    std::to_array<Binary>({{"=", "=", 1},           {"==", "=", 1},
                           {"<=>", "<=>", 1},       {"<>", "<>", 1},
                           {"!=", "<>", 1},         {"<", "<", 1},
                           {"<=", "<=", 1},         {">", ">", 1},
                           {">=", ">=", 1},         {"|", "|", 2},
                           {"^", "^", 3},           {"&", "&", 4},
                           {"<<", "shiftleft", 5},  {">> >", "shiftrightunsigned", 5},
                           {">>", "shiftright", 5}, {"+", "+", 6},
                           {"-", "-", 6},           {"||", "concat", 6},
                           {"*", "*", 7},           {"/", "/", 7},
                           {"%", "%", 7},           {"div", "div", 7}});

TermPtr NotIf(bool negated, const TermPtr& term) {
  return negated ? Operator(term->place, "not", {term}) : term;
}

TermPtr ParsePostfix(Tokens& in) {
  const Place first = in.Here();
  for (TermPtr term = ParsePrimary(in);;) {
    if (in.Accept("[")) {
      const TermPtr index = ParseTerm(in);
      in.Expect("]");
      term = Operator(in.Since(first), "[]", {term, index});
    } else if (in.Accept(".")) {
      const Place place = in.Here();
      const TermPtr member = TextTerm(place, in.Name());
      term = Operator(in.Since(first), ".", {term, member});
    } else if (in.Accept("::")) {
      const TypePtr type = in.Type();
      term = Finish({Term::kCast, in.Since(first), "cast", {term}, {}, nullptr, type});
    } else if (in.Is("collate")) {
      in.Unsupported("COLLATE");
    } else {
      return term;
    }
  }
}

TermPtr ParseUnary(Tokens& in) {
  const Place first = in.Here();
  // The sign belongs to a number, or the least integer of each type could not be written.
  const bool is_negative_number = in.Is("-") && in.Peek(1).kind == Token::kNumber;
  if (is_negative_number || !in.IsAny({"-", "+", "~"})) return ParsePostfix(in);
  const Nesting nesting = in.Nest();
  const std::string& symbol = in.Next().text;
  const TermPtr operand = ParseUnary(in);
  return Operator(in.Since(first),
                  symbol == "-"   ? "negative"
                  : symbol == "+" ? "positive"
                                  : "~",
                  {operand});
}

TermPtr ParseBinary(Tokens& in, int least_tightness) {
  const Place first = in.Here();
  for (TermPtr left = ParseUnary(in);;) {
    const auto* binary = std::ranges::find_if(
        kBinaries, [&](const Binary& candidate) { return in.Is(candidate.symbol); });
    if (binary == kBinaries.end() || binary->tightness < least_tightness) return left;
    in.Expect(binary->symbol);
    const TermPtr right = ParseBinary(in, binary->tightness + 1);
    const bool differs = std::string_view(binary->function) == "<>";
    left =
        NotIf(differs, Operator(in.Since(first), differs ? "=" : binary->function, {left, right}));
  }
}

TermPtr ParseIs(Tokens& in, const TermPtr& value) {
  const bool negated = in.Accept("not");
  if (in.AcceptAny({"null", "unknown"})) {
    return Operator(in.Since(value->place), negated ? "isnotnull" : "isnull", {value});
  }
  const bool is_truth = in.IsAny({"true", "false"});
  if (!is_truth && !in.Accept("distinct from")) in.Unexpected("NULL, TRUE, FALSE or DISTINCT FROM");
  const TermPtr other = is_truth ? ParsePrimary(in) : ParseValue(in);
  return NotIf(negated == is_truth, Operator(in.Since(value->place), "<=>", {value, other}));
}

TermPtr ParseIn(Tokens& in, const TermPtr& value) {
  if (in.Is("(") && IsQuery(in, 1)) {
    const ast::QueryPtr query = ParseQueryInParentheses(in);
    return Finish({.kind = Term::kInQuery,
                   .place = in.Since(value->place),
                   .args = value->kind == Term::kRow ? value->args : ast::Terms{value},
                   .query = query});
  }
  in.Expect("(");
  ast::Terms args = ParseTerms(in);
  in.Expect(")");
  args.insert(args.begin(), value);
  return Operator(in.Since(value->place), "in", std::move(args));
}

/// With ANY and ALL, a NOT applies to each pattern.
TermPtr ParseLike(Tokens& in, const TermPtr& value, bool negated) {
  const std::string name = in.Next().text;
  if (in.IsAny({"any (", "some (", "all ("})) {
    const char* logic = in.Next().text == "all" ? "and" : "or";
    in.Expect("(");
    ast::Terms tests = ParseTerms(in);
    in.Expect(")");
    for (TermPtr& test : tests) test = NotIf(negated, Operator(test->place, name, {value, test}));
    return tests.size() == 1 ? tests[0] : Operator(in.Since(value->place), logic, std::move(tests));
  }
  ast::Terms args = {value, ParseValue(in)};
  if (in.Accept("escape")) args.push_back(ParsePrimary(in));
  return NotIf(negated, Operator(in.Since(value->place), name, std::move(args)));
}

TermPtr ParsePredicate(Tokens& in) {
  const Place first = in.Here();
  if (in.AcceptAny({"not", "!"})) {
    const Nesting nesting = in.Nest();
    const TermPtr operand = ParsePredicate(in);
    return Operator(in.Since(first), "not", {operand});
  }
  TermPtr value = ParseValue(in);
  if (in.Accept("is")) return ParseIs(in, value);
  const bool negated = in.IsAny({"not", "!"});
  if (!in.IsAny({"between", "in", "like", "ilike", "rlike", "regexp"}, negated ? 1 : 0)) {
    return value;
  }
  if (negated) in.Next();
  if (in.IsAny({"like", "ilike"})) return ParseLike(in, value, negated);
  const std::string& word = in.Next().text;
  if (word == "in") return NotIf(negated, ParseIn(in, value));
  const TermPtr second = ParseValue(in);
  if (word != "between") return NotIf(negated, Operator(in.Since(first), "rlike", {value, second}));
  in.Expect("and");
  const TermPtr third = ParseValue(in);
  return NotIf(negated,
               Finish({Term::kBetween, in.Since(first), "between", {value, second, third}}));
}

/// A chain of any length is one term.
TermPtr ParseChain(Tokens& in, const char* word, TermPtr (*parse_link)(Tokens&)) {
  const Place first = in.Here();
  ast::Terms links = {parse_link(in)};
  while (in.Accept(word)) links.push_back(parse_link(in));
  return links.size() == 1 ? links[0] : Operator(in.Since(first), word, std::move(links));
}

TermPtr ParseConjunction(Tokens& in) { return ParseChain(in, "and", ParsePredicate); }

}  // namespace

TermPtr Finish(Term term) {
  for (const TermPtr& arg : term.args) {
    term.height = std::max(term.height, arg->height + 1);
    term.size += arg->size;
  }
  if (term.kind == Term::kBetween || term.kind == Term::kSimpleCase) {
    term.size += term.args[0]->size * std::ssize(term.args) / 2;
  }
  if (term.size > kLargestExpression) {
    FailAt(term.place, "the expression has more than {} terms", kLargestExpression);
  }
  if (term.height > kTallestExpression) {
    FailAt(term.place, "the expression chains more than {} operators", kTallestExpression);
  }
  return std::make_shared<Term>(std::move(term));
}

TermPtr Operator(const Place& place, std::string name, ast::Terms args) {
  return Finish({Term::kOperator, place, std::move(name), std::move(args)});
}

TermPtr ParseValue(Tokens& in) {
  const Nesting nesting = in.Nest();
  return ParseBinary(in, 0);
}

TermPtr ParseTerm(Tokens& in) { return ParseChain(in, "or", ParseConjunction); }

ast::Terms ParseTerms(Tokens& in) {
  return in.List([&] { return ParseTerm(in); });
}

bool IsAlias(const Tokens& in) {
  static const std::set<std::string_view> kClauses = {
      "anti",      "cross", "except", "for",     "from",        "full",  "having",  "inner",
      "intersect", "join",  "left",   "lateral", "limit",       "minus", "natural", "on",
      "qualify",   "right", "select", "semi",    "tablesample", "union", "using",   "where"};
  if (in.Peek().kind != Token::kWord) return in.Peek().kind == Token::kQuoted;
  const bool ends_here = in.IsAny({",", ")", ";", "from"}, 1) || in.Peek(1).kind == Token::kEnd;
  const bool may_begin_clause = in.IsAny(
      {"group", "order", "sort", "cluster", "distribute", "offset", "window", "pivot", "unpivot"});
  return !kClauses.contains(in.Peek().text) && (!may_begin_clause || ends_here);
}

TermPtr ParseItem(Tokens& in) {
  TermPtr term = ParseTerm(in);
  if (!in.Accept("as") && !IsAlias(in)) return term;
  ast::Names names = in.Is("(")                         ? in.NameList()
                     : in.Peek().kind == Token::kString ? ast::Names{in.String()}
                                                        : ast::Names{in.Name()};
  if (term->kind == Term::kStar) FailAt(in.Since(term->place), "* cannot have an alias");
  return Finish({Term::kAlias, in.Since(term->place), "", {term}, std::move(names)});
}

std::vector<ast::Order> ParseOrders(Tokens& in) {
  return in.List([&] {
    ast::Order order{ParseTerm(in)};
    order.descending = !in.Accept("asc") && in.Accept("desc");
    order.nulls_first = in.Accept("nulls first") || (!in.Accept("nulls last") && !order.descending);
    return order;
  });
}

}  // namespace riffle::sql
