#include "io/text/doubts.h"

#include "base/error.h"
#include "io/text/record_reader.h"

namespace riffle {
namespace {

bool HasReading(std::string_view cell, uint32_t readings, const ValueOptions& options) {
  const Buffer padded = Buffer::CopyOf(cell);
  Shape shape;
  shape.Observe(std::array{padded.view()}, readings, options);
  return shape.reading() != kText;
}

/// The cell with each run of digits as 9 and each run of letters as a, if it is short.
std::string PatternOf(std::string_view cell) {
  constexpr size_t kLongestValue = 40;
  std::string pattern;
  for (const unsigned char letter :
       cell.substr(0, cell.size() > kLongestValue ? 0 : kLongestValue)) {
    const char kind = std::isdigit(letter) != 0   ? '9'
                      : std::isalpha(letter) != 0 ? 'a'
                                                  : static_cast<char>(letter);
    if (!pattern.ends_with(kind) || (kind != '9' && kind != 'a')) pattern += kind;
  }
  return pattern;
}

bool LooksLikeDate(const std::string& cell) {
  const std::string pattern = PatternOf(cell);
  const std::string day = pattern.substr(0, pattern.find(" 9:"));
  const bool has_year = cell.contains("19") || cell.contains("20");
  return day == "9/9/9" || day == "9-a-9" || day == "9 a 9" || day == "a 9, 9" ||
         ((day == "9.9.9" || day == "9-9-9") && has_year && cell.find_first_of(" T") >= 8 &&
          std::min(cell.find(' '), cell.size()) <= 10);
}

/// Like 1,234.5, $12, 5%, (3.75) or a number with another kind of minus or space.
bool LooksLikeDressedNumber(const std::string& cell) {
  std::string pattern = PatternOf(cell);
  for (const std::string_view mark : {"$", "€", "£", "%", "−", "\u00A0", "\u202F", "(", ")"}) {
    for (size_t at = 0; (at = pattern.find(mark)) != std::string::npos;) {
      pattern.erase(at, mark.size());
    }
  }
  const bool is_marked = pattern != PatternOf(cell);
  if (pattern.starts_with('-')) pattern.erase(0, 1);
  return pattern == "9,9.9" || pattern == "9,9,9.9" || pattern == "9.9-" ||
         (is_marked &&
          (pattern == "9" || pattern == "9.9" || pattern == "9,9" || pattern == "99,9"));
}

}  // namespace

bool IsTyped(std::string_view cell) {
  return HasReading(cell, kDouble | kCommaDouble | kTimestamp, {});
}

std::string DoubtAbout(const std::string& name, const std::vector<std::string>& cells,
                       const TextOptions& options, const Dialect& dialect) {
  const bool has_commas = options.decimal ? options.decimal == ',' : dialect.separator == ";";
  const uint32_t readings =
      kBigInt | kDouble | kDate | kTimestamp | (has_commas ? kCommaDouble : kText);
  size_t typed = 0;
  std::vector<std::string> others;
  for (const std::string& cell : cells) {
    if (cell.empty() || std::ranges::contains(options.values.null_values, cell)) continue;
    if (HasReading(cell, readings, options.values)) {
      ++typed;
    } else if (cell.find_first_not_of("+0123456789") == std::string::npos) {
      return "";  // Codes are text on purpose.
    } else {
      others.push_back(cell);
    }
  }
  if (others.empty()) return "";
  std::string_view advice;
  if (std::ranges::all_of(others, LooksLikeDate)) {
    advice = "for dates, pass --option dateFormat or timestampFormat, as in dateFormat=dd/MM/yyyy";
  } else if (dialect.separator == "\t" && std::ranges::all_of(others, IsTyped)) {
    advice = "for decimal commas, pass --option decimal=,";
  } else if (std::ranges::all_of(others, LooksLikeDressedNumber)) {
    advice = "a number has no currency, brackets or grouping";
  } else if (typed >= 2 * others.size()) {
    advice = "if that means no value, pass it as --option nullValue";
  } else {
    return "";
  }
  return fmt::format("column {} is STRING because of {}; {}", Excerpt(name), Excerpt(others[0]),
                     advice);
}

}  // namespace riffle
