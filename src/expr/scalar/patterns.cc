#include <arrow/type.h>

#include "base/error.h"
#include "columns/packed_value.h"
#include "columns/text_cursor.h"
#include "expr/families.h"
#include "expr/scalar/like_pattern.h"
#include "expr/scalar/prepared.h"
#include "expr/scalar/regex.h"

namespace riffle {
namespace {

ExprPtr ResolveLike(Request& call) {
  const std::string escape = call.args.size() > 2 ? call.ConstantText(2).value_or("") : "\\";
  if (CountCharacters(escape) != 1) Fail("the escape of LIKE must be one character");
  call.Coerce(0, arrow::utf8());
  Prepared<LikePattern> like(call, 1,
                             [escape](Text pattern) { return LikePattern(pattern, escape); });
  return call.Finish(arrow::boolean(), RowKernel([like](Text text, Text pattern) mutable {
                       return like(pattern).Matches(text);
                     }),
                     {.can_fail = !like.is_constant()});
}

ExprPtr ResolveCaselessLike(Request& call) {
  for (const int i : {0, 1}) call.args[i] = Call("lower", {call.args[i]});
  return Call("like", call.args);
}

/// For functions of (text, pattern, ...).
template <class Result, class... Rest>
Resolver WithRegex(Result (*function)(const Regex&, Text, Rest...),
                   const RowWiseOptions& options = {}) {
  return [=](Request& call) {
    Prepared<Regex> regex(call, 1);
    RowWiseOptions own = options;
    own.can_fail = sizeof...(Rest) > 0 || !regex.is_constant();
    return RowWise(
        [function, regex](Text text, Text pattern, Rest... rest) mutable {
          return function(regex(pattern), text, rest...);
        },
        own)(call);
  };
}

template <class... Rest>
Resolver WithRegex(void (*function)(ByteWriter&, const Regex&, Text, Rest...),
                   RowWiseOptions options) {
  options.can_fail = true;
  return [=](Request& call) {
    Prepared<Regex> regex(call, 1);
    return RowWise(
        [function, regex](ByteWriter& out, Text text, Text pattern, Rest... rest) mutable {
          function(out, regex(pattern), text, rest...);
        },
        options)(call);
  };
}

/// Room for the groups up to `last`, or for all if there are fewer.
std::span<Text> GroupsUpTo(const Regex& regex, int64_t last) {
  thread_local std::vector<Text> groups;
  groups.resize(std::clamp<int64_t>(last, 0, std::ssize(regex.group_names())) + 1);
  return groups;
}

Text GroupAt(std::span<const Text> groups, int64_t number) {
  if (number < 0 || number >= std::ssize(groups)) {
    Fail("the regular expression has no group {}", number);
  }
  return groups[number];
}

bool IsFound(const Regex& regex, Text text) { return regex.Find(text, 0, {}); }

Text Extract(const Regex& regex, Text text, int32_t number) {
  const std::span<Text> groups = GroupsUpTo(regex, number);
  return regex.Find(text, 0, groups) ? GroupAt(groups, number) : Text();
}

std::optional<Text> FirstMatch(const Regex& regex, Text text) {
  const Text match = Extract(regex, text, 0);
  return match.empty() ? std::nullopt : std::optional(match);
}

int32_t PlaceOfMatch(const Regex& regex, Text text, int32_t /*group*/) {
  Text match;
  return regex.Find(text, 0, {&match, 1}) ? CountCharacters({text.data(), match.data()}) + 1 : 0;
}

int32_t CountMatches(const Regex& regex, Text text) {
  int32_t count = 0;
  regex.ForEachMatch(text, GroupsUpTo(regex, 0), [&] { return ++count > 0; });
  return count;
}

void AppendElement(Text text, ByteWriter& out) {
  out.Append(packed::kPresent);
  packed::AppendText(text, out);
}

void ExtractAll(ByteWriter& out, const Regex& regex, Text text, int32_t number) {
  const std::span<Text> groups = GroupsUpTo(regex, number);
  out.Append(packed::kPresent);
  regex.ForEachMatch(text, groups, [&] {
    AppendElement(GroupAt(groups, number), out);
    return true;
  });
  out.Append(packed::kEnd);
}

void Split(ByteWriter& out, const Regex& regex, Text text, int32_t limit) {
  Text match;
  const char* done = text.data();
  int64_t left = limit > 0 ? limit : INT64_MAX;
  out.Append(packed::kPresent);
  regex.ForEachMatch(text, {&match, 1}, [&] {
    if (match.empty() &&
        (match.begin() == text.begin() || (regex.is_empty() && match.end() == text.end()))) {
      return true;
    }
    if (--left == 0) return false;
    AppendElement({std::exchange(done, match.end()), match.begin()}, out);
    return true;
  });
  AppendElement({done, text.end()}, out);
  out.Append(packed::kEnd);
}

/// Reads what follows a $: a name in braces, or as many digits as make a group's number.
int64_t ReadGroupNumber(TextCursor& text, const std::vector<std::string>& names) {
  if (text.Accept('{')) {
    const Text name = text.Take(text.rest().find('}'));
    const auto found = std::ranges::find(names, name);
    if (name.empty() || found == names.end() || !text.Accept('}')) {
      Fail("the regular expression has no group named \"{}\"", Printable(name));
    }
    return found - names.begin() + 1;
  }
  std::optional<int64_t> number = text.Number(1, 1);
  if (!number) Fail("a $ in a replacement must be followed by a group's number; write \\$ for a $");
  while (text.CountDigits() > 0 && *number * 10 + (text.rest()[0] - '0') <= std::ssize(names)) {
    number = *number * 10 + *text.Number(1, 1);
  }
  return *number;
}

void AppendReplacement(Text replacement, const Regex& regex, std::span<const Text> groups,
                       ByteWriter& out) {
  if (std::ranges::none_of(replacement, [](char byte) { return byte == '$' || byte == '\\'; })) {
    return out.Append(replacement);
  }
  for (TextCursor text(replacement); !text.done();) {
    if (text.Accept('$')) {
      out.Append(GroupAt(groups, ReadGroupNumber(text, regex.group_names())));
    } else if (text.Accept('\\') && text.done()) {
      Fail("a replacement cannot end with a single backslash");
    } else {
      out.Append(text.Take(1));
    }
  }
}

void ReplaceMatches(ByteWriter& out, const Regex& regex, Text text, Text replacement,
                    int32_t start) {
  if (start < 1) Fail("the position of regexp_replace counts from 1, and cannot be {}", start);
  const size_t skipped = SkipCharacters(text, 0, start - 1);
  const char* done = text.data();
  if (start == 1 || skipped < text.size()) {
    const std::span<Text> groups = GroupsUpTo(regex, !replacement.contains('$') ? 0 : INT32_MAX);
    regex.ForEachMatch(text.substr(skipped), groups, [&] {
      out.Append({std::exchange(done, groups[0].end()), groups[0].begin()});
      AppendReplacement(replacement, regex, groups, out);
      return true;
    });
  }
  out.Append({done, text.end()});
}

}  // namespace

Family PatternFamily() {
  const TypePtr texts = arrow::list(arrow::utf8());
  // clang-format off
  return {"Patterns", {
    {"like", {2, 3}, "text, pattern [, escape]",
     "Whether all of the text fits a pattern, in which `%` is any characters and `_` any one.",
     ResolveLike},
    {"ilike", {2, 3}, "text, pattern [, escape]", "The same as `like`, ignoring case.",
     ResolveCaselessLike},
    {"rlike regexp regexp_like", {2}, "text, regex", "Whether some of the text matches.",
     WithRegex(IsFound)},
    {"regexp_extract", {2, 3}, "text, regex [, group]",
     "A group, by default 1, of the first match; or empty text.",
     WithRegex(Extract, {.defaults = {IntLiteral(1)}})},
    {"regexp_extract_all", {2, 3}, "text, regex [, group]",
     "An array with a group, by default 1, of each match.",
     WithRegex(ExtractAll, {.defaults = {IntLiteral(1)}, .result = texts})},
    {"regexp_substr", {2}, "text, regex", "The first match, or NULL.", WithRegex(FirstMatch)},
    {"regexp_instr", {2, 3}, "text, regex", "Where the first match begins, from 1; or 0.",
     WithRegex(PlaceOfMatch, {.defaults = {IntLiteral(0)}})},
    {"regexp_count", {2}, "text, regex", "The number of matches.", WithRegex(CountMatches)},
    {"regexp_replace", {3, 4}, "text, regex, replacement [, start]",
     "The text with each match replaced; `$1` stands for group 1.",
     WithRegex(ReplaceMatches, {.defaults = {IntLiteral(1)}})},
    {"split", {2, 3}, "text, regex [, limit]",
     "An array of the parts between matches; at most `limit`, if that is positive.",
     WithRegex(Split, {.defaults = {IntLiteral(-1)}, .result = texts})},
  }};
  // clang-format on
}

}  // namespace riffle
