#include "columns/value_text.h"

#include <charconv>
#include <chrono>
#include <cmath>
#include <functional>

#include <arrow/array.h>
#include <arrow/extension_type.h>
#include <arrow/scalar.h>
#include <arrow/util/float16.h>
#include <arrow/util/string.h>

#include "base/bytes.h"
#include "base/error.h"
#include "columns/arrow_bridge.h"
#include "columns/ordered_bits.h"

namespace riffle {
namespace {

using arrow::Type;

/// Appends the text of one row, which is not NULL.
using Speller = std::function<void(int64_t row, ByteWriter& out)>;

constexpr size_t kLongestNumber = 64;
constexpr int64_t kSecondsPerDay = 86400;

template <class Integer>
void SpellInteger(Integer value, ByteWriter& out) {
  char* begin = out.Reserve(kLongestNumber);
  out.Commit(std::to_chars(begin, begin + kLongestNumber, value).ptr);
}

/// A separator, then the last `digits` digits of a value.
void SpellField(std::string_view separator, uint64_t value, int digits, ByteWriter& out) {
  char* begin = std::ranges::copy(separator, out.Reserve(kLongestNumber)).out;
  for (int i = digits; i-- > 0; value /= 10) begin[i] = static_cast<char>('0' + value % 10);
  out.Commit(begin + digits);
}

/// As Java writes it: the shortest digits that read back, with an exponent outside 0.001 to 1e7.
template <class Float>
void SpellFloat(Float value, ByteWriter& out) {
  if (std::isnan(value)) return out.Append("NaN");
  if (std::isinf(value)) return out.Append(value < 0 ? "-Infinity" : "Infinity");
  const bool plain = value == 0 || (std::abs(value) >= Float(1e-3) && std::abs(value) < Float(1e7));
  char* begin = out.Reserve(kLongestNumber);
  char* end = std::to_chars(begin, begin + kLongestNumber, value,
                            plain ? std::chars_format::fixed : std::chars_format::scientific)
                  .ptr;
  char* digits_end = plain ? end : std::find(begin, end, 'e');
  int exponent = 0;
  if (!plain) std::from_chars(digits_end + (digits_end[1] == '+' ? 2 : 1), end, exponent);
  out.Commit(digits_end);
  if (std::find(begin, digits_end, '.') == digits_end) out.Append(".0");
  if (plain) return;
  out.Append('E');
  SpellInteger(exponent, out);
}

std::pair<int64_t, int64_t> FloorDivide(int64_t value, int64_t divisor) {
  const int64_t remainder = value % divisor;
  return {value / divisor - (remainder < 0), remainder < 0 ? remainder + divisor : remainder};
}

void SpellDate(int64_t days, ByteWriter& out) {
  // The calendar repeats every 400 years, which brings any day into chrono's range.
  const auto [cycles, day] = FloorDivide(days, 146097);
  const std::chrono::year_month_day date{std::chrono::sys_days(std::chrono::days(day))};
  const int64_t year = static_cast<int>(date.year()) + 400 * cycles;
  if (year < 0 || year > 9999) out.Append(year < 0 ? '-' : '+');
  if (std::abs(year) > 9999) SpellInteger(std::abs(year) / 10000, out);
  SpellField("", std::abs(year), 4, out);
  SpellField("-", static_cast<unsigned>(date.month()), 2, out);
  SpellField("-", static_cast<unsigned>(date.day()), 2, out);
}

void SpellTime(int64_t ticks, int64_t ticks_per_second, ByteWriter& out) {
  const auto [seconds, fraction] = FloorDivide(ticks, ticks_per_second);
  SpellField("", seconds / 3600, 2, out);
  SpellField(":", seconds / 60 % 60, 2, out);
  SpellField(":", seconds % 60, 2, out);
  if (fraction == 0) return;
  SpellField(".", fraction * (1'000'000'000 / ticks_per_second), 9, out);
  const char* end = out.data() + out.size();
  while (end[-1] == '0') --end;
  out.Commit(end);
}

int64_t TicksPerSecond(arrow::TimeUnit::type unit) { return std::llround(std::pow(1000, +unit)); }

void SpellJsonString(std::string_view text, ByteWriter& out) {
  out.Append('"');
  for (const char letter : text) {
    if (static_cast<uint8_t>(letter) < 0x20) {
      out.Append(fmt::format("\\u{:04x}", static_cast<int>(letter)));
      continue;
    }
    if (letter == '"' || letter == '\\') out.Append('\\');
    out.Append(letter);
  }
  out.Append('"');
}

Column ArrayToText(const std::shared_ptr<arrow::Array>& array) {
  return ToText(FromArrow(array, array->type()), array->type());
}

/// Spells the members or elements of a nested value as JSON, NULLs included.
Speller JsonSpeller(const std::shared_ptr<arrow::Array>& array, bool as_string = false) {
  const Type::type id = array->type_id();
  const bool is_bare =
      !as_string && (arrow::is_nested(StorageOf(*array->type()).id()) || arrow::is_numeric(id) ||
                     arrow::is_decimal(id) || id == Type::BOOL);
  return [is_bare, text = ArrayToText(array)](int64_t row, ByteWriter& out) {
    if (text.IsNull(row)) return out.Append("null");
    const std::string_view value = text.BytesAt(row);
    if (!is_bare || value == "NaN" || value.ends_with("Infinity")) {
      return SpellJsonString(value, out);
    }
    out.Append(value);
  };
}

template <class ListArray>
Speller ListSpeller(const std::shared_ptr<arrow::Array>& array, const Speller& element,
                    std::string_view brackets = "[]") {
  return [=, list = std::static_pointer_cast<ListArray>(array)](int64_t row, ByteWriter& out) {
    out.Append(brackets[0]);
    for (int64_t i = 0; i < list->value_length(row); ++i) {
      if (i > 0) out.Append(',');
      element(list->value_offset(row) + i, out);
    }
    out.Append(brackets[1]);
  };
}

Speller StructSpeller(const arrow::StructArray& array) {
  std::vector<Speller> members;
  for (const auto& member : array.fields()) members.push_back(JsonSpeller(member));
  return [members, type = array.type()](int64_t row, ByteWriter& out) {
    out.Append('{');
    for (size_t i = 0; i < members.size(); ++i) {
      if (i > 0) out.Append(',');
      SpellJsonString(type->field(i)->name(), out);
      out.Append(':');
      members[i](row, out);
    }
    out.Append('}');
  };
}

Speller NestedSpeller(const std::shared_ptr<arrow::Array>& array) {
  if (array->type_id() == Type::STRUCT) {
    return StructSpeller(static_cast<const arrow::StructArray&>(*array));
  }
  if (array->type_id() == Type::MAP) {
    const auto& map = static_cast<const arrow::MapArray&>(*array);
    const auto entry = [key = JsonSpeller(map.keys(), true), item = JsonSpeller(map.items())](
                           int64_t row, ByteWriter& out) {
      key(row, out);
      out.Append(':');
      item(row, out);
    };
    return ListSpeller<arrow::MapArray>(array, entry, "{}");
  }
  const Speller element = JsonSpeller(arrow::MakeArray(array->data()->child_data[0]));
  if (array->type_id() == Type::LIST) return ListSpeller<arrow::ListArray>(array, element);
  if (array->type_id() == Type::LARGE_LIST) {
    return ListSpeller<arrow::LargeListArray>(array, element);
  }
  return ListSpeller<arrow::FixedSizeListArray>(array, element);
}

Speller IntegerSpeller(const Column& column, bool is_signed) {
  return WithUnsigned(column.width, [&]<class Bits>(Bits) -> Speller {
    return [is_signed, values = column.as<Bits>()](int64_t row, ByteWriter& out) {
      if (!is_signed) return SpellInteger(uint64_t{values[row]}, out);
      SpellInteger(int64_t{static_cast<std::make_signed_t<Bits>>(values[row])}, out);
    };
  });
}

Speller DecimalSpeller(const Column& column, const arrow::DecimalType& type) {
  return [&column, scale = type.scale()](int64_t row, ByteWriter& out) {
    const std::string_view bytes = column.BytesAt(row);
    std::array<uint8_t, 32> widened{};
    widened.fill(static_cast<int8_t>(bytes.back()) < 0 ? 0xFF : 0);
    std::ranges::copy(bytes, widened.begin());
    std::string digits = arrow::Decimal256(widened.data()).ToIntegerString();
    const size_t sign = digits[0] == '-' ? 1 : 0;
    if (scale <= 0) {
      digits.append(-scale, '0');
    } else {
      digits.insert(sign, std::max<int64_t>(0, scale + 1 - (digits.size() - sign)), '0');
      digits.insert(digits.size() - scale, 1, '.');
    }
    out.Append(digits);
  };
}

Speller SpellerOf(const Column& column, const TypePtr& type) {
  const auto signed_at = [&column](int64_t row) -> int64_t {
    return column.width == 4 ? column.as<int32_t>()[row] : column.as<int64_t>()[row];
  };
  switch (type->id()) {
    case Type::BOOL:
      return [&](int64_t row, ByteWriter& out) {
        out.Append(column.as<uint8_t>()[row] ? "true" : "false");
      };
    case Type::HALF_FLOAT:
      return [&](int64_t row, ByteWriter& out) {
        SpellFloat(arrow::util::Float16::FromBits(column.as<uint16_t>()[row]).ToFloat(), out);
      };
    case Type::FLOAT:
      return [&](int64_t row, ByteWriter& out) { SpellFloat(column.as<float>()[row], out); };
    case Type::DOUBLE:
      return [&](int64_t row, ByteWriter& out) { SpellFloat(column.as<double>()[row], out); };
    case Type::DATE32:
    case Type::DATE64:
      return [=, per_day = type->id() == Type::DATE32 ? 1 : kSecondsPerDay * 1000](
                 int64_t row, ByteWriter& out) {
        SpellDate(FloorDivide(signed_at(row), per_day).first, out);
      };
    case Type::TIME32:
    case Type::TIME64:
      return [=, ticks = TicksPerSecond(static_cast<const arrow::TimeType&>(*type).unit())](
                 int64_t row, ByteWriter& out) { SpellTime(signed_at(row), ticks, out); };
    case Type::TIMESTAMP:
      return [=, ticks = TicksPerSecond(static_cast<const arrow::TimestampType&>(*type).unit())](
                 int64_t row, ByteWriter& out) {
        const auto [days, time] = FloorDivide(signed_at(row), ticks * kSecondsPerDay);
        SpellDate(days, out);
        out.Append(' ');
        SpellTime(time, ticks, out);
      };
    case Type::BINARY:
    case Type::LARGE_BINARY:
    case Type::FIXED_SIZE_BINARY:
      return
          [&](int64_t row, ByteWriter& out) { out.Append(arrow::HexEncode(column.BytesAt(row))); };
    case Type::EXTENSION:  // A UUID; ToText unwraps the others.
      return [&](int64_t row, ByteWriter& out) {
        std::string hex = arrow::internal::AsciiToLower(arrow::HexEncode(column.BytesAt(row)));
        for (const int place : {20, 16, 12, 8}) hex.insert(place, 1, '-');
        out.Append(hex);
      };
    default:
      break;
  }
  if (arrow::is_integer(type->id()) || type->id() == Type::DURATION) {
    return IntegerSpeller(column, !arrow::is_unsigned_integer(type->id()));
  }
  if (arrow::is_decimal(type->id())) {
    return DecimalSpeller(column, static_cast<const arrow::DecimalType&>(*type));
  }
  const std::shared_ptr<arrow::Array> array = ToArrow(column, type);
  if (arrow::is_nested(type->id())) return NestedSpeller(array);
  return [array](int64_t row, ByteWriter& out) {
    out.Append(Check(array->GetScalar(row))->ToString());
  };
}

}  // namespace

Column ToText(const Column& column, const TypePtr& type) {
  if (arrow::is_string(type->id())) return column;
  if (type->id() == Type::EXTENSION) {
    const auto& extension = static_cast<const arrow::ExtensionType&>(*type);
    if (extension.extension_name() != "arrow.uuid") return ToText(column, extension.storage_type());
  }
  const Speller spell = SpellerOf(column, type);
  ByteWriter out;
  PoolVector<size_t> ends(column.size);
  for (int64_t row = 0; row < column.size; ++row) {
    if (!column.IsNull(row)) spell(row, out);
    ends[row] = out.size();
  }
  Column text = Column::TextFromEnds(out.Finish(), ends);
  text.validity = column.validity;
  return text;
}

}  // namespace riffle
