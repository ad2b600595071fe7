// Function calls: those with keywords among their arguments, and what may follow an aggregate.

#include "sql/parser/grammar.h"

namespace riffle::sql {
namespace {

using ast::Term;
using ast::TermPtr;

TermPtr ParseUnit(Tokens& in) {
  const Place place = in.Here();
  return TextTerm(place, in.Peek().kind == Token::kString ? in.String() : in.Name());
}

/// Whether a keyword stands among the arguments that begin here, outside any inner parentheses.
bool HasKeyword(const Tokens& in, std::string_view keyword) {
  for (size_t ahead = 0; !in.Is(")", ahead) && in.Peek(ahead).kind != Token::kEnd; ++ahead) {
    if (in.Is(keyword, ahead)) return true;
    if (in.Is("(", ahead)) ahead = in.ClosingOf(ahead);
  }
  return false;
}

bool HasThreeArguments(const Tokens& in) {
  int commas = 0;
  for (size_t ahead = 0; !in.Is(")", ahead) && in.Peek(ahead).kind != Token::kEnd; ++ahead) {
    commas += in.Is(",", ahead) ? 1 : 0;
    if (in.Is("(", ahead)) ahead = in.ClosingOf(ahead);
  }
  return commas == 2;
}

void ParseTrim(Tokens& in, Term& call) {
  call.name = in.Accept("leading") ? "ltrim" : in.Accept("trailing") ? "rtrim" : "trim";
  in.Accept("both");
  if (!in.Is("from")) call.args.push_back(ParseValue(in));
  in.Expect("from");
  call.args.push_back(ParseValue(in));
}

/// Arguments with these words between them; the last may be left out.
ast::Terms ParseWorded(Tokens& in, std::initializer_list<std::string_view> words) {
  ast::Terms args = {ParseValue(in)};
  for (const std::string_view word : words) {
    if (in.Accept(word)) args.push_back(ParseValue(in));
  }
  return args;
}

void ParseArguments(Tokens& in, Term& call) {
  const std::string name = call.name;
  const bool adds_time = name == "timestampadd" || name == "dateadd" || name == "date_add";
  const bool subtracts_time =
      name == "timestampdiff" || name == "datediff" || name == "date_diff" || name == "timediff";
  if (name == "cast" || name == "try_cast") {
    call.kind = Term::kCast;
    call.args = {ParseTerm(in)};
    in.Expect("as");
    call.type = in.Type();
  } else if (name == "struct") {
    call.kind = Term::kRow;
    if (!in.Is(")")) call.args = in.List([&] { return ParseItem(in); });
  } else if (name == "extract" && in.Is("from", 1)) {
    call.args = {ParseUnit(in)};
    in.Expect("from");
    call.args.push_back(ParseValue(in));
  } else if ((adds_time || subtracts_time) && HasThreeArguments(in)) {
    call.name = adds_time ? "timestampadd" : "timestampdiff";
    call.args = {ParseUnit(in)};
    while (in.Accept(",")) call.args.push_back(ParseTerm(in));
  } else if (name == "trim" && HasKeyword(in, "from")) {
    ParseTrim(in, call);
  } else if ((name == "substring" || name == "substr") && HasKeyword(in, "from")) {
    call.args = ParseWorded(in, {"from", "for"});
  } else if (name == "overlay" && HasKeyword(in, "placing")) {
    call.args = ParseWorded(in, {"placing", "from", "for"});
  } else if (name == "position" && HasKeyword(in, "in") && !HasKeyword(in, ",")) {
    call.args = ParseWorded(in, {"in"});
  } else if (!in.Is(")")) {
    call.distinct = in.Accept("distinct");
    if (!in.IsAny({")", ","}, 1)) in.Accept("all");
    call.args = in.List([&] {
      if (in.Is("=>", 1)) in.Unsupported("an argument by name");
      return ParseTerm(in);
    });
    call.ignore_nulls = in.Accept("ignore nulls");
  }
}

WindowFrame::Bound ParseBound(Tokens& in, TermPtr& offset) {
  using Bound = WindowFrame::Bound;
  if (in.Accept("unbounded preceding")) return {Bound::kUnboundedPreceding};
  if (in.Accept("unbounded following")) return {Bound::kUnboundedFollowing};
  if (in.Accept("current row")) return {Bound::kCurrentRow};
  offset = ParseValue(in);
  if (in.Accept("preceding")) return {Bound::kPreceding};
  if (!in.Accept("following")) in.Unexpected("PRECEDING or FOLLOWING");
  return {Bound::kFollowing};
}

}  // namespace

ast::Window ParseWindow(Tokens& in) {
  ast::Window window{in.Here()};
  if (!in.Accept("(")) {
    window.name = in.Name();
    return window;
  }
  if (in.IsName() && in.Is(")", 1)) window.name = in.Name();
  if (in.AcceptAny({"partition by", "distribute by", "cluster by"})) {
    window.partition = ParseTerms(in);
  }
  if (in.AcceptAny({"order by", "sort by"})) window.order = ParseOrders(in);
  if (in.Is("groups")) in.Unsupported("a frame of GROUPS");
  if (const bool by_rows = in.Accept("rows"); by_rows || in.Accept("range")) {
    WindowFrame frame{.by_rows = by_rows};
    const bool has_end = in.Accept("between");
    frame.start = ParseBound(in, window.start_offset);
    if (has_end) {
      in.Expect("and");
      frame.end = ParseBound(in, window.end_offset);
    }
    window.frame = frame;
  }
  in.Expect(")");
  window.place = in.Since(window.place);
  return window;
}

TermPtr ParseCall(Tokens& in) {
  Term call{Term::kCall, in.Here(), Lower(in.Name())};
  in.Expect("(");
  ParseArguments(in, call);
  in.Expect(")");
  if (call.kind == Term::kCall) {
    if (in.Accept("within group")) {
      in.Expect("( order by");
      call.within_group = ParseOrders(in);
      in.Expect(")");
    }
    if (in.Accept("filter (")) {
      in.Expect("where");
      call.filter = ParseTerm(in);
      in.Expect(")");
    }
    if (!in.Accept("respect nulls") && in.Accept("ignore nulls")) call.ignore_nulls = true;
    if (in.Accept("over")) call.over = ParseWindow(in);
  }
  call.place = in.Since(call.place);
  return Finish(std::move(call));
}

}  // namespace riffle::sql
