#include "expr/scalar/regex.h"

#include <map>

#include <re2/re2.h>

#include "base/error.h"
#include "columns/text_cursor.h"
#include "expr/scalar/regex_compiled.h"

namespace riffle {
namespace {

/// Respells what RE2 and PCRE2 would not take as Java does.
class Translator {
 public:
  /// `dollar` stands for $, unless the pattern asks for the ends of all lines.
  Translator(std::string_view pattern, std::string_view dollar) : text_(pattern), dollar_(dollar) {
    while (!text_.done()) Step();
  }

  std::string result;
  std::vector<std::string> group_names;

 private:
  void Step() {
    if (text_.Accept('\\')) return Escape();
    const char letter = text_.Take(1)[0];
    if (depth_ > 0) return InClass(letter);
    result += letter == '$' ? dollar_ : std::string_view(&letter, 1);
    if (letter == '(') Group();
    if (letter != '[') return;
    depth_ = 1;
    if (text_.Accept('^')) result += '^';
    if (text_.Accept(']')) result += "\\]";
  }

  void InClass(char letter) {
    if ((letter == '&' && text_.Accept('&')) || (letter == '[' && text_.Accept('^'))) {
      Fail("intersections and nested negations of character classes are not supported");
    }
    // A class within a class only adds to it.
    depth_ += letter == '[' ? 1 : letter == ']' ? -1 : 0;
    if (letter != '[' && (letter != ']' || depth_ == 0)) result += letter;
  }

  void Group() {
    const std::string_view rest = text_.rest();
    if (TextCursor flags(rest); flags.Accept('?') && flags.TakeAny("imsx").contains('m')) {
      dollar_ = "$";
    }
    const bool is_named = rest.starts_with("?<") && rest.find_first_of("=!") != 2;
    if (is_named || !rest.starts_with('?')) {
      group_names.emplace_back(is_named ? rest.substr(2, rest.find('>') - 2) : "");
    }
  }

  void Escape() {
    if (text_.Accept('Q')) {
      result += RE2::QuoteMeta(text_.Take(text_.rest().find("\\E")));
      text_.Accept("\\E");
    } else if (text_.Accept('u')) {
      result += fmt::format("\\x{{{}}}", text_.Take(4));
    } else if (text_.Accept('h')) {
      AddClass(R"( \t\x{A0}\x{1680}\x{180E}\x{2000}-\x{200A}\x{202F}\x{205F}\x{3000})");
    } else if (text_.Accept('v')) {
      AddClass(R"(\n-\r\x{85}\x{2028}\x{2029})");
    } else if (text_.Accept('s')) {
      AddClass(R"( \t-\r)");
    } else if (text_.rest().starts_with("p{") || text_.rest().starts_with("P{")) {
      Property();
    } else if (text_.rest().substr(0, 1).find_first_of("<>'`") == 0) {
      result += text_.Take(1);
    } else {
      result.append("\\").append(text_.Take(1));
    }
  }

  void Property() {
    static const std::map<std::string_view, std::string_view> kPosix = {
        {"Alpha", "alpha"},  {"Alnum", "alnum"}, {"ASCII", "ascii"}, {"Blank", "blank"},
        {"Cntrl", "cntrl"},  {"Digit", "digit"}, {"Graph", "graph"}, {"Lower", "lower"},
        {"Print", "print"},  {"Punct", "punct"}, {"Space", "space"}, {"Upper", "upper"},
        {"XDigit", "xdigit"}};
    static const std::map<std::string_view, std::string_view> kCategories = {
        {"Alphabetic", "L"}, {"Letter", "L"}, {"Lowercase", "Ll"},
        {"Uppercase", "Lu"}, {"Digit", "Nd"}, {"Punctuation", "P"}};
    const char sense = text_.Take(2)[0];
    std::string_view name = text_.Take(text_.rest().find('}'));
    text_.Accept('}');
    if (kPosix.contains(name)) {
      return AddClass(fmt::format("[:{}{}:]", sense == 'P' ? "^" : "", kPosix.at(name)));
    }
    if (name.starts_with("Is")) name.remove_prefix(2);
    result +=
        fmt::format("\\{}{{{}}}", sense, kCategories.contains(name) ? kCategories.at(name) : name);
  }

  void AddClass(std::string_view members) {
    result += depth_ > 0 ? std::string(members) : fmt::format("[{}]", members);
  }

  TextCursor text_;
  std::string_view dollar_;
  int depth_ = 0;  // Of character classes.
};

Regex::Finder PlainFinder(std::string_view sought) {
  return [sought = std::string(sought)](std::string_view text, size_t from,
                                        std::span<std::string_view> groups) {
    const size_t found = FindText(text, sought, from);
    if (found != std::string_view::npos && !groups.empty()) {
      groups[0] = text.substr(found, sought.size());
    }
    return found != std::string_view::npos;
  };
}

/// PCRE2 is several times as fast as RE2, but only RE2 is sure to take linear time. So RE2 gets
/// long texts and those that PCRE2 finds hard, unless it lacks something that the pattern uses.
Regex::Finder FinderOf(const std::string& for_re2, const std::string& exact) {
  constexpr size_t kLongestShortText = 512;
  constexpr uint32_t kFewSteps = 1000;
  constexpr uint32_t kMostSteps = 10'000'000;
  RE2::Options options;
  options.set_log_errors(false);
  return [compiled = CompiledRegex(exact), linear = std::make_shared<const RE2>(for_re2, options),
          has_dollar = exact != for_re2](std::string_view text, size_t from,
                                         std::span<std::string_view> groups) {
    const bool suits_re2 = linear->ok() && !(has_dollar && text.ends_with('\n'));
    if (!suits_re2 || text.size() - from <= kLongestShortText) {
      const auto found = compiled.Find(text, from, groups, suits_re2 ? kFewSteps : kMostSteps);
      if (found) return *found;
    }
    if (!suits_re2) {
      Fail("a regular expression backtracks too much on a text of {} bytes", text.size());
    }
    return linear->Match(text, from, text.size(), RE2::UNANCHORED, groups.data(),
                         static_cast<int>(groups.size()));
  };
}

}  // namespace

Regex::Regex(std::string_view pattern) : is_empty_(pattern.empty()) {
  if (pattern.find_first_of("\\.^$|?*+()[]{}") == std::string_view::npos) {
    find_ = PlainFinder(pattern);
    return;
  }
  try {
    // Java's $ also matches before a last line break, which RE2 cannot express.
    const Translator translated(pattern, "$");
    group_names_ = translated.group_names;
    find_ = FinderOf(translated.result, Translator(pattern, R"((?=(?:\r?\n)?\z))").result);
  } catch (const Error& error) {
    Fail("cannot use the regular expression '{}': {}", Printable(pattern), error.what());
  }
}

}  // namespace riffle
