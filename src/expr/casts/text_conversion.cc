#include <charconv>

#include <arrow/extension_type.h>
#include <arrow/type.h>
#include <arrow/util/string.h>
#include <fast_float/fast_float.h>

#include "columns/datetime_parse.h"
#include "columns/text_cursor.h"
#include "columns/value_text.h"
#include "expr/casts/conversion.h"
#include "expr/intervals.h"
#include "expr/row_wise.h"
#include "expr/types.h"

namespace riffle {
namespace {

std::optional<bool> ParseBoolean(Text text) {
  const auto is_among = [word = TrimBlanks(text)](std::initializer_list<Text> spellings) {
    return std::ranges::any_of(spellings, [&](Text spelling) {
      return arrow::internal::AsciiEqualsCaseInsensitive(word, spelling);
    });
  };
  if (is_among({"true", "t", "yes", "y", "1"})) return true;
  if (is_among({"false", "f", "no", "n", "0"})) return false;
  return std::nullopt;
}

std::optional<int64_t> ParseInteger(Text text) {
  text = TrimBlanks(text);
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  int64_t value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  return error == std::errc() && end == text.end() ? std::optional(value) : std::nullopt;
}

/// Java also takes hexadecimal, and a D or an F at the end.
template <class Float>
std::optional<Float> ParseFloat(Text text) {
  TextCursor cursor(TrimBlanks(text));
  const int sign = cursor.Sign();
  const bool is_hex = cursor.AcceptInAnyCase("0x");
  text = cursor.rest();
  if (text.starts_with('-') || text.ends_with(')')) return std::nullopt;
  if (is_hex && text.find_first_of("pP") == Text::npos) return std::nullopt;
  Float value = 0;
  const char* end =
      is_hex ? std::from_chars(text.begin(), text.end(), value, std::chars_format::hex).ptr
             : fast_float::from_chars(text.begin(), text.end(), value).ptr;
  const Text rest(end, text.end());
  const bool has_suffix =
      rest.size() == 1 && end != text.begin() && end[-1] <= '9' && rest.find_first_of("dDfF") == 0;
  if (end == text.begin() || !(rest.empty() || has_suffix)) return std::nullopt;
  return sign < 0 ? -value : value;
}

/// Views of the same bytes.
Column FixedBytesAsText(const Inputs& in) {
  const Column& bytes = in.columns[0];
  Column padded = bytes;
  padded.values = Buffer::CopyOf(bytes.values.view());
  Column text = Column::Text(bytes.size, padded.values.owner());
  for (int64_t row = 0; row < bytes.size; ++row) text.texts()[row] = padded.BytesAt(row);
  return text;
}

}  // namespace

Conversion ConversionFromText(const TypePtr& to) {
  if (TypeOf(*to).kind == ColumnType::kText) return Unchanged();
  if (to->id() == arrow::Type::BOOL) return {RowKernel(ParseBoolean)};
  if (to->id() == arrow::Type::FLOAT) return {RowKernel(ParseFloat<float>)};
  if (to->id() == arrow::Type::DOUBLE) return {RowKernel(ParseFloat<double>)};
  if (IsInteger(to)) {
    return {RowKernel(
        [range = RangeOfType(*to)](Text text) { return Within(range, ParseInteger(text)); })};
  }
  if (IsDecimal(to)) {
    return {RowKernel([range = RangeOfType(*to), scale = DigitsOf(*to).scale](Text text) {
      return Within(range, ParseDecimal(TrimBlanks(text), scale));
    })};
  }
  if (IsDate(to)) return {RowKernel(ParseSqlDate)};
  if (IsTimestamp(to)) {
    return {RowKernel([has_zone = to->Equals(TimestampType())](Text text) {
      return ParseSqlTimestamp(text, has_zone);
    })};
  }
  if (IsAnsiInterval(to)) {
    return {RowKernel([units = UnitsOf(*to)](Text text) -> std::optional<Int128> {
      return ParseInterval(text, units);
    })};
  }
  if (!IsCalendarInterval(to)) return {};
  return {RowKernel([](Text text) {
    const std::optional<Duration> duration = ParseDuration(text);
    return duration ? duration->ToCalendar() : std::nullopt;
  })};
}

Conversion ConversionToText(const TypePtr& from) {
  if (TypeOf(*from).kind == ColumnType::kText) return Unchanged();
  if (from->id() == arrow::Type::FIXED_SIZE_BINARY) return {FixedBytesAsText, false};
  if (IsAnsiInterval(from)) {
    if (!from->Equals(SparkType(from))) return {};
    return {
        RowKernel([units = UnitsOf(*from)](Int128 value) { return SpellInterval(value, units); }),
        false};
  }
  if (IsCalendarInterval(from)) {
    return {RowKernel([](CalendarInterval value) { return SpellInterval(value); }), false};
  }
  return {[from](const Inputs& in) { return ToText(in.columns[0], from); }, false};
}

}  // namespace riffle
