#include <arrow/type.h>

#include "api/session_state.h"
#include "base/error.h"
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
    width = std::max(width, Printable(field->name()).size());
  }
  std::string lines;
  for (const auto& field : dataset->schema->fields()) {
    lines += fmt::format("{:<{}}  {}\n", Printable(field->name()), width,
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
