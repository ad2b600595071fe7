#include <arrow/type.h>

#include "api/session_state.h"
#include "base/error.h"
#include "base/readable.h"
#include "io/dataset.h"
#include "io/formats.h"
#include "io/hdf5/hdf5_format.h"
#include "io/text/text_discovery.h"
#include "verb.h"

namespace riffle::cli {
namespace {

std::string DescribeColumns(const arrow::Schema& schema, std::string_view indent) {
  size_t width = 0;
  for (const auto& field : schema.fields()) {
    width = std::max(width, DisplayWidth(Printable(field->name())));
  }
  std::string lines;
  for (const auto& field : schema.fields()) {
    const std::string name = Printable(field->name());
    lines += fmt::format("{}{}{:{}}  {}\n", indent, name, "", width - DisplayWidth(name),
                         Printable(SqlName(*field->type())));
  }
  return lines;
}

/// The tables of one input of HDF5 files that names none, each with the rows of all the files and
/// the columns of the first. Nothing for any other input.
std::vector<Hdf5Table> UnnamedTables(const Listing& listing) {
  std::vector<Hdf5Table> all;
  for (const ListedFile& file : listing.files) {
    if (listing.inputs.size() > 1 || !file.table.empty() ||
        FormatOfFile(file.path, listing.options.format) != &FormatNamed("hdf5")) {
      return {};
    }
    ReadingFile(file.path, [&] {
      for (const Hdf5Table& table : ListHdf5Tables(file.path)) {
        const auto known = std::ranges::find(all, table.path, &Hdf5Table::path);
        if (known == all.end()) {
          all.push_back(table);
        } else if (table.schema) {
          known->rows += table.rows;
        } else if (known->schema) {
          *known = table;
        }
      }
    });
  }
  return all;
}

std::string Title(const std::string& input, const Hdf5Table& table) {
  const std::string size =
      table.schema ? fmt::format("{} rows", table.rows) : "cannot be read: " + table.problem;
  return Printable(fmt::format("{}:{}  {}", input, table.path, size)) + '\n';
}

std::string DescribeInputs(RankContext& context, const Arguments& arguments) {
  const auto listing = Listing::Of(context, arguments.inputs(), ReadOptionsOf(arguments));
  const std::string& input = listing->inputs[0];
  const auto tables = context.comm.is_root() ? UnnamedTables(*listing) : std::vector<Hdf5Table>();
  std::string lines;
  if (context.comm.Any(tables.size() > 1)) {
    for (const Hdf5Table& table : tables) {
      lines += Title(input, table);
      if (table.schema) lines += DescribeColumns(*table.schema, "  ");
    }
    return lines;
  }
  const auto dataset = Dataset::Open(context, listing, AllFiles(*listing), Dataset::kStrict);
  lines = DescribeColumns(*dataset->schema, "");
  if (!tables.empty() && tables[0].path != "/") lines += "# " + Title(input, tables[0]);
  if (!dataset->text) return lines;
  for (const std::string& layout : DescribeLayouts(*dataset->text)) {
    lines += "# " + Printable(layout) + '\n';
  }
  return lines;
}

std::string Describe(Session& session, const Arguments& arguments) {
  std::string lines;
  StateOf(session).Run([&](RankContext& context) { lines = DescribeInputs(context, arguments); });
  return lines;
}

}  // namespace

Verb SchemaVerb() {
  return {.name = "schema",
          .summary = "List the columns and their types, or the tables of an HDF5 file",
          .usage = "IN...",
          .examples = {"riffle schema survey.csv", "riffle schema 'days/*.parquet'",
                       "riffle schema snapshot.h5"},
          .describe = Describe};
}

}  // namespace riffle::cli
