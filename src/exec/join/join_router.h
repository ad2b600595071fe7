#pragma once

#include <optional>
#include <string>

#include "kernels/grouping.h"
#include "plan/join_spec.h"

namespace riffle {

/// Routes both sides of a join so that each pair that may match meets in a partition. It is made
/// from saved bytes alone, and so routes alike on any ranks and threads. Thread-safe.
class JoinRouter {
 public:
  virtual ~JoinRouter() = default;

  /// Row i is at `position` + i.
  virtual Grouping Route(Side side, const Batch& batch, uint64_t position) = 0;

  /// Whether a side's rows must say if they are one of several copies (copied_rows.h).
  virtual bool NeedsTags(Side side) const = 0;

  /// The side that is copied into a partition of hot keys.
  virtual std::optional<Side> CopiedSide(uint32_t /*partition*/) const { return std::nullopt; }

  /// A line for the profile.
  virtual std::string Describe() const = 0;

  /// Empty if no key is hot.
  virtual std::string DescribeHotKeys() const { return ""; }
};

}  // namespace riffle
