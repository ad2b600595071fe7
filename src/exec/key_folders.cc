#include "exec/key_folders.h"

#include <algorithm>
#include <ranges>

#include <arrow/type.h>

#include "columns/ordered_bits.h"
#include "columns/value_text.h"
#include "io/hive_path.h"

namespace riffle {
namespace {

/// The sort leaves -0.0 among 0.0 and one NaN among others, so each pair must be one folder.
Column WithOneZeroAndNan(const Column& floats) {
  Column canonical = floats;
  canonical.values = Buffer::Allocate(floats.values.size());
  WithUnsigned(floats.width, [&]<class Bits>(Bits) {
    std::ranges::transform(std::span(floats.as<Bits>(), floats.size), canonical.as<Bits>(),
                           CanonicalFloat<Bits>);
  });
  return canonical;
}

bool HaveSameKeys(const Batch& keys, int64_t a, int64_t b) {
  return std::ranges::all_of(keys.columns, [&](const Column& key) {
    return key.IsNull(a) || key.IsNull(b) ? key.IsNull(a) == key.IsNull(b)
                                          : key.BytesAt(a) == key.BytesAt(b);
  });
}

}  // namespace

void ForEachKeyFolder(const Batch& batch, const arrow::Schema& schema, const std::vector<int>& keys,
                      const std::function<void(const fs::path& folder, const Batch& run)>& action) {
  Batch values = batch.Select(keys);
  for (size_t i = 0; i < keys.size(); ++i) {
    if (HoldsFloats(*schema.field(keys[i])->type())) {
      values.columns[i] = WithOneZeroAndNan(values.columns[i]);
    }
  }
  for (int64_t begin = 0, count = 0; begin < batch.rows; begin += count) {
    const auto rest = std::views::iota(begin, batch.rows);
    count = std::ranges::partition_point(
                rest, [&](int64_t row) { return HaveSameKeys(values, begin, row); }) -
            rest.begin();
    fs::path folder;
    for (size_t i = 0; i < keys.size(); ++i) {
      const arrow::Field& field = *schema.field(keys[i]);
      const Column text = ToText(values.columns[i].Slice(begin, 1), field.type());
      folder /=
          FolderName({field.name(),
                      text.IsNull(0) ? std::nullopt : std::optional<std::string>(text.BytesAt(0))});
    }
    action(folder, batch.Slice(begin, count));
  }
}

}  // namespace riffle
