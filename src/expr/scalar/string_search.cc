#include <array>
#include <numeric>

#include "expr/families.h"
#include "expr/row_wise.h"
#include "expr/scalar/utf8.h"

namespace riffle {
namespace {

int32_t Locate(Text sought, Text text, int32_t start) {
  if (start < 1) return 0;
  if (sought.empty()) return 1;
  const size_t found = FindText(text, sought, SkipCharacters(text, 0, start - 1));
  return found == Text::npos ? 0 : CountCharacters(text.substr(0, found)) + 1;
}

ExprPtr ResolveLocate(Request& call) {
  if (call.args.size() == 3) {
    call.Coerce(2, SqlTypeOf<int32_t>());
    call.args[2] = Call("coalesce", {call.args[2], IntLiteral(0)});
  }
  return RowWise(Locate, {.defaults = {IntLiteral(1)}})(call);
}

void Replace(ByteWriter& out, Text text, Text sought, Text replacement) {
  size_t done = 0;
  while (!sought.empty()) {
    const size_t found = FindText(text, sought, done);
    if (found == Text::npos) break;
    out.Append(text.substr(done, found - done));
    out.Append(replacement);
    done = found + sought.size();
  }
  out.Append(text.substr(done));
}

/// Delimiters may overlap here.
Text SubstringIndex(Text text, Text delimiter, int32_t count) {
  if (delimiter.empty() || count == 0) return {};
  size_t found = count > 0 ? Text::npos : text.size();
  for (int64_t left = std::abs(int64_t{count}); left > 0; --left) {
    if (count < 0 && found == 0) return text;
    found = count > 0 ? FindText(text, delimiter, found + 1) : text.rfind(delimiter, found - 1);
    if (found == Text::npos) return text;
  }
  return count > 0 ? text.substr(0, found) : text.substr(found + delimiter.size());
}

std::optional<Text> SplitPart(Text text, Text delimiter, int32_t number) {
  if (number == 0) return std::nullopt;
  const auto end_of_part = [&](size_t begin) {
    return delimiter.empty() ? Text::npos : FindText(text, delimiter, begin);
  };
  int64_t skipped = number < 0 ? number + 1 : number - 1;
  if (number < 0) {
    for (size_t end = end_of_part(0); end != Text::npos;
         end = end_of_part(end + delimiter.size())) {
      ++skipped;
    }
  }
  size_t begin = 0;
  size_t end = end_of_part(begin);
  for (; skipped > 0 && end != Text::npos; --skipped) {
    begin = end + delimiter.size();
    end = end_of_part(begin);
  }
  return skipped != 0 ? Text() : text.substr(begin, end - begin);
}

int32_t FindInSet(Text sought, Text list) {
  for (int32_t number = 1;; ++number) {
    const size_t comma = list.find(',');
    if (list.substr(0, comma) == sought) return number;
    if (comma == Text::npos) return 0;
    list.remove_prefix(comma + 1);
  }
}

/// Myers's algorithm holds a column of the table as two words: where it rises, and where it falls.
/// `pattern` has 1 to 64 characters, all ASCII.
int32_t DistanceByBits(Text pattern, Text text) {
  const size_t length = pattern.size();
  std::array<uint64_t, 128> places{};
  for (size_t i = 0; i < length; ++i) places[pattern[i]] |= uint64_t{1} << i;
  auto distance = static_cast<int32_t>(length);
  uint64_t rises = ~uint64_t{0};
  uint64_t falls = 0;
  while (!text.empty()) {
    const Text character = PopFirst(text);
    const bool is_ascii = character.size() == 1 && (character[0] & 0x80) == 0;
    const uint64_t matches = (is_ascii ? places[character[0]] : 0) | falls;
    const uint64_t diagonal = (((matches & rises) + rises) ^ rises) | matches;
    const uint64_t gains = falls | ~(diagonal | rises);
    const uint64_t losses = rises & diagonal;
    distance += static_cast<int32_t>((gains >> (length - 1) & 1) - (losses >> (length - 1) & 1));
    rises = losses << 1 | ~(diagonal | gains << 1 | 1);
    falls = diagonal & (gains << 1 | 1);
  }
  return distance;
}

int32_t EditDistance(Text a, Text b) {
  const auto fits_word = [](Text text) { return text.size() - 1 < 64 && IsAscii(text); };
  if (fits_word(a)) return DistanceByBits(a, b);
  if (fits_word(b)) return DistanceByBits(b, a);
  std::vector<Text> characters;
  while (!b.empty()) characters.push_back(PopFirst(b));
  std::vector<int32_t> costs(characters.size() + 1);
  std::ranges::iota(costs, 0);
  while (!a.empty()) {
    const Text character = PopFirst(a);
    int32_t diagonal = costs[0]++;
    for (size_t i = 1; i < costs.size(); ++i) {
      const int32_t replaced = diagonal + (character == characters[i - 1] ? 0 : 1);
      diagonal = std::exchange(costs[i], std::min({replaced, costs[i] + 1, costs[i - 1] + 1}));
    }
  }
  return costs.back();
}

int32_t Levenshtein(Text a, Text b, int32_t most) {
  const int32_t distance = EditDistance(a, b);
  return distance <= most ? distance : -1;
}

}  // namespace

Family StringSearchFamily() {
  // clang-format off
  return {"Strings", {
    {"contains", {2}, "text, part", "Whether the text holds the part.",
     RowWise([](Text text, Text part) { return FindText(text, part) != Text::npos; })},
    {"startswith", {2}, "text, part", "Whether the text begins with the part.",
     RowWise([](Text text, Text part) { return text.starts_with(part); })},
    {"endswith", {2}, "text, part", "Whether the text ends with the part.",
     RowWise([](Text text, Text part) { return text.ends_with(part); })},
    {"locate position", {2, 3}, "part, text [, start]",
     "Where the part first occurs, from 1; or 0.", ResolveLocate},
    {"instr", {2}, "text, part", "Where the part first occurs, from 1; or 0.",
     RowWise([](Text text, Text part) { return Locate(part, text, 1); })},
    {"replace", {2, 3}, "text, part [, replacement]",
     "The text with every occurrence of the part replaced, or removed.",
     RowWise(Replace, {.defaults = {TextLiteral("")}})},
    {"substring_index", {3}, "text, delimiter, n",
     "What precedes the nth delimiter; for a negative `n`, what follows it, counting from the "
     "end.", RowWise(SubstringIndex)},
    {"split_part", {3}, "text, delimiter, n",
     "The nth field, from 1 or from the end; empty if there is none.",
     RowWise(SplitPart, {.null_is_error =
                             Message("split_part has no field 0: they count from 1, or from -1")})},
    {"find_in_set", {2}, "text, list", "Its place, from 1, in a list with commas; or 0.",
     RowWise(FindInSet)},
    {"levenshtein", {2, 3}, "a, b [, most]", "The edit distance; -1 if that is above `most`.",
     RowWise(Levenshtein, {.defaults = {IntLiteral(INT32_MAX)}})},
  }};
  // clang-format on
}

}  // namespace riffle
