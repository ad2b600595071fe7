#include "base/error.h"
#include "verb.h"

namespace riffle::cli {
namespace {

std::string ListColumns(const DataFrame& table) {
  size_t width = 0;
  for (const ColumnDescription& column : table.columns()) {
    width = std::max(width, Printable(column.name).size());
  }
  std::string lines;
  for (const ColumnDescription& column : table.columns()) {
    lines += fmt::format("{:<{}}  {}\n", Printable(column.name), width, Printable(column.type));
  }
  return lines;
}

}  // namespace

Verb SchemaVerb() {
  return {"schema",   "List the columns and their types",
          "IN...",    {"riffle schema events.parquet", "riffle schema 'days/*.parquet'"},
          {},         ReadInputs,
          ListColumns};
}

}  // namespace riffle::cli
