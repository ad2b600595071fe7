#pragma once

#include <cstddef>
#include <cstdint>

#include <arrow/type_fwd.h>

/// The process's one allocator for bulk data, riffle's and Arrow's. Touching fresh memory costs
/// many times more than reusing it, so freed blocks are kept for the next request of their size.
/// Thread-safe.
namespace riffle::pool {

/// Every block may be read and written this far past its size, which lets kernels move whole words.
constexpr size_t kPaddingBytes = 192;

void* Allocate(size_t bytes);
void Free(void* block, size_t bytes);

/// Freed blocks beyond this go back to the system, where the page cache can use them.
void SetMostIdleBytes(int64_t bytes);

/// Gives all freed blocks back to the system.
void ReleaseIdle();

/// The most bytes held at once since the previous call.
int64_t TakePeakBytes();

arrow::MemoryPool* ForArrow();

}  // namespace riffle::pool
