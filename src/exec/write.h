#pragma once

#include "columns/source.h"
#include "exec/destination.h"
#include "exec/write_progress.h"
#include "io/staged_output.h"

// The sinks of a job. All are collective, keep the table's order and release its splits.
// `progress` is null without a checkpoint. With one, they sync what they write.

namespace riffle {

/// A part file for each lane; with folder columns, by which the rows must be sorted, one for each
/// key that the lane has. A thread has one file open at a time.
void WriteFolder(RankContext& context, Source& source, const Destination& destination,
                 const StagedOutput& staged, WriteProgress* progress);

/// The first lane writes the file itself. The others write beside it, and are copied to their
/// places in parallel once a prefix sum has found those. Of a DraftedFormat, all lanes write
/// drafts.
void WriteOneFile(RankContext& context, Source& source, const Destination& destination,
                  const StagedOutput& staged, WriteProgress* progress);

/// The first lane streams. The others wait in scratch files, and pass through the root in order.
/// With a checkpoint all wait, since a job that has begun to print cannot be restarted.
void WriteStandardOutput(RankContext& context, Source& source, const Destination& destination);

}  // namespace riffle
