#pragma once

#include <span>
#include <string>

#include "io/output_format.h"

namespace riffle {

struct RankContext;

/// A segment in a file of its own, which all ranks can read.
struct Draft {
  std::string path;
  std::string summary;
};

/// A format that cannot place a byte before it has seen all rows. Its segments are drafts, from
/// which a second pass makes the file.
class DraftedFormat : public OutputFormat {
 public:
  std::string Header() const final { return ""; }
  std::string Footer(std::span<const Segment> /*segments*/) const final { return ""; }

  /// Writes `path`, which messages call `name`. With `ranks` it is collective and uses their
  /// threads, and each rank passes its own drafts; without, the calling thread does it all.
  virtual void Assemble(RankContext* ranks, std::span<const Draft> drafts, const fs::path& path,
                        const std::string& name) const = 0;
};

/// Null unless the format is such a one.
inline const DraftedFormat* AsDrafted(const OutputFormat& format) {
  return dynamic_cast<const DraftedFormat*>(&format);
}

}  // namespace riffle
