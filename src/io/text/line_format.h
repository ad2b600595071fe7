#pragma once

#include <functional>
#include <string>
#include <vector>

#include "columns/value_text.h"
#include "io/output_format.h"

namespace riffle {

class Settings;

/// A format that writes a line for each row: each cell after a prefix, then an ending.
struct LineStyle {
  std::string header;
  std::vector<std::string> prefixes;  ///< For each column.
  std::string ending;
  std::string null_text;
  bool is_one_struct = false;  ///< A row's one cell is then the struct of its values.

  /// The cells of a column, as text; NULLs stay NULL.
  std::function<Column(const Column& values, const TypePtr& type)> spell;
};

std::unique_ptr<OutputFormat> LineFormat(const SchemaPtr& schema, LineStyle style);

/// Reads the options that all text writers have.
Spelling SpellingOf(Settings& settings);
std::string LineEndOf(Settings& settings);

}  // namespace riffle
