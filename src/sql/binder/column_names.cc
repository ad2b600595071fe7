// The names of columns that have no alias.

#include <arrow/type.h>
#include <fmt/ranges.h>

#include "columns/value_text.h"
#include "sql/binder/block.h"

namespace riffle::sql {
namespace {

using ast::Term;

std::string Spell(const Term& term);

std::string SpellAll(std::span<const ast::TermPtr> terms, const std::string& between = ", ") {
  std::vector<std::string> words;
  for (const ast::TermPtr& term : terms) words.push_back(Spell(*term));
  return fmt::to_string(fmt::join(words, between));
}

std::string SpellOrders(const std::vector<ast::Order>& orders) {
  std::vector<std::string> words;
  words.reserve(orders.size());
  for (const auto& [key, descending, nulls_first] : orders) {
    words.push_back(fmt::format("{} {} NULLS {}", Spell(*key), descending ? "DESC" : "ASC",
                                nulls_first ? "FIRST" : "LAST"));
  }
  return fmt::format("ORDER BY {}", fmt::join(words, ", "));
}

std::string SpellCase(const Term& term) {
  const size_t first = term.kind == Term::kSimpleCase ? 1 : 0;
  std::string text = "CASE";
  for (size_t i = first; i < term.args.size(); i += 2) {
    const std::string test = Spell(*term.args[i]);
    if (i + 1 == term.args.size()) return fmt::format("{} ELSE {} END", text, test);
    text += fmt::format(" WHEN {} THEN {}",
                        first == 0 ? test : fmt::format("({} = {})", Spell(*term.args[0]), test),
                        Spell(*term.args[i + 1]));
  }
  return text + " END";
}

std::string SpellOperator(const Term& term) {
  static const std::map<std::string, const char*> kForms = {{"negative", "(- {})"},
                                                            {"positive", "(+ {})"},
                                                            {"~", "~{}"},
                                                            {"not", "(NOT {})"},
                                                            {"isnull", "({} IS NULL)"},
                                                            {"isnotnull", "({} IS NOT NULL)"},
                                                            {"[]", "{}[{}]"},
                                                            {".", "{}.{}"},
                                                            {"in", "({} IN ({}))"},
                                                            {"like", "{} LIKE {}"},
                                                            {"ilike", "ilike({}, {})"},
                                                            {"rlike", "RLIKE({}, {})"},
                                                            {"concat", "concat({}, {})"},
                                                            {"shiftleft", "({} << {})"},
                                                            {"shiftright", "({} >> {})"},
                                                            {"shiftrightunsigned", "({} >>> {})"}};
  if (term.name == "case") return SpellCase(term);
  if (const auto form = kForms.find(term.name); form != kForms.end()) {
    return fmt::format(fmt::runtime(form->second), Spell(*term.args[0]),
                       SpellAll(std::span(term.args).subspan(1)));
  }
  const std::string word = term.name == "div" ? term.name : Upper(term.name);
  std::string text = std::string(term.args.size() - 1, '(') + Spell(*term.args[0]);
  for (size_t i = 1; i < term.args.size(); ++i) {
    text += fmt::format(" {} {})", word, Spell(*term.args[i]));
  }
  return text;
}

std::string SpellCall(const Term& call) {
  const bool counts_rows = call.name == "count" && call.args.size() == 1 &&
                           call.args[0]->kind == Term::kStar && !call.distinct;
  const std::string args =
      counts_rows ? "1" : SpellAll(call.args, call.name == "extract" ? " FROM " : ", ");
  if (call.name == "if") return fmt::format("(IF({}))", args);
  std::string text = fmt::format("{}({}{})", call.name, call.distinct ? "DISTINCT " : "", args);
  if (!call.within_group.empty()) {
    text += fmt::format(" WITHIN GROUP ({})", SpellOrders(call.within_group));
  }
  if (call.filter) text += fmt::format(" FILTER (WHERE {})", Spell(*call.filter));
  if (call.over) text += fmt::format(" OVER {}", call.over->place.text());
  return text;
}

std::string Spell(const Term& term) {
  switch (term.kind) {
    case Term::kLiteral:
      if (!term.name.empty()) return term.name;
      if (term.value->value.IsNull(0)) return "NULL";
      return std::string(ToText(term.value->value, term.value->type).BytesAt(0));
    case Term::kName:
      return term.names.back();
    case Term::kOperator:
      return SpellOperator(term);
    case Term::kSimpleCase:
      return SpellCase(term);
    case Term::kBetween:
      return fmt::format("between({})", SpellAll(term.args));
    case Term::kRow:
      return fmt::format("struct({})", SpellAll(term.args));
    case Term::kCall:
      return SpellCall(term);
    case Term::kCast:
      return fmt::format("{}({} AS {})", Upper(term.name), Spell(*term.args[0]),
                         SqlName(*term.type));
    case Term::kScalarQuery:
      return "scalarsubquery()";
    case Term::kExists:
      return "exists()";
    case Term::kInQuery:
      return fmt::format("({} IN (listquery()))", SpellAll(term.args));
    default:
      return std::string(term.place.text());
  }
}

}  // namespace

std::string NameOf(const Term& term) {
  if (term.kind == Term::kAlias) return term.names[0];
  const Term* inner = &term;
  while (inner->kind == Term::kCast) inner = inner->args[0].get();
  return Spell(inner->kind == Term::kName ? *inner : term);
}

}  // namespace riffle::sql
