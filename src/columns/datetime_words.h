#pragma once

#include <array>
#include <span>

#include "columns/datetime_pattern.h"

/// The words that a DatetimePattern both writes and reads.
namespace riffle::datetime_words {

using Part = DatetimePattern::Part;
using Names = std::span<const std::string_view>;

constexpr std::array<std::string_view, 12> kMonths = {
    "January", "February", "March",     "April",   "May",      "June",
    "July",    "August",   "September", "October", "November", "December"};
constexpr std::array<std::string_view, 7> kWeekdays = {
    "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"};
constexpr std::array<std::string_view, 4> kQuarters = {"1st quarter", "2nd quarter", "3rd quarter",
                                                       "4th quarter"};
constexpr std::array<std::string_view, 2> kEras = {"BC", "AD"};
constexpr std::array<std::string_view, 2> kFullEras = {"Before Christ", "Anno Domini"};
constexpr std::array<std::string_view, 2> kHalves = {"AM", "PM"};

inline std::string_view NameAt(Names names, size_t index, const Part& part) {
  return part.count == 4 ? names[index] : names[index].substr(0, 3);
}

/// How a part that stands for a zone spells UTC.
inline std::string_view UtcAs(const Part& part) {
  switch (part.letter) {
    case 'x':
      return part.count == 1 ? "+00" : part.count % 2 == 0 ? "+0000" : "+00:00";
    case 'Z':
      return part.count < 4 ? "+0000" : part.count == 4 ? "GMT" : "Z";
    case 'X':
      return "Z";
    case 'O':
      return "GMT";
    default:
      return part.count == 4 ? "Coordinated Universal Time" : "UTC";
  }
}

}  // namespace riffle::datetime_words
