#include "io/text/value_parser.h"

#include <charconv>
#include <cmath>

#include <arrow/type.h>
#include <arrow/util/decimal.h>
#include <arrow/util/string.h>
#include <fast_float/fast_float.h>

#include "base/error.h"
#include "base/simd.h"
#include "columns/datetime_parse.h"
#include "io/text/plain_values.h"
#include "io/text/text_options.h"

namespace riffle {
namespace {

using Texts = std::span<const std::string_view>;
constexpr std::string_view kDigits = "0123456789";

/// Returns the first row from `row` on that `quick` does not read.
template <class T, class Quick>
RIFFLE_SIMD size_t ReadQuickly(Texts texts, size_t row, T* values, Quick quick) {
  for (T value{}; row < texts.size() && quick(texts[row], value); ++row) values[row] = value;
  return row;
}

/// Tries `quick` on the text as it is, then `full` on it without blanks.
template <class T, class Quick, class Full>
ValueParser MakeParser(Quick quick, Full full) {
  return [=](Texts texts, Column& column, int64_t first_row, std::vector<uint32_t>& misfits) {
    T* values = column.as<T>() + first_row;
    for (size_t i = 0; i < texts.size(); ++i) {
      i = ReadQuickly(texts, i, values, quick);
      if (i == texts.size()) break;
      const std::string_view text = texts[i].empty() ? texts[i] : TrimBlanks(texts[i]);
      if (!text.empty() && (quick(text, values[i]) || full(text, values[i]))) continue;
      values[i] = {};
      SetNull(column, first_row + i);
      if (!text.empty()) misfits.push_back(first_row + i);
    }
  };
}

template <class T, class Full>
ValueParser MakeParser(Full full) {
  return MakeParser<T>([](std::string_view, T&) { return false; }, full);
}

template <class T, class Value>
bool Assign(const std::optional<Value>& parsed, T& value) {
  if (parsed) value = *parsed;
  return parsed.has_value();
}

std::string_view Unsigned(std::string_view text) {
  return text.substr(text.starts_with('-') || text.starts_with('+') ? 1 : 0);
}

bool IsDigits(std::string_view text) {
  return !text.empty() && text.find_first_not_of(kDigits) == std::string_view::npos;
}

/// Whether a number would lose a part of a code or a telephone number: 007, +4912345.
bool LooksLikeCode(std::string_view text) {
  const std::string_view digits = Unsigned(text);
  return (digits.size() > 1 && digits[0] == '0' && IsDigits(digits.substr(1, 1))) ||
         (text[0] == '+' && IsDigits(digits));
}

bool ReadBoolean(std::string_view text, uint8_t& value) {
  constexpr uint32_t kLowerCase = 0x20202020;
  if (text.size() != 4 && text.size() != 5) return false;
  // Which of the two comes next cannot be foreseen, so this does not branch on it.
  value = text.size() == 4;
  constexpr std::array<std::string_view, 2> kWords = {"false", "true"};
  return (Load<uint32_t>(text.data()) | kLowerCase) == Load<uint32_t>(kWords[value].data()) &&
         (text.back() | 0x20) == 'e';
}

bool ReadDeclaredBoolean(std::string_view text, uint8_t& value) {
  const std::string word = arrow::internal::AsciiToLower(text);
  value = word == "true" || word == "t" || word == "yes" || word == "y" || word == "1";
  return value != 0 || word == "false" || word == "f" || word == "no" || word == "n" || word == "0";
}

template <class T>
ValueParser IntegerParser(bool is_declared) {
  return MakeParser<T>(
      [](std::string_view text, T& value) {
        int64_t wide = 0;
        const bool is_read = plain::ReadInteger(text, wide);
        value = static_cast<T>(wide);
        return is_read && std::in_range<T>(wide);
      },
      [=](std::string_view text, T& value) {
        if (!IsDigits(Unsigned(text)) || (!is_declared && LooksLikeCode(text))) return false;
        return std::from_chars(text.begin() + (text[0] == '+'), text.end(), value).ec ==
               std::errc();
      });
}

/// Whether the text is like 1, 12.345 or 123.456.789.
bool HasGroupedDigits(std::string_view text) {
  text = Unsigned(text);
  for (; text.size() > 4 && text[text.size() - 4] == '.'; text.remove_suffix(4)) {
    if (!IsDigits(text.substr(text.size() - 3))) return false;
  }
  return text.size() <= 3 && IsDigits(text);
}

/// Reads a number with a decimal point that has no code's marks.
template <class T>
bool ReadFloat(std::string_view text, bool is_declared, T& value) {
  const std::string_view digits = Unsigned(text);
  if (digits.empty() || digits[0] == '-' || (!is_declared && LooksLikeCode(text))) return false;
  const auto [end, error] =
      fast_float::from_chars(text.begin() + (text[0] == '+'), text.end(), value);
  if (end != text.end() || (error != std::errc() && value != 0)) return false;
  if (is_declared) return true;
  if (std::isnan(value)) return digits == "NaN" || digits == "nan" || digits == "NAN";
  // A long whole number is an id, unless a double holds just that number.
  return digits.size() <= 15 || !IsDigits(digits) ||
         (digits.size() <= 19 && fmt::format("{:.0f}", std::abs(value)) == digits);
}

/// Turns 1.234,5 into 1234.5. None if the text has a point but is not like that.
std::optional<std::string> WithDecimalPoint(std::string_view text) {
  const size_t comma = text.find(',');
  if (text.contains('.') && (comma == std::string_view::npos || text.rfind('.') > comma ||
                             !HasGroupedDigits(text.substr(0, comma)))) {
    return std::nullopt;
  }
  std::string plain(text);
  std::erase(plain, '.');
  std::ranges::replace(plain, ',', '.');
  return plain;
}

template <class T>
ValueParser FloatParser(const ValueOptions& options, bool is_declared, bool decimal_comma) {
  return MakeParser<T>(
      [=](std::string_view text, T& value) {
        if constexpr (std::is_same_v<T, double>) {
          if (plain::ReadFraction(text, decimal_comma ? ',' : '.', value)) return true;
          int64_t whole = 0;
          if (text.size() > 15 || !plain::ReadInteger(text, whole)) return false;
          value = static_cast<double>(whole);
          return true;
        } else {
          return false;  // Rounding twice could miss the nearest float.
        }
      },
      [=, &options](std::string_view text, T& value) {
        for (const auto& [name, number] : options.named_numbers) {
          if (text == name) return Assign(std::optional(number), value);
        }
        if (!decimal_comma) return ReadFloat(text, is_declared, value);
        const std::optional<std::string> plain = WithDecimalPoint(text);
        return plain ? ReadFloat(*plain, is_declared, value)
                     : is_declared && ReadFloat(text, is_declared, value);
      });
}

/// Rounds half up, as Spark does.
std::optional<arrow::Decimal256> ReadDecimal(std::string_view text, int precision, int scale) {
  arrow::Decimal256 number;
  int32_t digits = 0;
  int32_t decimals = 0;
  constexpr int kMostDigits = arrow::Decimal256Type::kMaxPrecision;
  if (!arrow::Decimal256::FromString(text, &number, &digits, &decimals).ok() ||
      digits > kMostDigits || std::abs(scale - decimals) > kMostDigits ||
      digits + scale - decimals > kMostDigits) {
    return std::nullopt;
  }
  number = decimals > scale ? number.ReduceScaleBy(decimals - scale)
                            : number.IncreaseScaleBy(scale - decimals);
  return number.FitsInPrecision(precision) ? std::optional(number) : std::nullopt;
}

template <class T>
ValueParser DecimalParser(int precision, int scale, bool is_declared, bool decimal_comma) {
  return MakeParser<T>([=](std::string_view text, T& value) {
    if (!is_declared && (!IsDigits(Unsigned(text)) || LooksLikeCode(text))) return false;
    const auto plain = decimal_comma ? WithDecimalPoint(text) : std::nullopt;
    const auto number = ReadDecimal(plain ? *plain : text, precision, scale);
    if (number) value = Load<T>(number->native_endian_bytes());
    return number.has_value();
  });
}

ValueParser DateParser(const ValueOptions& options, bool is_declared) {
  if (options.date_format) {
    return MakeParser<int32_t>(
        [&pattern = *options.date_format](std::string_view text, int32_t& days) {
          const std::optional<int64_t> micros = pattern.Parse(text, /*apply_zone=*/false);
          days = static_cast<int32_t>(FloorDiv(micros.value_or(0), kMicrosPerDay));
          return micros.has_value();
        });
  }
  return MakeParser<int32_t>(
      [](std::string_view text, int32_t& days) {
        return text.size() == 10 && plain::ReadDate(text.data(), days);
      },
      [=](std::string_view text, int32_t& days) {
        return is_declared && Assign(ParseSqlDate(text), days);
      });
}

/// Whether the text starts with a whole date, and microseconds hold all of its decimals.
bool IsPlainTimestamp(std::string_view text) {
  int32_t days = 0;
  if (text.size() < 10 || !plain::ReadDate(text.data(), days)) return false;
  if (text.size() > 10 && (text.size() < 16 || text[13] != ':')) return false;
  const std::string_view excess = text.substr(std::min<size_t>(text.size(), 26));
  const bool has_excess = text.size() > 26 && text[19] == '.' && IsDigits(text.substr(20, 7));
  return !has_excess || excess.find_first_not_of('0') == excess.find_first_not_of(kDigits);
}

ValueParser TimestampParser(const ValueOptions& options, bool is_declared, bool apply_zone) {
  if (options.timestamp_format) {
    return MakeParser<int64_t>(
        [=, &pattern = *options.timestamp_format](std::string_view text, int64_t& micros) {
          return Assign(pattern.Parse(text, apply_zone), micros);
        });
  }
  return MakeParser<int64_t>(
      [](std::string_view text, int64_t& micros) {
        return plain::ReadDateAndTime(text, micros) &&
               (text.empty() || text == "Z" || text == "+00" || text == "+00:00");
      },
      [=](std::string_view text, int64_t& micros) {
        return (is_declared || IsPlainTimestamp(text)) &&
               Assign(ParseSqlTimestamp(text, apply_zone), micros);
      });
}

}  // namespace

ValueParser InferredParser(Reading reading, const ValueOptions& options) {
  switch (reading) {
    case kBoolean:
      return MakeParser<uint8_t>(ReadBoolean);
    case kInt:
      return IntegerParser<int32_t>(false);
    case kBigInt:
      return IntegerParser<int64_t>(false);
    case kWholeDecimal:
      return DecimalParser<__int128>(38, 0, false, false);
    case kDouble:
    case kCommaDouble:
      return FloatParser<double>(options, false, reading == kCommaDouble);
    case kDate:
      return DateParser(options, false);
    case kTimestamp:
      return TimestampParser(options, false, true);
    default:
      return MakeParser<uint8_t>([=](std::string_view text, uint8_t& /*value*/) {
        return reading == kGroupedDigits && HasGroupedDigits(text);
      });
  }
}

ValueParser DeclaredParser(const TypePtr& type, const ValueOptions& options, bool decimal_comma) {
  switch (type->id()) {
    case arrow::Type::BOOL:
      return MakeParser<uint8_t>(ReadDeclaredBoolean);
    case arrow::Type::INT8:
      return IntegerParser<int8_t>(true);
    case arrow::Type::INT16:
      return IntegerParser<int16_t>(true);
    case arrow::Type::INT32:
      return IntegerParser<int32_t>(true);
    case arrow::Type::INT64:
      return IntegerParser<int64_t>(true);
    case arrow::Type::FLOAT:
      return FloatParser<float>(options, true, decimal_comma);
    case arrow::Type::DOUBLE:
      return FloatParser<double>(options, true, decimal_comma);
    case arrow::Type::DATE32:
      return DateParser(options, true);
    case arrow::Type::TIMESTAMP:
      return TimestampParser(options, true,
                             !static_cast<const arrow::TimestampType&>(*type).timezone().empty());
    case arrow::Type::NA:
      return InferredParser(kText, options);
    default:
      const auto* decimal = dynamic_cast<const arrow::DecimalType*>(type.get());
      if (decimal == nullptr) Fail<UsageError>("text cannot be read as {}", SqlName(*type));
      const auto make = TypeOf(*type).width == 8 ? DecimalParser<int64_t> : DecimalParser<__int128>;
      return make(decimal->precision(), decimal->scale(), true, decimal_comma);
  }
}

bool AllRead(Texts texts, Reading reading, const ValueOptions& options) {
  constexpr size_t kFirstTry = 4;  // Most readings fail at once.
  const ValueParser parse = InferredParser(reading, options);
  Column scratch = Column::Fixed(sizeof(__int128), texts.size());
  std::vector<uint32_t> misfits;
  const size_t first = std::min(kFirstTry, texts.size());
  parse(texts.first(first), scratch, 0, misfits);
  if (misfits.empty()) parse(texts.subspan(first), scratch, 0, misfits);
  return misfits.empty();
}

void SetNull(Column& column, int64_t row) {
  if (!column.validity) column.validity = Buffer::Filled(column.size, 1);
  column.valid()[row] = 0;
}

}  // namespace riffle
