#pragma once

#include <optional>
#include <string>
#include <vector>

#include "columns/column_type.h"
#include "columns/datetime_pattern.h"
#include "riffle/options.h"

namespace riffle {

class Settings;

/// How values are spelt, beyond what needs no option.
struct ValueOptions {
  std::vector<std::string> null_values;
  std::vector<std::pair<std::string, double>> named_numbers;
  std::optional<DatetimePattern> date_format;
  std::optional<DatetimePattern> timestamp_format;
};

/// How records are cut into fields.
struct Dialect {
  /// A separator that stands for any run of spaces and tabs.
  static constexpr std::string_view kBlanks = "whitespace";

  /// Reads sep, quote and escape, and refuses a clash among them.
  static Dialect From(Settings& settings);

  std::string separator;  ///< Empty until it has been detected.
  char newline = '\n';
  char quote = '"';  ///< 0 for none.
  char escape = '"';
  std::string comment;
  bool trims_start = false;
  bool trims_end = false;
};

/// The options of the text readers. What is absent is detected.
struct TextOptions {
  enum Mode { kFail, kPermissive, kDrop };

  /// Refuses options that no reader has.
  explicit TextOptions(const FormatSettings& options);

  Dialect dialect;
  std::optional<char> newline;
  std::optional<bool> header;
  std::optional<int64_t> skip_rows;
  std::optional<char> decimal;
  ValueOptions values;
  std::string encoding;  ///< Empty for UTF-8.
  bool is_multi_line = false;
  int64_t most_record_bytes;

  SchemaPtr schema;             ///< May be null.
  uint32_t delimited_readings;  ///< Those that inference may choose from (shape.h).
  uint32_t json_readings;
  bool reads_all = false;  ///< Whether inference and splitting go by all of the text.

  Mode mode = kFail;
  std::string bad_records_path;
  std::string corrupt_column;
};

}  // namespace riffle
