// The vectorised search for delimiters must cut records where the plain scan does.

#include "fuzz_input.h"
#include "io/text/field_splitter.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* bytes, size_t size) {
  using namespace riffle;
  const fuzz::Input input(bytes, size);
  const Buffer padded = Buffer::CopyOf(std::string(input.data.view()) + '\n');
  const std::string_view lines = padded.view();
  const Dialect dialect{.separator = ","};
  const size_t columns = 1 + input.choices % 3;

  std::vector<std::string_view> fields;
  for (const bool in_quotes : {false, true}) {
    size_t at = ScanRecord(lines, 0, in_quotes, dialect, fields).end;
    while (at < lines.size()) at = ScanRecord(lines, at, false, dialect, fields).end;
    fuzz::Require(EndsInQuotes(lines, in_quotes, dialect) == (at == std::string_view::npos));
  }

  FieldSplitter splitter(dialect, columns);
  splitter.Split(lines, false);
  if (!splitter.flaws().empty()) return 0;
  std::vector<std::string_view> extracted(splitter.rows());
  for (size_t column = 0; column < columns; ++column) {
    splitter.Extract(column, extracted.data());
    for (size_t row = 0; row < splitter.rows(); ++row) {
      fields.clear();
      ScanRecord(lines, splitter.Record(row).data() - lines.data(), false, dialect, fields);
      fuzz::Require(fields.size() == columns && fields[column] == extracted[row]);
    }
  }
  return 0;
}
