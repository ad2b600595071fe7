#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "io/output_format.h"

namespace riffle {

/// RFC 4180 with a header. NULL is an empty field, and the empty string is "".
std::unique_ptr<OutputFormat> CsvWriter(const FormatOptions& options);
std::unique_ptr<OutputFormat> TsvWriter(const FormatOptions& options);

/// JSON Lines, with every key in every object.
std::unique_ptr<OutputFormat> JsonWriter(const FormatOptions& options);

/// Lines of tab-separated cells that are safe for a terminal, for TableLayout to align.
std::unique_ptr<OutputFormat> TableWriter(const FormatOptions& options);

/// Aligns TableWriter's lines in columns as wide as the first lines need.
class TableLayout {
 public:
  TableLayout(const arrow::Schema& schema, OutputStream& out);

  /// Takes the lines in pieces of any size.
  void Write(std::string_view bytes);
  void Finish();

 private:
  using Line = std::vector<std::string>;

  void PrintHeld();
  void Print(const Line& cells);

  OutputStream& out_;
  std::vector<bool> aligns_right_;
  std::vector<size_t> widths_;  // Empty until the header has been printed.
  std::vector<Line> held_;
  Line line_{""};
};

}  // namespace riffle
