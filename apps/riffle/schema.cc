#include <arrow/type.h>

#include "api/session_state.h"
#include "base/error.h"
#include "base/readable.h"
#include "io/dataset.h"
#include "io/text/text_discovery.h"
#include "verb.h"

namespace riffle::cli {
namespace {

std::string Describe(Session& session, const Arguments& arguments) {
  std::shared_ptr<const Dataset> dataset;
  StateOf(session).Run([&](RankContext& context) {
    dataset = Dataset::Discover(context, arguments.inputs(), ReadOptionsOf(arguments));
  });
  size_t width = 0;
  for (const auto& field : dataset->schema->fields()) {
    width = std::max(width, DisplayWidth(Printable(field->name())));
  }
  std::string lines;
  for (const auto& field : dataset->schema->fields()) {
    const std::string name = Printable(field->name());
    lines += fmt::format("{}{:{}}  {}\n", name, "", width - DisplayWidth(name),
                         Printable(SqlName(*field->type())));
  }
  if (!dataset->text) return lines;
  for (const std::string& layout : DescribeLayouts(*dataset->text)) {
    lines += "# " + Printable(layout) + '\n';
  }
  return lines;
}

}  // namespace

Verb SchemaVerb() {
  return {.name = "schema",
          .summary = "List the columns and their types, and how text is written",
          .usage = "IN...",
          .examples = {"riffle schema survey.csv", "riffle schema 'days/*.parquet'"},
          .describe = Describe};
}

}  // namespace riffle::cli
