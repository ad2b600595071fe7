#pragma once

#include <functional>

#include "base/buffer.h"
#include "comm/rank_context.h"

namespace riffle {

/// Hands a block to a rank, perhaps this one. The block must not change afterwards.
using BlockSender = std::function<void(int rank, const Buffer& block)>;

/// A streaming all-to-all exchange of opaque blocks.
///   produce(0..tasks) on all threads -> send window ==> inbox -> consume, on any thread
/// Collective: every rank calls it, also with no tasks. Blocks arrive in no particular order.
/// Memory: the window and the inbox each hold about two batches per thread. While a thread waits
/// to send, it keeps consuming.
/// Failure: a failed rank keeps draining, so the exchange ends on all ranks.
void ExchangeBlocks(RankContext& context, int64_t tasks,
                    const std::function<void(int64_t task, const BlockSender&)>& produce,
                    const std::function<void(const Buffer&)>& consume);

}  // namespace riffle
