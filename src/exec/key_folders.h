#pragma once

#include <functional>
#include <vector>

#include "base/file.h"
#include "columns/batch.h"

namespace riffle {

/// Cuts a batch that is sorted by `keys` wherever they change, and passes on each run with its
/// folder, such as site=a/year=2020. Without keys, the batch is one run with an empty folder.
void ForEachKeyFolder(const Batch& batch, const arrow::Schema& schema, const std::vector<int>& keys,
                      const std::function<void(const fs::path& folder, const Batch& run)>& action);

}  // namespace riffle
