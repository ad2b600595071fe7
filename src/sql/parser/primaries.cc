// The operands of operators: literals, names, CASE, and what stands in parentheses.

#include <arrow/type.h>

#include "columns/type_parser.h"
#include "expr/call.h"
#include "sql/parser/grammar.h"

namespace riffle::sql {
namespace {

using ast::Term;
using ast::TermPtr;

template <class Make>
TermPtr LiteralTerm(const Place& place, std::string label, const Make& make) {
  return Finish({Term::kLiteral, place, std::move(label), {}, {}, At(place, make)});
}

TermPtr ParseNumber(Tokens& in) {
  const Place first = in.Here();
  std::string spelling = in.Accept("-") ? "-" : "";
  spelling += in.Next().text;
  return LiteralTerm(in.Since(first), "", [&] { return NumberLiteral(spelling); });
}

TermPtr ParseTypedLiteral(Tokens& in) {
  const Place first = in.Here();
  const std::string type = in.Next().text;
  const std::string text = in.Next().text;
  const Place place = in.Since(first);
  if (type != "x") {
    return LiteralTerm(place, fmt::format("{} '{}'", Upper(type), text),
                       [&] { return Fold(CastTo(TextLiteral(text), ParseType(type))); });
  }
  return LiteralTerm(place, fmt::format("X'{}'", Upper(text)), [&] {
    ExprPtr bytes = Fold(Call("unhex", {TextLiteral(text)}));
    if (bytes->value.IsNull(0)) Fail("\"{}\" is not hexadecimal", text);
    return bytes;
  });
}

/// The unit in the singular, or nothing.
std::string UnitAt(const Tokens& in, size_t ahead) {
  if (in.Peek(ahead).kind != Token::kWord) return "";
  std::string word = in.Peek(ahead).text;
  if (word.ends_with('s')) word.pop_back();
  for (const char* unit :
       {"year", "month", "week", "day", "hour", "minute", "second", "millisecond", "microsecond"}) {
    if (word == unit) return word;
  }
  return "";
}

/// Whether a number or string with any sign is ahead, and a unit after it.
bool IsAmountAndUnit(const Tokens& in, size_t ahead) {
  if (in.IsAny({"-", "+"}, ahead)) ++ahead;
  const Token::Kind kind = in.Peek(ahead).kind;
  return (kind == Token::kNumber || kind == Token::kString) && !UnitAt(in, ahead + 1).empty();
}

TermPtr ParseInterval(Tokens& in) {
  const Place first = in.Here();
  in.Expect("interval");
  const auto finish = [&](const std::string& text, const std::string& from, const std::string& to) {
    const Place place = in.Since(first);
    const std::string label = from.empty() ? Upper(place.text())
                                           : fmt::format("INTERVAL '{}' {}{}", text, Upper(from),
                                                         to == from ? "" : " TO " + Upper(to));
    return LiteralTerm(place, label, [&] {
      return from == to && !from.empty() ? IntervalLiteral(text + ' ' + from)
                                         : IntervalLiteral(text, from, to);
    });
  };
  if (!IsAmountAndUnit(in, 0)) return finish(in.String(), "", "");
  std::string text;
  while (true) {
    const bool negative = !in.Accept("+") && in.Accept("-");
    std::string amount = in.Next().text;
    if (negative) amount.insert(0, "-");
    if (amount.starts_with("--")) amount.erase(0, 2);
    const std::string unit = UnitAt(in, 0);
    in.Next();
    if (text.empty() && in.Accept("to")) {
      const std::string to = UnitAt(in, 0);
      if (to.empty()) in.Unexpected("a unit of time");
      in.Next();
      return finish(amount, unit, to);
    }
    const bool has_more = IsAmountAndUnit(in, 0);
    if (text.empty() && !has_more) return finish(amount, unit, unit);
    text += fmt::format("{} {}{}", amount, unit, has_more ? " " : "");
    if (!has_more) return finish(text, "", "");
  }
}

TermPtr ParseCase(Tokens& in) {
  const Place first = in.Here();
  in.Expect("case");
  ast::Terms args;
  const bool has_subject = !in.Is("when");
  if (has_subject) args.push_back(ParseTerm(in));
  in.Expect("when");
  do {
    args.push_back(ParseTerm(in));
    in.Expect("then");
    args.push_back(ParseTerm(in));
  } while (in.Accept("when"));
  if (in.Accept("else")) args.push_back(ParseTerm(in));
  in.Expect("end");
  return Finish({has_subject ? Term::kSimpleCase : Term::kOperator, in.Since(first), "case",
                 std::move(args)});
}

TermPtr ParseSubquery(Tokens& in) {
  const Place first = in.Here();
  const Term::Kind kind = in.Accept("exists") ? Term::kExists : Term::kScalarQuery;
  const ast::QueryPtr query = ParseQueryInParentheses(in);
  return Finish({.kind = kind, .place = in.Since(first), .query = query});
}

TermPtr ParseParentheses(Tokens& in) {
  const Place first = in.Here();
  in.Expect("(");
  ast::Terms items = in.List([&] { return ParseItem(in); });
  in.Expect(")");
  if (items.size() == 1 && items[0]->kind != Term::kAlias) return items[0];
  return Finish({Term::kRow, in.Since(first), "", std::move(items)});
}

TermPtr ParseLambda(Tokens& in) {
  const Place first = in.Here();
  ast::Names names = in.Is("(") ? in.NameList() : ast::Names{in.Name()};
  in.Expect("->");
  const TermPtr body = ParseTerm(in);
  return Finish({Term::kLambda, in.Since(first), "", {body}, std::move(names)});
}

TermPtr ParseNameOrStar(Tokens& in) {
  const Place first = in.Here();
  Term term{Term::kName};
  if (!in.Is("*")) term.names = in.DottedName();
  if (term.names.empty() ? in.Accept("*") : in.Accept(". *")) {
    term.kind = Term::kStar;
    if (!IsQuery(in, 2) && in.Accept("except (")) {
      term.args = in.List([&] {
        const Place place = in.Here();
        ast::Names names = in.DottedName();
        return Finish({Term::kName, in.Since(place), "", {}, std::move(names)});
      });
      in.Expect(")");
    }
  }
  term.place = in.Since(first);
  return Finish(std::move(term));
}

}  // namespace

TermPtr TextTerm(const Place& place, const std::string& text) {
  return LiteralTerm(place, "", [&] { return TextLiteral(text); });
}

TermPtr ParsePrimary(Tokens& in) {
  const Place first = in.Here();
  const bool precedes_string = in.Peek(1).kind == Token::kString;
  if (in.Peek().kind == Token::kNumber || (in.Is("-") && in.Peek(1).kind == Token::kNumber)) {
    return ParseNumber(in);
  }
  if (in.Peek().kind == Token::kString) {
    const std::string text = in.String();
    return TextTerm(in.Since(first), text);
  }
  if (in.IsAny({"null", "true", "false"})) {
    const std::string& word = in.Next().text;
    return LiteralTerm(first, "", [&] {
      return word == "null" ? NullLiteral(arrow::null()) : BoolLiteral(word == "true");
    });
  }
  if (in.Accept(":")) {
    const std::string name = in.Name();
    return Finish({Term::kParameter, in.Since(first), name});
  }
  if (in.Is("?")) in.Unsupported("a parameter without a name (write :name)");
  if (precedes_string && in.IsAny({"date", "timestamp", "timestamp_ltz", "timestamp_ntz", "x"})) {
    return ParseTypedLiteral(in);
  }
  if (in.Is("interval") && (precedes_string || IsAmountAndUnit(in, 1))) return ParseInterval(in);
  if (in.Is("case")) return ParseCase(in);
  if (in.Is("->", in.Is("(") ? in.ClosingOf(0) + 1 : 1)) return ParseLambda(in);
  if (in.Is("exists (") && IsQuery(in, 2)) return ParseSubquery(in);
  if (in.Is("(")) return IsQuery(in, 1) ? ParseSubquery(in) : ParseParentheses(in);
  if (in.IsAny({"any (", "some (", "all ("}) && IsQuery(in, 2)) {
    in.Unsupported("a comparison with ANY or ALL of a subquery");
  }
  const bool is_keyword = in.IsAny({"select", "from", "where", "group by", "order by", "having",
                                    "when", "then", "else", "and", "or", "as", "union", "join"});
  if (is_keyword || (!in.IsName() && !in.Is("*"))) in.Unexpected("an expression");
  return in.IsName() && in.Is("(", 1) ? ParseCall(in) : ParseNameOrStar(in);
}

}  // namespace riffle::sql
