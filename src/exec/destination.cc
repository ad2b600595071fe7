#include "exec/destination.h"

#include <random>

#include <arrow/type.h>
#include <arrow/util/string.h>
#include <unistd.h>

#include "base/error.h"
#include "comm/terminal.h"
#include "io/codecs/compressed_format.h"
#include "io/drafted_format.h"
#include "io/settings.h"
#include "plan/bucket_plans.h"
#include "plan/text_plans.h"
#include "plan/verb_plans.h"

namespace riffle {
namespace {

/// The codec that --compression or the writer's option names.
std::string CompressionOf(const WriteOptions& options, Settings& settings) {
  std::string compression = arrow::internal::AsciiToLower(
      settings.Text("compression", "codec").value_or(options.compression));
  if (!options.compression.empty() &&
      arrow::internal::AsciiToLower(options.compression) != compression) {
    Fail<UsageError>("--compression {} contradicts the option compression={}", options.compression,
                     compression);
  }
  return compression;
}

const Codec* CodecOfText(const Destination& destination, const std::string& compression) {
  const Codec* named = compression.empty() ? nullptr : CodecNamed(compression);
  if (destination.kind != Destination::kFile) return named;
  const Codec* by_extension = CodecByExtension(destination.path);
  const bool agree = named == by_extension ||
                     (named == &HadoopSnappyCodec() && by_extension == &FramedSnappyCodec());
  if (!compression.empty() && !agree) {
    Fail<UsageError>(
        "--compression {} contradicts the name {}{}", compression, destination.path,
        by_extension == nullptr ? ", which should end in " + named->extensions[0] : "");
  }
  return by_extension;
}

SchemaPtr StoredSchema(const Destination& destination, const arrow::Schema& schema) {
  arrow::FieldVector stored(destination.stored_columns.size());
  std::ranges::transform(destination.stored_columns, stored.begin(),
                         [&](int column) { return schema.field(column); });
  return arrow::schema(stored);
}

}  // namespace

PlanPtr Destination::Adapt(const PlanPtr& plan) {
  if (!keeps_spelling) return PlanEarlyStop(plan);
  const PlanPtr respelt = PlanAsWritten(plan, folder_columns);
  format_options.schema = StoredSchema(*this, *respelt->schema);
  encoder = NewEncoder(format_options.schema);
  return PlanEarlyStop(respelt);
}

std::unique_ptr<OutputFormat> Destination::NewEncoder(const SchemaPtr& schema) const {
  FormatOptions options = format_options;
  options.schema = schema;
  std::unique_ptr<OutputFormat> plain = format->writer(options);
  return codec != nullptr ? Compressed(std::move(plain), *codec) : std::move(plain);
}

void Destination::TagParts() {
  std::random_device random;
  part_tag = fmt::format("-{:08x}-{:04x}-4{:03x}-8{:03x}-{:04x}{:08x}", random(), random() >> 16,
                         random() >> 20, random() >> 20, random() >> 16, random());
}

Destination Destination::Resolve(RankContext& context, const WriteOptions& options,
                                 const Plan& plan) {
  Destination destination{.path = options.path};
  const Format* named = options.format.empty() ? nullptr : &FormatNamed(options.format);
  const Format* by_extension = FormatByExtension(options.path);
  Settings settings(options.options);
  const std::string compression = CompressionOf(options, settings);
  const bool may_keep_spelling = settings.Flag("keepSpelling").value_or(false);
  // These names say that a file is text, but not of what kind.
  const fs::path bare = WithoutCodec(options.path);
  if (by_extension == nullptr && named != nullptr && named->is_text() &&
      (bare.extension() == ".txt" || (bare != options.path && !HasForeignExtension(bare)))) {
    by_extension = named;
  }
  if (options.path.empty() || options.path == "-") {
    const bool is_seen =
        context.comm.Any(context.comm.is_root() && terminal::Columns(STDOUT_FILENO));
    destination.kind = kStandardOutput;
    destination.format = named != nullptr ? named : &FormatNamed(is_seen ? "table" : "csv");
    if (is_seen &&
        (!destination.format->magics.empty() || (!compression.empty() && compression != "none"))) {
      Fail<UsageError>("will not write {} to a terminal; pass -o or redirect the output",
                       destination.format->magics.empty() ? compression : options.format);
    }
  } else if (by_extension != nullptr) {
    if (named != nullptr && named->writer != by_extension->writer) {
      Fail<UsageError>("--format {} contradicts the name {}", options.format, options.path);
    }
    destination.kind = kFile;
    destination.format = by_extension;
  } else if (HasForeignExtension(options.path)) {
    Fail<UsageError>(
        "cannot write {}: riffle writes .parquet, .arrow, .orc, .h5, .csv, .tsv and .jsonl files "
        "(text also "
        "with .gz, .zst and the like), or a folder of them",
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
  destination.has_fixed_parts = PartsOf(plan) != nullptr && PartsOf(plan)->parts > 0;
  CheckBuckets(plan, destination.folder_columns, options.buckets);
  if (options.buckets.count > 0) {
    if (destination.kind != kFolder) Fail<UsageError>("buckets need a folder to go in");
    destination.has_buckets = true;
    destination.has_fixed_parts = false;
    destination.TagParts();
  }
  for (int column = 0; column < plan.schema->num_fields(); ++column) {
    if (std::ranges::contains(destination.folder_columns, column)) continue;
    destination.stored_columns.push_back(column);
  }
  const Format& format = *destination.format;
  if (format.is_text()) {
    destination.codec = CodecOfText(destination, compression);
  } else if (!format.magics.empty()) {
    settings.RefuseOthers(format.name + " writer");
  }
  if (!format.extensions.empty()) destination.part_extension = format.extensions[0];
  if (destination.codec != nullptr) destination.part_extension += destination.codec->extensions[0];
  destination.format_options = {StoredSchema(destination, *plan.schema), compression,
                                context.tuning, settings.left()};
  destination.keeps_spelling =
      may_keep_spelling && (format.name == "csv" || format.name == "tsv") &&
      !settings.Text("dateFormat") && !settings.Text("timestampFormat", "timestampNTZFormat");
  destination.encoder = destination.NewEncoder(destination.format_options.schema);
  if (destination.kind == kStandardOutput && AsDrafted(*destination.encoder) != nullptr) {
    Fail<UsageError>("--format {} cannot go to standard output; pass -o", options.format);
  }
  return destination;
}

}  // namespace riffle
