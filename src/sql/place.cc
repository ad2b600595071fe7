#include "sql/place.h"

#include <algorithm>

#include <arrow/util/string.h>

namespace riffle::sql {
namespace {

bool StartsCharacter(char byte) { return (byte & 0xC0) != 0x80; }

size_t CountCharacters(std::string_view text) {
  return std::ranges::count_if(text, StartsCharacter);
}

std::string Shown(std::string_view text) {
  std::string shown(text);
  std::ranges::replace(shown, '\t', ' ');
  return Printable(shown);
}

std::string WithCaret(const Place& place, std::string_view message) {
  constexpr size_t kContextBytes = 60;  // A generated query may be one very long line.
  const std::string_view text = place.script->text;
  const std::string_view before = text.substr(0, place.begin);
  const size_t line_begin = before.rfind('\n') + 1;
  const size_t line_end = std::min(text.find_first_of("\r\n", place.begin), text.size());
  size_t first = std::max(line_begin + kContextBytes, place.begin) - kContextBytes;
  size_t last = std::min(line_end, place.begin + kContextBytes);
  while (first > line_begin && !StartsCharacter(text[first])) --first;
  while (last < line_end && !StartsCharacter(text[last])) ++last;

  const std::string lead = fmt::format(
      "{}:{}:{}: {}{}", Printable(place.script->name), std::ranges::count(before, '\n') + 1,
      CountCharacters(before.substr(line_begin)) + 1, first > line_begin ? "..." : "",
      Shown(before.substr(first)));
  const std::string_view rest = text.substr(place.begin, last - place.begin);
  const size_t marked = CountCharacters(Shown(rest.substr(0, place.end - place.begin)));
  return fmt::format("{}\n  {}{}{}\n  {}{}", message, lead, Shown(rest),
                     last < line_end ? "..." : "", std::string(CountCharacters(lead), ' '),
                     std::string(std::max<size_t>(marked, 1), '^'));
}

}  // namespace

PlacedError::PlacedError(const Place& place, std::string_view message)
    : Error(WithCaret(place, message)) {}

std::string Lower(std::string_view name) { return arrow::internal::AsciiToLower(name); }
std::string Upper(std::string_view name) { return arrow::internal::AsciiToUpper(name); }

bool SameName(std::string_view a, std::string_view b) {
  return arrow::internal::AsciiEqualsCaseInsensitive(a, b);
}

}  // namespace riffle::sql
