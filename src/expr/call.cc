#include "expr/call.h"

#include <map>
#include <ranges>

#include "base/error.h"
#include "expr/families.h"

namespace riffle {
namespace {

std::vector<std::string> NamesOf(const Function& function) {
  std::vector<std::string> names;
  for (const auto name : std::views::split(function.names, ' ')) {
    names.emplace_back(name.begin(), name.end());
  }
  return names;
}

const std::vector<Family>& Families() {
  static const std::vector<Family> kFamilies = [] {
    std::vector<Family> families = NestedFamilies();
    for (const auto make :
         {ArithmeticFamily, ComparisonFamily, ConditionalFamily, ConversionFamily, MathFamily,
          BitFamily, StringFamily, StringSearchFamily, FormattingFamily, PatternFamily,
          EncodingFamily, HashFamily, UrlFamily, DateFamily, TimestampFamily, DatetimeTextFamily,
          IntervalFamily, ContextFamily}) {
      families.push_back(make());
    }
    return families;
  }();
  return kFamilies;
}

const std::map<std::string, const Function*>& ByName() {
  static const auto kByName = [] {
    std::map<std::string, const Function*> by_name;
    for (const Family& family : Families()) {
      for (const Function& function : family.functions) {
        if (!function.resolve) continue;
        for (const std::string& alias : NamesOf(function)) by_name[alias] = &function;
      }
    }
    return by_name;
  }();
  return kByName;
}

const Function& Find(const std::string& name) {
  if (const auto found = ByName().find(name); found != ByName().end()) return *found->second;
  std::vector<std::string> known;
  for (const FunctionSummary& function : AllFunctions()) {
    if (function.name == name) Fail("{} cannot be used like this; write {}", name, function.usage);
    known.push_back(function.name);
  }
  const std::string nearest = Suggest(name, known);
  Fail("unknown function \"{}\"{}", name,
       nearest.ends_with('?') ? nearest : "; SHOW FUNCTIONS lists them all");
}

std::string Counted(const Function::Arity& arity) {
  const std::string_view noun = arity.least == 1 ? "argument" : "arguments";
  if (arity.most == arity.least) return fmt::format("{} {}", arity.least, noun);
  if (arity.most == kAnyNumber) return fmt::format("at least {} {}", arity.least, noun);
  return fmt::format("{} to {} arguments", arity.least, arity.most);
}

}  // namespace

ExprPtr Call(const std::string& name, Exprs args) {
  const Function& function = Find(name);
  if (std::ssize(args) < function.arity.least || std::ssize(args) > function.arity.most) {
    Fail("{}({}) takes {}, not {}", name, function.parameters, Counted(function.arity),
         args.size());
  }
  Request request{function.names.substr(0, function.names.find(' ')), std::move(args)};
  return function.resolve(request);
}

const std::vector<FunctionSummary>& AllFunctions() {
  static const std::vector<FunctionSummary> kSummaries = [] {
    std::vector<FunctionSummary> summaries = AggregateSummaries();
    for (const Family& family : Families()) {
      for (const Function& function : family.functions) {
        if (function.meaning.empty()) continue;
        for (const std::string& name : NamesOf(function)) {
          const bool is_operator = std::isalpha(name[0]) == 0;
          if (is_operator) continue;
          summaries.push_back({name, family.kind, family.name,
                               fmt::format("{}({})", name, function.parameters), function.meaning});
        }
      }
    }
    std::ranges::stable_sort(summaries, {}, &FunctionSummary::name);
    return summaries;
  }();
  return kSummaries;
}

bool IsBuiltIn(const std::string& name) {
  return name == "cast" || name == "try_cast" || ByName().contains(name) ||
         std::ranges::contains(AllFunctions(), name, &FunctionSummary::name);
}

}  // namespace riffle
