#include "columns/value_text.h"

#include <cmath>

#include <arrow/array.h>
#include <arrow/extension_type.h>
#include <arrow/scalar.h>
#include <arrow/util/base64.h>
#include <arrow/util/float16.h>
#include <arrow/util/string.h>

#include "base/error.h"
#include "columns/arrow_bridge.h"
#include "columns/civil_time.h"
#include "columns/nested_values.h"
#include "columns/ordered_bits.h"
#include "columns/scalar_text.h"

namespace riffle {
namespace {

using arrow::Type;

constexpr int64_t kSecondsPerDay = 86400;
constexpr int64_t kNanosPerSecond = 1'000'000'000;

/// Calls spell(row, out) for each row that is not NULL.
template <class Spell>
Column SpellRows(const Column& column, Spell spell) {
  ByteWriter out;
  out.Reserve(16 * column.size);
  PoolVector<size_t> ends(column.size);
  for (int64_t row = 0; row < column.size; ++row) {
    if (!column.IsNull(row)) spell(row, out);
    ends[row] = out.size();
  }
  Column text = Column::TextFromEnds(out.Finish(), ends);
  text.validity = column.validity;
  return text;
}

/// Calls spell(value, where to write it), which returns the end.
template <class T, class Spell>
Column SpellScalars(const Column& column, Spell spell) {
  return SpellRows(column, [&, values = column.as<T>()](int64_t row, ByteWriter& out) {
    out.Commit(spell(values[row], out.Reserve(kLongestScalar)));
  });
}

template <class Spell>
Column SpellSigned(const Column& column, Spell spell) {
  return WithUnsigned(column.width, [&]<class Bits>(Bits) {
    return SpellScalars<std::make_signed_t<Bits>>(column, spell);
  });
}

int64_t TicksPerSecond(arrow::TimeUnit::type unit) { return std::llround(std::pow(1000, +unit)); }

Column SpellByPattern(const Column& column, const DatetimePattern& pattern, int64_t ticks_per_day) {
  return SpellRows(column, [&](int64_t row, ByteWriter& out) {
    const int64_t ticks = column.width == 4 ? column.as<int32_t>()[row] : column.as<int64_t>()[row];
    pattern.Format(ticks_per_day > kMicrosPerDay
                       ? FloorDiv(ticks, ticks_per_day / kMicrosPerDay)
                       : static_cast<uint64_t>(ticks) * (kMicrosPerDay / ticks_per_day),
                   out);
  });
}

Column SpellTimestamps(const Column& column, const arrow::TimestampType& type,
                       const Spelling& spelling) {
  const int64_t per_second = TicksPerSecond(type.unit());
  if (spelling.timestamp_format) {
    return SpellByPattern(column, *spelling.timestamp_format, per_second * kSecondsPerDay);
  }
  const bool is_iso = spelling.is_for_json;
  const bool has_zone = is_iso && !type.timezone().empty();
  const auto spell_in = [&](auto ticks) {
    return SpellScalars<int64_t>(column, [=](int64_t value, char* out) {
      out = SpellDate(FloorDiv(value, ticks * kSecondsPerDay), out);
      *out = is_iso ? 'T' : ' ';
      out = SpellTime(FloorMod(value, ticks * kSecondsPerDay) * (kNanosPerSecond / ticks), is_iso,
                      out + 1);
      *out = 'Z';
      return out + (has_zone ? 1 : 0);
    });
  };
  // Dividing by a constant is several times faster.
  return per_second == kMicrosPerSecond
             ? spell_in(std::integral_constant<int64_t, kMicrosPerSecond>())
             : spell_in(per_second);
}

Column SpellDecimals(const Column& column, int scale) {
  if (column.width <= 8 && scale >= 0 && scale <= 18) {
    return SpellSigned(column,
                       [=](int64_t value, char* out) { return SpellDecimal(value, scale, out); });
  }
  return SpellRows(column, [&](int64_t row, ByteWriter& out) {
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
  });
}

bool IsNameOfNumber(std::string_view text) { return text == "NaN" || text.ends_with("Infinity"); }

/// Turns what ToText gave into JSON.
Column AsJson(const Column& text, const arrow::DataType& type) {
  const Type::type id = StorageOf(type).id();
  if (arrow::is_floating(id)) {
    const auto is_name = [](std::string_view value) {
      return !value.empty() && value.back() > '9';
    };
    if (std::none_of(text.texts(), text.texts() + text.size, is_name)) return text;
    return RewriteTexts(text, [](std::string_view value, ByteWriter& out) {
      IsNameOfNumber(value) ? AppendJsonString(value, out) : out.Append(value);
    });
  }
  const bool is_bare =
      arrow::is_nested(id) || arrow::is_integer(id) || arrow::is_decimal(id) || id == Type::BOOL;
  return is_bare ? text : RewriteTexts(text, AppendJsonString);
}

Column JsonOfParts(const Column& column, const TypePtr& type, const Spelling& spelling) {
  return AsJson(ToText(column, type, spelling), *type);
}

void AppendOrNull(const Column& json, int64_t row, ByteWriter& out) {
  out.Append(json.IsNull(row) ? "null" : json.BytesAt(row));
}

Column SpellStructs(const Column& column, const arrow::DataType& type, const Spelling& spelling) {
  std::vector<Column> members = Members(column, type).columns;
  std::vector<std::string> keys(members.size());
  for (size_t i = 0; i < members.size(); ++i) {
    members[i] = JsonOfParts(members[i], type.field(i)->type(), spelling);
    ByteWriter key;
    AppendJsonString(type.field(i)->name(), key);
    keys[i] = std::string(key.view()) + ':';
  }
  return SpellRows(column, [&](int64_t row, ByteWriter& out) {
    char before = '{';
    for (size_t i = 0; i < members.size(); ++i) {
      if (spelling.omit_null_members && members[i].IsNull(row)) continue;
      out.Append(std::exchange(before, ','));
      out.Append(keys[i]);
      AppendOrNull(members[i], row, out);
    }
    out.Append(before == '{' ? "{}" : "}");
  });
}

Column SpellLists(const Column& column, const arrow::DataType& type, const Spelling& spelling) {
  const TypePtr& element = type.field(0)->type();
  const Lists lists = SplitLists(column, *element);
  const bool is_map = type.id() == Type::MAP;
  const Batch parts = is_map ? Members(lists.elements, *element) : Batch{0, {lists.elements}};
  const Column keys =
      is_map ? RewriteTexts(ToText(parts.columns[0], element->field(0)->type(), spelling),
                            AppendJsonString)
             : Column();
  const Column values =
      JsonOfParts(parts.columns.back(), is_map ? element->field(1)->type() : element, spelling);
  return SpellRows(column, [&](int64_t row, ByteWriter& out) {
    out.Append(is_map ? '{' : '[');
    for (uint32_t i = lists.offsets[row]; i < lists.offsets[row + 1]; ++i) {
      if (i > lists.offsets[row]) out.Append(',');
      if (is_map) {
        out.Append(keys.BytesAt(i));
        out.Append(':');
      }
      AppendOrNull(values, i, out);
    }
    out.Append(is_map ? '}' : ']');
  });
}

Column SpellUuids(const Column& column) {
  return SpellRows(column, [&](int64_t row, ByteWriter& out) {
    std::string hex = arrow::internal::AsciiToLower(arrow::HexEncode(column.BytesAt(row)));
    for (const int place : {20, 16, 12, 8}) hex.insert(place, 1, '-');
    out.Append(hex);
  });
}

Column SpellOthers(const Column& column, const TypePtr& type, const Spelling& spelling) {
  const Type::type id = type->id();
  if (arrow::is_unsigned_integer(id)) {
    return WithUnsigned(
        column.width, [&]<class Bits>(Bits) { return SpellScalars<Bits>(column, SpellUnsigned); });
  }
  if (arrow::is_integer(id) || id == Type::DURATION) return SpellSigned(column, SpellInteger);
  if (arrow::is_decimal(id)) {
    return SpellDecimals(column, static_cast<const arrow::DecimalType&>(*type).scale());
  }
  if (id == Type::STRUCT) return SpellStructs(column, *type, spelling);
  if (arrow::is_nested(id)) return SpellLists(column, *type, spelling);
  const std::shared_ptr<arrow::Array> array = ToArrow(column, type);
  return SpellRows(column, [&](int64_t row, ByteWriter& out) {
    out.Append(Check(array->GetScalar(row))->ToString());
  });
}

}  // namespace

Column ToText(const Column& column, const TypePtr& type, const Spelling& spelling) {
  switch (type->id()) {
    case Type::STRING:
    case Type::LARGE_STRING:
      return column;
    case Type::BOOL:
      return SpellRows(column, [&](int64_t row, ByteWriter& out) {
        out.Append(column.as<uint8_t>()[row] ? "true" : "false");
      });
    case Type::HALF_FLOAT:
      return SpellScalars<uint16_t>(column, [](uint16_t bits, char* out) {
        return SpellFloat(arrow::util::Float16::FromBits(bits).ToFloat(), out);
      });
    case Type::FLOAT:
      return SpellScalars<float>(column,
                                 [](float value, char* out) { return SpellFloat(value, out); });
    case Type::DOUBLE:
      return SpellScalars<double>(column,
                                  [](double value, char* out) { return SpellFloat(value, out); });
    case Type::DATE32:
    case Type::DATE64: {
      const int64_t per_day = type->id() == Type::DATE32 ? 1 : kSecondsPerDay * 1000;
      if (spelling.date_format) return SpellByPattern(column, *spelling.date_format, per_day);
      if (per_day == 1) return SpellScalars<int32_t>(column, SpellDate);
      return SpellScalars<int64_t>(column, [=](int64_t ticks, char* out) {
        return SpellDate(FloorDiv(ticks, per_day), out);
      });
    }
    case Type::TIME32:
    case Type::TIME64: {
      const uint64_t nanos =
          kNanosPerSecond / TicksPerSecond(static_cast<const arrow::TimeType&>(*type).unit());
      return SpellSigned(
          column, [=](int64_t ticks, char* out) { return SpellTime(ticks * nanos, false, out); });
    }
    case Type::TIMESTAMP:
      return SpellTimestamps(column, static_cast<const arrow::TimestampType&>(*type), spelling);
    case Type::BINARY:
    case Type::LARGE_BINARY:
    case Type::FIXED_SIZE_BINARY:
      return SpellRows(column, [&](int64_t row, ByteWriter& out) {
        const std::string_view bytes = column.BytesAt(row);
        out.Append(spelling.is_for_json ? arrow::util::base64_encode(bytes)
                                        : arrow::HexEncode(bytes));
      });
    case Type::EXTENSION: {
      const auto& extension = static_cast<const arrow::ExtensionType&>(*type);
      if (extension.extension_name() == "arrow.uuid") return SpellUuids(column);
      return ToText(column, extension.storage_type(), spelling);
    }
    default:
      return SpellOthers(column, type, spelling);
  }
}

Column ToJson(const Column& column, const TypePtr& type, Spelling spelling) {
  spelling.is_for_json = true;
  return JsonOfParts(column, type, spelling);
}

void AppendJsonString(std::string_view text, ByteWriter& out) {
  constexpr std::string_view kSpecial = "\"\\\b\f\n\r\t";
  const auto needs_escape = [](char letter) {
    return (static_cast<uint8_t>(letter) < 0x20) | (letter == '"') | (letter == '\\');
  };
  out.Append('"');
  while (true) {
    const size_t plain = std::ranges::find_if(text, needs_escape) - text.begin();
    out.Append(text.substr(0, plain));
    if (plain == text.size()) break;
    const size_t special = kSpecial.find(text[plain]);
    out.Append(special == std::string_view::npos
                   ? fmt::format("\\u{:04X}", static_cast<int>(text[plain]))
                   : std::string{'\\', "\"\\bfnrt"[special]});
    text.remove_prefix(plain + 1);
  }
  out.Append('"');
}

Column RewriteTexts(const Column& texts,
                    const std::function<void(std::string_view, ByteWriter&)>& rewrite) {
  if (texts.layout == Column::kCoded && texts.dictionary->size < texts.size) {
    Column coded = texts;
    coded.dictionary = std::make_shared<Column>(RewriteTexts(*texts.dictionary, rewrite));
    return coded;
  }
  return SpellRows(texts, [&](int64_t row, ByteWriter& out) { rewrite(texts.BytesAt(row), out); });
}

}  // namespace riffle
