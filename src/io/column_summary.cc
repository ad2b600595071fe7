#include "io/column_summary.h"

#include <cmath>

#include <arrow/type.h>

#include "columns/ordered_bits.h"
#include "columns/text_dictionary.h"
#include "io/dataset_reader.h"

namespace riffle {
namespace {

constexpr int64_t kMostFiles = 16;
constexpr int64_t kSampledRows = 4096;

std::optional<double> NumberAt(const Column& column, int row, ColumnType type) {
  if (type.kind == ColumnType::kFloat && type.width == 8) return column.as<double>()[row];
  if (type.kind == ColumnType::kFloat && type.width == 4) return column.as<float>()[row];
  if (type.kind == ColumnType::kSigned && type.width == 16) return column.as<__int128>()[row];
  if (type.kind > ColumnType::kUnsigned || type.width > 8) return std::nullopt;
  return WithUnsigned(type.width, [&]<class Bits>(Bits) -> double {
    if (type.kind == ColumnType::kUnsigned) return column.as<Bits>()[row];
    return column.as<std::make_signed_t<Bits>>()[row];
  });
}

/// Takes each run of equal values in the sample for one random draw, and finds the number of values
/// that would make as many draws repeat.
double EstimateDistinct(const Column& sample, double values) {
  TextDictionary seen;
  double present = 0;
  double runs = 0;
  for (int64_t row = 0, last = -1; row < sample.size; ++row) {
    if (sample.IsNull(row)) continue;
    const int64_t code = seen.Add(sample.BytesAt(row));
    runs += code != std::exchange(last, code) ? 1 : 0;
    ++present;
  }
  if (present == 0) return 0;
  double low = seen.size();
  double high = std::max(low, values * runs / present);
  if (seen.size() == runs) return high;
  for (int round = 0; round < 40; ++round) {
    const double middle = std::sqrt(low * high);
    (-middle * std::expm1(-runs / middle) < seen.size() ? low : high) = middle;
  }
  return low;
}

ColumnSummary Summarize(const Dataset& dataset, int column, const Tuning& tuning) {
  ColumnSummary summary;
  std::vector<int> files;
  for (int file = 0; file < dataset.extents.size(); ++file) {
    summary.rows += dataset.extents[file].rows;
    if (dataset.extents[file].rows > 0) files.push_back(file);
  }
  if (files.empty()) return summary;
  if (dataset.text) {  // It has no footers, and a look at its rows may be costly.
    for (const Extent& file : dataset.extents) summary.bytes += file.bytes;
    summary.bytes /= dataset.schema->num_fields();
    return summary;
  }

  const DatasetReader reader(dataset, 1);
  const ColumnType type = TypeOf(*reader.TypeOfColumn(column));
  const int64_t count = std::min(std::ssize(files), kMostFiles);
  double rows = 0;
  double bytes = 0;
  double nulls = 0;
  for (int64_t i = 0; i < count; ++i) {
    const auto open = reader.Open(files[i * (files.size() - 1) / std::max<int64_t>(1, count - 1)]);
    for (int section = 0; section < open->section_ends.size(); ++section) {
      const ColumnBounds bounds = reader.BoundsOf(*open, section, column);
      rows += open->file->sections()[section].rows;
      bytes += reader.BytesOf(*open, section, column);
      nulls += bounds.nulls.value_or(0);
      if (bounds.range.size == 0) continue;
      const auto least = NumberAt(bounds.range, 0, type);
      const auto greatest = NumberAt(bounds.range, 1, type);
      if (!least || !greatest) continue;
      const Range<double> before = summary.range.value_or(Range<double>{*least, *greatest});
      summary.range = {std::min(before.min, *least), std::max(before.max, *greatest)};
    }
  }
  summary.bytes = std::llround(bytes * summary.rows / rows);
  summary.nulls = std::llround(nulls * summary.rows / rows);

  const int middle = files[files.size() / 2];
  double distinct = 0;
  if (dataset.IsInNoFile(column)) {
    distinct = EstimateDistinct(dataset.folder_values.at(column).column, 0);
  } else {
    const Batch sample = reader.Peek({middle, {0, dataset.extents[middle].rows}},
                                     std::array{column}, kSampledRows, tuning);
    distinct = EstimateDistinct(sample.columns[0], summary.rows - summary.nulls);
  }
  if (summary.range && type.kind != ColumnType::kFloat) {
    distinct = std::min(distinct, summary.range->max - summary.range->min + 1);
  }
  summary.distinct = std::llround(distinct);
  return summary;
}

}  // namespace

ColumnSummary SummarizeColumn(RankContext& context, const Dataset& dataset, int column) {
  std::map<int, ColumnSummary>& known = DatasetCache::Of(dataset).summaries;
  if (!known.contains(column)) {
    const ColumnSummary own =
        context.comm.is_root() ? Summarize(dataset, column, context.tuning) : ColumnSummary();
    known[column] = context.comm.AllGatherValues(own)[0];
  }
  return known[column];
}

std::optional<ColumnSummary> KnownSummary(const Dataset& dataset, int column) {
  const std::map<int, ColumnSummary>& known = DatasetCache::Of(dataset).summaries;
  return known.contains(column) ? std::optional(known.at(column)) : std::nullopt;
}

}  // namespace riffle
