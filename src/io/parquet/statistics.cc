#include "io/parquet/statistics.h"

#include <cmath>

#include <parquet/metadata.h>
#include <parquet/schema.h>
#include <parquet/statistics.h>

namespace riffle {
namespace {

/// Before files stated their columns' order, writers compared everything as signed numbers or
/// signed bytes. parquet-cpp went on comparing decimals wrongly until it was renamed.
bool IsInTypesOrder(const parquet::FileMetaData& file, const parquet::ColumnDescriptor& column,
                    ColumnType stored) {
  if (stored.kind == ColumnType::kSigned || stored.kind == ColumnType::kFloat) return true;
  return column.column_order().get_order() == parquet::ColumnOrder::TYPE_DEFINED_ORDER &&
         (stored.kind != ColumnType::kFixedBytes ||
          file.writer_version().application_ != "parquet-cpp");
}

bool HoldsNan(const Column& range) {
  return range.width == sizeof(float)
             ? std::isunordered(range.as<float>()[0], range.as<float>()[1])
             : std::isunordered(range.as<double>()[0], range.as<double>()[1]);
}

}  // namespace

ColumnBounds BoundsOfChunk(const parquet::FileMetaData& file, int row_group, int leaf,
                           const std::optional<StoredForm>& form) {
  const parquet::ColumnDescriptor& column = *file.schema()->Column(leaf);
  const auto chunk = file.RowGroup(row_group)->ColumnChunk(leaf);
  const auto statistics = chunk->is_stats_set() ? chunk->encoded_statistics() : nullptr;
  if (!statistics) return {};
  ColumnBounds bounds;
  if (statistics->has_null_count) bounds.nulls = statistics->null_count;
  if (!form || !statistics->has_min || !statistics->has_max) return bounds;
  const ColumnType stored = form->type();
  if (!IsInTypesOrder(file, column, stored)) return bounds;

  const size_t least_bytes = statistics->min().size();
  const Buffer bytes = Buffer::CopyOf(statistics->min() + statistics->max());
  if (stored.is_variable()) {
    bounds.range = Column::TextFromEnds(bytes, std::array{least_bytes, bytes.size()});
  } else if (least_bytes == stored.width && bytes.size() == 2 * least_bytes) {
    const Column range{.width = stored.width, .size = 2, .values = bytes};
    if (stored.kind != ColumnType::kFloat || !HoldsNan(range)) bounds.range = form->ToHeld(range);
  }
  return bounds;
}

}  // namespace riffle
