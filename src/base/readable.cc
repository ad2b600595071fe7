#include "base/readable.h"

#include <cmath>

#include <fmt/format.h>
#include <utf8proc.h>

namespace riffle {
namespace {

/// Removes the first character, and returns its columns.
size_t TakeCharacter(std::string_view& text) {
  utf8proc_int32_t code = 0;
  const auto bytes =
      utf8proc_iterate(reinterpret_cast<const uint8_t*>(text.data()), std::ssize(text), &code);
  text.remove_prefix(bytes > 0 ? bytes : 1);
  if (bytes <= 1) return 1;
  // In decomposed Korean, a syllable's vowel and last consonant share the first one's columns.
  const int part = utf8proc_get_property(code)->boundclass;
  return part == UTF8PROC_BOUNDCLASS_V || part == UTF8PROC_BOUNDCLASS_T ? 0
                                                                        : utf8proc_charwidth(code);
}

}  // namespace

std::string FormatCount(double count) {
  if (count < 999.5) return fmt::format("{:.0f}", count);
  std::string_view units = "KMBT";
  count /= 1000;
  while (count >= 999.5 && units.size() > 1) {
    count /= 1000;
    units.remove_prefix(1);
  }
  return fmt::format("{:.{}f}{}", count, count < 9.995 ? 2 : count < 99.95 ? 1 : 0, units[0]);
}

std::string GroupDigits(int64_t number) { return fmt::to_string(fmt::group_digits(number)); }

std::string FormatDuration(double seconds) {
  if (seconds < 9.95) return fmt::format("{:.1f} s", seconds);
  const int64_t whole = std::llround(seconds);
  if (whole < 60) return fmt::format("{} s", whole);
  if (whole < 3600) return fmt::format("{} min {:02} s", whole / 60, whole % 60);
  return fmt::format("{} h {:02} min", whole / 3600, whole / 60 % 60);
}

size_t DisplayWidth(std::string_view text) {
  size_t width = 0;
  while (!text.empty()) width += TakeCharacter(text);
  return width;
}

std::string CutToWidth(std::string_view text, size_t width) {
  size_t kept_bytes = 0;
  size_t used = 0;
  for (std::string_view rest = text; !rest.empty();) {
    used += TakeCharacter(rest);
    if (used > width) return width == 0 ? "" : std::string(text.substr(0, kept_bytes)) + "…";
    if (used < width) kept_bytes = text.size() - rest.size();
  }
  return std::string(text);
}

}  // namespace riffle
