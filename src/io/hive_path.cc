#include "io/hive_path.h"

#include <climits>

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
        kSpecial.find(letter) != std::string_view::npos) {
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

std::optional<Column> ParseExactly(const Column& text, const TypePtr& type) {
  Column parsed;
  try {
    parsed = Cast(text, arrow::utf8(), type);
  } catch (const Error&) {
    return std::nullopt;
  }
  const Column spelt = ToText(parsed, type);
  for (int64_t row = 0; row < text.size; ++row) {
    if (!text.IsNull(row) && spelt.BytesAt(row) != text.BytesAt(row)) return std::nullopt;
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

TypedValues InferFolderValues(const std::vector<std::optional<std::string>>& values) {
  ByteWriter bytes;
  ByteWriter validity;
  std::vector<size_t> ends;
  for (const std::optional<std::string>& value : values) {
    bytes.Append(value.value_or(""));
    ends.push_back(bytes.size());
    validity.Put(value.has_value());
  }
  Column text = Column::TextFromEnds(bytes.Finish(), ends);
  const bool has_value = validity.view().find('\1') != std::string_view::npos;
  text.validity = validity.Finish();
  if (!has_value) return {arrow::utf8(), text};

  for (const TypePtr& type : {arrow::int32(), arrow::int64(), arrow::float64(), arrow::date32()}) {
    if (const auto parsed = ParseExactly(text, type)) return {type, *parsed};
  }
  if (const auto parsed = ParseExactly(text, arrow::timestamp(arrow::TimeUnit::MICRO))) {
    return {arrow::timestamp(arrow::TimeUnit::MICRO, "UTC"), *parsed};
  }
  return {arrow::utf8(), text};
}

}  // namespace riffle
