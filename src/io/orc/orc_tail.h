#pragma once

#include <span>
#include <string>
#include <string_view>

#include <orc/OrcFile.hh>

#include "io/output_format.h"

// The end of an ORC file: the statistics of its stripes, its footer and its postscript. liborc
// keeps these Protocol Buffers to itself, so the few fields that riffle needs are handled here.

namespace riffle {

constexpr std::string_view kOrcMagic = "ORC";

/// Whether the file counts days before October 1582 in the Julian calendar.
bool HasJulianDates(const orc::Reader& reader);

/// What a writer gave when it was closed.
struct ClosingBytes {
  explicit ClosingBytes(std::string_view bytes);

  std::string_view last_stripe;
  std::string summary;  ///< Of all its stripes, as a segment that lacks the magic.
};

/// One tail for the stripes of all segments, which are at least one.
std::string JoinTails(std::span<const Segment> segments);

}  // namespace riffle
