#pragma once

#include <cstddef>
#include <functional>

namespace riffle {

using ShareTask = std::function<void(size_t begin, size_t end)>;

/// Runs a task for each of some ranges that tile 0 to `size`, perhaps on several threads at once.
using Shares = std::function<void(size_t size, const ShareTask& task)>;

inline void OneShare(size_t size, const ShareTask& task) { task(0, size); }

}  // namespace riffle
