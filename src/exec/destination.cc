#include "exec/destination.h"

#include <arrow/type.h>
#include <arrow/util/string.h>

#include "base/error.h"
#include "comm/launcher.h"
#include "plan/verb_plans.h"

namespace riffle {

Destination Destination::Resolve(RankContext& context, const WriteOptions& options,
                                 const Plan& plan) {
  Destination destination{.path = options.path};
  const Format* named = options.format.empty() ? nullptr : &FormatNamed(options.format);
  const Format* by_extension = FormatByExtension(options.path);
  if (options.path.empty() || options.path == "-") {
    const bool is_seen = context.comm.Any(context.comm.is_root() && launcher::OutputIsTerminal());
    destination.kind = kStandardOutput;
    destination.format = named != nullptr ? named : &FormatNamed(is_seen ? "table" : "csv");
    if (is_seen && !destination.format->magics.empty()) {
      Fail<UsageError>("will not write {} to a terminal; pass -o or redirect the output",
                       options.format);
    }
  } else if (by_extension != nullptr) {
    if (named != nullptr && named != by_extension) {
      Fail<UsageError>("--format {} contradicts the name {}", options.format, options.path);
    }
    destination.kind = kFile;
    destination.format = by_extension;
  } else if (HasForeignExtension(options.path)) {
    Fail<UsageError>(
        "cannot write {}: riffle writes .parquet, .arrow, .csv and .tsv files, or a folder of them",
        options.path);
  } else {
    destination.kind = kFolder;
    destination.format = named != nullptr ? named : &FormatNamed("parquet");
    if (destination.format->extensions.empty()) {
      Fail<UsageError>("--format {} is for standard output only", options.format);
    }
  }
  if (!options.partition_by.empty() && destination.kind != kFolder) {
    Fail<UsageError>(
        "key=value folders need a folder to go in: pass -o with a name that has no format's "
        "extension");
  }
  destination.folder_columns = FindFolderColumns(plan, options.partition_by);
  destination.has_fixed_parts = std::holds_alternative<RepartitionNode>(plan.node);
  arrow::FieldVector stored;
  for (int column = 0; column < plan.schema->num_fields(); ++column) {
    if (std::ranges::count(destination.folder_columns, column) > 0) continue;
    destination.stored_columns.push_back(column);
    stored.push_back(plan.schema->field(column));
  }
  destination.format_options = {arrow::schema(stored),
                                arrow::internal::AsciiToLower(options.compression), context.tuning};
  destination.encoder = destination.format->writer(destination.format_options);
  return destination;
}

}  // namespace riffle
