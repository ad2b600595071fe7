// Detection, inference and parsing of delimited text and JSON. A type that was inferred from all
// of the text must fit all of it.

#include "base/error.h"
#include "fuzz_input.h"
#include "io/text/text_sample.h"

namespace riffle::fuzz {
namespace {

void Parse(const Input& input) {
  static const std::vector<FormatSettings> kSettings = {
      {},
      {{"header", "false"}, {"nullValue", "NA"}},
      {{"escape", "\\"}, {"comment", "#"}},
      {{"sep", "||"}, {"ignoreLeadingWhiteSpace", "true"}, {"ignoreTrailingWhiteSpace", "true"}},
      {{"sep", "whitespace"}, {"skipRows", "1"}},
      {{"quote", ""}, {"decimal", ","}},
      {{"schema", "a DECIMAL(9,2), b TIMESTAMP, c ARRAY<STRUCT<a: DATE, b: MAP<INT, FLOAT>>>"}}};
  static const std::array<std::string, 3> kFormats = {"", "csv", "jsonl"};
  TextTable table(kSettings[input.choices / 3 % kSettings.size()]);
  const TextSample sample = SampleText(input.AsFile(), kFormats[input.choices % 3], table, 1 << 20);
  table.files[0] = sample.file;
  *table.shape = sample.shape;
  table.Settle();
  if (sample.file.codec != nullptr || sample.file.facts.rows == 0) return;

  const char newline = sample.file.layout->dialect.newline;
  std::string lines(input.data.view().substr(sample.file.facts.data_offset));
  if (!lines.ends_with(newline)) lines += newline;
  std::vector<TextColumn> columns;
  for (const int place : table.ColumnsOf(sample.file)) columns.push_back(table.columns[place]);
  const auto reader = table.NewReader(*sample.file.layout, columns);
  for (Buffer block = Buffer::CopyOf(lines); block.size() > 0;) {
    const ParsedRecords parsed = reader->Read(block, true);
    Require(parsed.length > 0);
    for (const BadRecord& bad : parsed.bad) {
      const bool is_malformed = std::ranges::any_of(parsed.bad, [&](const BadRecord& other) {
        return other.row == bad.row && other.kind != BadRecord::kUnforeseen;
      });
      Require(is_malformed);
    }
    block = block.Slice(parsed.length, block.size() - parsed.length);
  }
}

}  // namespace
}  // namespace riffle::fuzz

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* bytes, size_t size) {
  return riffle::fuzz::Try(riffle::fuzz::Parse, bytes, size);
}
