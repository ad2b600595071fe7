#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "expr/expression.h"
#include "kernels/grouping.h"

namespace riffle {

/// Which group each row of a batch belongs to, in one of two forms.
struct Membership {
  /// Calls visit(row, group), for the rows of each group in order.
  template <class Visit>
  void ForEach(Visit visit) const {
    for (uint32_t row = 0; row < groups.size(); ++row) visit(row, groups[row]);
    for (const Grouping::Group& group : gathered.groups) {
      for (const uint32_t row : gathered.RowsOf(group)) visit(row, group.partition);
    }
  }

  /// How often each of `count` groups is in `groups`. All accumulators share one counting.
  Rows Sizes(size_t count) const {
    if (sizes.empty()) {
      sizes.resize(count, 0);
      uint32_t* __restrict counted = sizes.data();
#pragma GCC unroll 4
      for (const uint32_t group : groups) ++counted[group];
    }
    return sizes;
  }

  Rows groups;
  Grouping gathered;  ///< For few groups, whose states can then stay in registers.
  mutable PoolVector<uint32_t> sizes;
};

/// Keeps one kind of state for each of many groups. It passes over rows whose first input is NULL.
/// aggregates.h describes the methods.
class Accumulator {
 public:
  virtual ~Accumulator() = default;

  virtual void Grow(int64_t groups) = 0;
  virtual void Update(const Batch& inputs, const Membership& membership) {
    Merge(StatesOfRows(inputs), membership);
  }
  virtual void Merge(const Batch& states, const Membership& membership) = 0;
  virtual Batch States() const = 0;
  virtual int64_t ByteSize() const = 0;

  virtual Batch StatesOfRows(const Batch& inputs) const = 0;
  virtual std::optional<Batch> FrameStates(const Batch& /*states*/, Rows /*begins*/,
                                           Rows /*ends*/) const {
    return std::nullopt;
  }
};

/// An accumulator and what it is fed. Calls share parts that have the same kind and inputs.
struct Part {
  std::string kind;
  Exprs inputs;
  std::vector<TypePtr> state_types;
  std::function<std::unique_ptr<Accumulator>()> make;
  bool keeps_rows = false;
  int64_t initial_bytes = 0;  ///< Of the state of no rows, if that may be large.
};

}  // namespace riffle
