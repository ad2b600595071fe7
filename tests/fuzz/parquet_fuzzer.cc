// A Parquet file is refused, or gives as many values in each column as it has rows.

#include <arrow/type.h>

#include "base/tuning.h"
#include "columns/batch_hash.h"
#include "fuzz_input.h"
#include "io/parquet/parquet_format.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* bytes, size_t size) {
  using namespace riffle;
  constexpr int64_t kMostRows = 2000;
  const fuzz::Input input(bytes, size);
  try {
    const auto file = OpenParquet(input.AsFile());
    if (file->sections().empty()) return 0;
    const int64_t end = std::min(file->sections()[0].rows, kMostRows);
    const RowRange rows{std::min<int64_t>(input.choices, end), end};
    file->Read(0, rows, FirstIndices(file->schema()->num_fields()), Tuning::For(kGiB, 1),
               [](const Batch& batch) {
                 for (const Column& column : batch.columns) {
                   fuzz::Require(column.size == batch.rows);
                 }
                 Hash(batch, 0);
               });
  } catch (const std::exception&) {
    return 0;
  }
  return 0;
}
