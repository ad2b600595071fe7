#pragma once

#include "io/codecs/codec.h"
#include "io/output_format.h"

namespace riffle {

/// Writes `text`, a format whose footer holds no offsets, as frames that decode on their own. So
/// every thread compresses, and the file can be split when it is read.
std::unique_ptr<OutputFormat> Compressed(std::unique_ptr<OutputFormat> text, const Codec& codec);

}  // namespace riffle
