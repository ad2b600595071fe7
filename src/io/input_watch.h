#pragma once

#include <string>
#include <vector>

#include "base/buffer.h"

namespace riffle {

struct RankContext;

/// Makes each stage fail at its end if one of these files has been written to since now, for its
/// rows might be a mixture of old and new. The watch lasts while the result does. A file that is
/// merely gone has not changed: those that were open stay readable.
Owner WatchInputs(RankContext& context, const std::vector<std::string>& paths);

}  // namespace riffle
