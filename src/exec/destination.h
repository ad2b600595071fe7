#pragma once

#include <memory>
#include <string>

#include "comm/rank_context.h"
#include "io/formats.h"
#include "plan/plan.h"
#include "riffle/options.h"

namespace riffle {

struct Codec;

/// Where a job's rows go and in what form: WriteOptions with their defaults settled.
struct Destination {
  enum Kind { kStandardOutput, kFile, kFolder };

  /// Collective. Refuses a name, format or codec that cannot be written.
  static Destination Resolve(RankContext& context, const WriteOptions& options, const Plan& plan);

  /// The plan to run for `plan`, which has the columns that this was resolved for. It may give some
  /// as text, for which the encoder is then made anew.
  PlanPtr Adapt(const PlanPtr& plan);

  /// Writes `schema` in the destination's format and codec.
  std::unique_ptr<OutputFormat> NewEncoder(const SchemaPtr& schema) const;

  /// Makes the parts' names unlike those of any other write, as Spark does.
  void TagParts();

  Kind kind;
  std::string path;
  const Format* format;
  const Codec* codec = nullptr;  ///< Of text that is compressed as a whole.
  std::string part_extension;    ///< Such as .csv.gz.
  std::string part_tag;          ///< Follows a part's number.
  FormatOptions format_options;  ///< Its schema has only the stored columns.
  std::vector<int> folder_columns;
  std::vector<int> stored_columns;
  bool has_fixed_parts;            ///< Each split is a part, even an empty one.
  bool has_buckets = false;        ///< The rows that are written then have theirs as a last column.
  bool keeps_empty_result = true;  ///< As a part without rows, which has the columns.
  bool keeps_spelling = false;     ///< Values from delimited text are written as they were read.
  std::unique_ptr<OutputFormat> encoder;
};

}  // namespace riffle
