#include "exec/destination.h"

#include <arrow/util/string.h>

#include "base/error.h"
#include "comm/launcher.h"

namespace riffle {

Destination Destination::Resolve(RankContext& context, const WriteOptions& options,
                                 const SchemaPtr& schema) {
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
    if (destination.format->extensions.empty())
      Fail<UsageError>("--format {} is for standard output only", options.format);
  }
  destination.format_options = {schema, arrow::internal::AsciiToLower(options.compression),
                                context.tuning};
  destination.encoder = destination.format->writer(destination.format_options);
  return destination;
}

}  // namespace riffle
