#include "io/text/record_reader.h"

#include <arrow/type.h>

#include "base/error.h"

namespace riffle {

std::string Excerpt(std::string_view text) {
  constexpr size_t kMostBytes = 60;
  if (text.size() <= kMostBytes) return fmt::format("\"{}\"", text);
  size_t end = kMostBytes;
  while (end > 0 && (text[end] & 0xC0) == 0x80) --end;  // Not within a character.
  return fmt::format("\"{}...\"", text.substr(0, end));
}

BadRecord Misfit(uint32_t row, std::string_view record, const std::string& column,
                 const arrow::DataType& type, bool is_inferred, std::string_view value) {
  std::string detail = ": " + Excerpt(value);
  if (!is_inferred && type.id() == arrow::Type::DATE32) detail += " (see --option dateFormat)";
  if (!is_inferred && type.id() == arrow::Type::TIMESTAMP) {
    detail += " (see --option timestampFormat)";
  }
  return {row, is_inferred ? BadRecord::kUnforeseen : BadRecord::kMalformed, record,
          is_inferred
              ? fmt::format("column \"{}\" has a value that the sample did not foresee", column)
              : fmt::format("the value in column \"{}\" is not {}", column, SqlName(type)),
          detail};
}

}  // namespace riffle
