#include "io/text/text_options.h"

#include <cmath>

#include <arrow/util/string.h>

#include "base/byte_size.h"
#include "base/error.h"
#include "columns/type_parser.h"
#include "io/codecs/encoding.h"
#include "io/settings.h"
#include "io/text/shape.h"

namespace riffle {
namespace {

std::optional<DatetimePattern> PatternOf(const std::optional<std::string>& text) {
  if (!text) return std::nullopt;
  DatetimePattern pattern(*text);
  pattern.CheckParsable();
  return pattern;
}

ValueOptions ValueOptionsOf(Settings& settings) {
  ValueOptions values;
  if (const auto text = settings.Text("nullValue")) values.null_values.push_back(*text);
  if (const auto list = settings.Text("nullValues")) {
    for (const std::string_view text : arrow::internal::SplitString(*list, ',')) {
      values.null_values.emplace_back(text);
    }
  }
  for (const auto& [name, number] : {std::pair("nanValue", NAN), std::pair("positiveInf", INFINITY),
                                     std::pair("negativeInf", -INFINITY)}) {
    if (const auto text = settings.Text(name)) values.named_numbers.emplace_back(*text, number);
  }
  values.date_format = PatternOf(settings.Text("dateFormat"));
  values.timestamp_format = PatternOf(settings.Text("timestampFormat", "timestampNTZFormat"));
  return values;
}

std::string EncodingOf(Settings& settings) {
  std::string name = settings.Text("encoding", "charset").value_or("UTF-8");
  std::string lower = arrow::internal::AsciiToLower(name);
  if (lower == "utf-8" || lower == "utf8" || lower == "utf-8-sig") return "";
  if (lower == "latin-1") return "latin1";  // As Python spells it.
  IsSingleByteEncoding(name);               // Refuses an unknown name now.
  return name;
}

void ReadInferenceOptions(Settings& settings, TextOptions& options) {
  options.delimited_readings =
      kBoolean | kInt | kBigInt | kDouble | kCommaDouble | kGroupedDigits | kDate | kTimestamp;
  options.json_readings = kBoolean | kBigInt | kWholeDecimal | kDouble | kList | kStruct;
  const std::optional<bool> prefers_date = settings.Flag("preferDate");
  if (prefers_date == false) options.delimited_readings &= ~kDate;
  if (prefers_date.value_or(options.values.date_format.has_value())) options.json_readings |= kDate;
  if (settings.Flag("inferTimestamp") != false) options.json_readings |= kTimestamp;
  if (settings.Flag("primitivesAsString") == true) options.json_readings &= kList | kStruct;
  if (settings.Flag("inferSchema") == false) options.delimited_readings = 0;
  options.reads_all = settings.Number("samplingRatio") >= 1;
}

void ReadOptionsInto(Settings& settings, TextOptions& options) {
  options.dialect = Dialect::From(settings);
  options.dialect.comment = settings.Letters("comment").value_or("");
  options.dialect.trims_start = settings.Flag("ignoreLeadingWhiteSpace").value_or(false);
  options.dialect.trims_end = settings.Flag("ignoreTrailingWhiteSpace").value_or(false);
  if (const auto text = settings.Letters("lineSep")) {
    if (text->size() != 1 && text != "\r\n") Fail("lineSep takes one ASCII character, or \\r\\n");
    options.newline = text->back();
  }
  options.header = settings.Flag("header");
  options.skip_rows = settings.Number("skipRows");
  if (const auto choice = settings.Choice("decimal", {".", ","})) options.decimal = ".,"[*choice];
  options.values = ValueOptionsOf(settings);
  options.encoding = EncodingOf(settings);
  options.is_multi_line = settings.Flag("multiLine").value_or(false);
  options.most_record_bytes = ParseByteSize(settings.Text("maxRecordSize").value_or("64MB"));
  if (options.most_record_bytes > kGiB) Fail("maxRecordSize is at most 1GB");
  if (const auto text = settings.Text("schema")) options.schema = ParseSchema(*text);
  ReadInferenceOptions(settings, options);

  options.bad_records_path = settings.Text("badRecordsPath").value_or("");
  const auto mode = settings.Choice("mode", {"FAILFAST", "PERMISSIVE", "DROPMALFORMED"});
  const bool saves = !options.bad_records_path.empty();
  if (saves && mode == TextOptions::kFail) Fail("badRecordsPath contradicts mode=FAILFAST");
  options.mode = static_cast<TextOptions::Mode>(
      mode.value_or(saves ? TextOptions::kDrop : TextOptions::kFail));
  options.corrupt_column = settings.Text("columnNameOfCorruptRecord").value_or("_corrupt_record");
  options.reads_all |= options.mode != TextOptions::kFail;
}

}  // namespace

Dialect Dialect::From(Settings& settings) {
  Dialect dialect;
  const std::optional<std::string> separator = settings.Letters("sep", "delimiter");
  dialect.separator = separator == "tab" ? "\t" : separator.value_or("");
  dialect.quote = settings.Letter("quote").value_or('"');
  dialect.escape = settings.Letter("escape").value_or(0);
  if (dialect.escape == 0) dialect.escape = dialect.quote;
  const std::string reserved = {'\n', '\r', dialect.quote};
  if (separator == "" || dialect.separator.find_first_of(reserved) != std::string::npos) {
    Fail<UsageError>("sep cannot be empty, or hold a line break or the quote");
  }
  return dialect;
}

TextOptions::TextOptions(const FormatSettings& options) {
  Settings settings(options);
  try {
    ReadOptionsInto(settings, *this);
  } catch (const Error& error) {
    throw UsageError(error.what());
  }
  // Spark's scripts pass these. They ask for what riffle always does, or lift limits that it lacks.
  for (const char* name : {"mergeSchema", "recursiveFileLookup"}) settings.Choice(name, {"true"});
  settings.Choice("timeZone", {"UTC"});
  for (const char* name : {"compression", "maxColumns", "maxCharsPerColumn"}) settings.Text(name);
  settings.RefuseOthers("reader");
}

}  // namespace riffle
