#pragma once

#include <memory>
#include <string>

#include "comm/rank_context.h"
#include "io/formats.h"
#include "riffle/options.h"

namespace riffle {

/// Where a job's rows go and in what form: WriteOptions with their defaults settled.
struct Destination {
  enum Kind { kStandardOutput, kFile, kFolder };

  /// Collective. Refuses a name, format or codec that cannot be written.
  static Destination Resolve(RankContext& context, const WriteOptions& options,
                             const SchemaPtr& schema);

  Kind kind;
  std::string path;
  const Format* format;
  FormatOptions format_options;
  std::unique_ptr<OutputFormat> encoder;
};

}  // namespace riffle
