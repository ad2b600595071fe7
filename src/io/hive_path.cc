#include "io/hive_path.h"

#include <climits>
#include <unordered_map>

#include <arrow/type.h>
#include <arrow/util/string.h>

#include "base/bytes.h"
#include "base/error.h"
#include "columns/arrow_bridge.h"
#include "columns/value_text.h"

namespace riffle {
namespace {

constexpr std::string_view kNullValue = "__HIVE_DEFAULT_PARTITION__";

std::string Escape(std::string_view text, bool escape_first) {
  constexpr std::string_view kSpecial = "\"#%'*/:=?\\{[]^";  // Hive's list.
  std::string escaped;
  for (const char letter : text) {
    const auto byte = static_cast<uint8_t>(letter);
    if (std::exchange(escape_first, false) || byte < 0x20 || byte == 0x7F ||
        kSpecial.contains(letter)) {
      escaped += fmt::format("%{:02X}", byte);
    } else {
      escaped += letter;
    }
  }
  return escaped;
}

std::string Unescape(std::string_view text) {
  std::string plain;
  for (size_t i = 0; i < text.size(); ++i) {
    uint8_t byte = 0;
    const std::string digits =
        arrow::internal::AsciiToUpper(text.substr(i + 1, text[i] == '%' ? 2 : 0));
    if (digits.size() == 2 && arrow::ParseHexValue(digits.data(), &byte).ok()) {
      plain += static_cast<char>(byte);
      i += 2;
    } else {
      plain += text[i];
    }
  }
  return plain;
}

Column TextOf(const FolderTexts& values) {
  ByteWriter bytes;
  ByteWriter validity;
  std::vector<size_t> ends;
  for (const std::optional<std::string>& value : values) {
    bytes.Append(value.value_or(""));
    ends.push_back(bytes.size());
    validity.Put(value.has_value());
  }
  Column text = Column::TextFromEnds(bytes.Finish(), ends);
  text.validity = validity.Finish();
  return text;
}

/// A time may end in Z, as pyarrow writes those in UTC, whether or not the type has a zone.
Column Parse(const FolderTexts& values, const TypePtr& type) {
  if (type->id() != arrow::Type::TIMESTAMP) return Cast(TextOf(values), arrow::utf8(), type);
  FolderTexts local = values;
  for (std::optional<std::string>& value : local) {
    if (value && value->ends_with('Z')) value->pop_back();
  }
  return Cast(TextOf(local), arrow::utf8(),
              arrow::timestamp(static_cast<const arrow::TimestampType&>(*type).unit()));
}

/// Whether `written` is the same spelling as riffle's and Spark's, or pyarrow's of that value.
bool IsSpelt(std::string_view written, std::string_view own, const arrow::DataType& type) {
  if (written == own) return true;
  if (type.id() == arrow::Type::DOUBLE) {
    return own.ends_with(".0") && written == own.substr(0, own.size() - 2);
  }
  if (type.id() != arrow::Type::TIMESTAMP || !written.starts_with(own)) return false;
  return written.find_first_not_of(".0Z", own.size()) == std::string_view::npos;
}

std::optional<Column> ParseExactly(const FolderTexts& values, const TypePtr& type) {
  Column parsed;
  try {
    parsed = Parse(values, type);
  } catch (const Error&) {
    return std::nullopt;
  }
  const Column spelt = ToText(parsed, type);
  std::unordered_map<std::string_view, std::string_view> spellings;  // 1 and 1.0 must stay apart.
  for (int64_t row = 0; row < parsed.size; ++row) {
    const std::optional<std::string>& value = values[row];
    if (!value) continue;
    const std::string_view own = spelt.BytesAt(row);
    if (!IsSpelt(*value, own, *type)) return std::nullopt;
    if (type->id() == arrow::Type::DOUBLE &&
        spellings.emplace(own, *value).first->second != *value) {
      return std::nullopt;
    }
  }
  return parsed;
}

}  // namespace

std::string FolderName(const FolderValue& folder) {
  std::string name = Escape(folder.key, folder.key.starts_with('.')) + '=';
  if (!folder.value) {
    name += kNullValue;
  } else {
    const std::string& value = *folder.value;
    // DuckDB takes a bare NULL for no value.
    name += Escape(
        value, value == kNullValue || arrow::internal::AsciiEqualsCaseInsensitive(value, "null"));
  }
  if (name.size() > NAME_MAX) {
    Fail("a value of \"{}\" makes a folder name of {} bytes, and the limit is {}: {}...",
         folder.key, name.size(), NAME_MAX, name.substr(0, 60));
  }
  return name;
}

std::optional<FolderValue> ParseFolderName(std::string_view name) {
  const size_t equals = name.find('=');
  if (equals == 0 || equals == std::string_view::npos) return std::nullopt;
  FolderValue folder{Unescape(name.substr(0, equals)), std::nullopt};
  if (name.substr(equals + 1) != kNullValue) folder.value = Unescape(name.substr(equals + 1));
  return folder;
}

TypedValues InferFolderValues(const FolderTexts& values) {
  if (std::ranges::any_of(values, [](const auto& value) { return value.has_value(); })) {
    for (const TypePtr& type : {arrow::int32(), arrow::int64(), arrow::float64(), arrow::date32(),
                                arrow::timestamp(arrow::TimeUnit::MICRO, "UTC")}) {
      if (const auto parsed = ParseExactly(values, type)) return {type, *parsed};
    }
  }
  return {arrow::utf8(), TextOf(values)};
}

TypedValues ParseFolderValues(const FolderTexts& values, const TypePtr& type) {
  return {type, Parse(values, type)};
}

}  // namespace riffle
