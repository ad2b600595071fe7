#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "expr/aggregate_call.h"

// Aggregates work on columns throughout. A state stands for some rows of one group, and is itself a
// row of plain columns, so it can be taken, stored and sent like any other.
//
//   rows --Evaluate(inputs())--> inputs --Update--> Accumulators --States--> states --Results-->
//                                   |                    ^                     |
//                                   +--StatesOfRows--> Merge <-----------------+

namespace riffle {

class Accumulator;

/// Some resolved calls, ready to run; they share what they have in common. FILTER, IGNORE NULLS and
/// WITHIN GROUP are applied here, and DISTINCT is left to the caller. Thread-safe.
class Aggregates {
 public:
  explicit Aggregates(std::span<const AggregateCall> calls);

  /// What to evaluate for each row.
  const Exprs& inputs() const { return inputs_; }
  const std::vector<TypePtr>& state_types() const { return state_types_; }

  /// Whether states grow with their rows, as those of collect_list and median do.
  bool keeps_rows() const { return keeps_rows_; }

  /// What each group takes at least, counting only the states that may be large from the start.
  int64_t initial_bytes() const { return initial_bytes_; }

  /// For each row, the state of that row alone.
  Batch StatesOfRows(const Batch& inputs) const;

  /// For each frame, the merger of the states from begins[i] to ends[i], which is excluded; none if
  /// some function has no quick way to do that. There must be a state.
  std::optional<Batch> FrameStates(const Batch& states, Rows begins, Rows ends) const;

  /// A column for each call. Only this raises errors such as overflow.
  Batch Results(const Batch& states) const;

 private:
  friend class Accumulators;
  struct Layout;

  Exprs inputs_;
  std::vector<TypePtr> state_types_;
  bool keeps_rows_ = false;
  int64_t initial_bytes_ = 0;
  std::shared_ptr<const Layout> layout_;
};

/// The states of some groups, numbered from 0. A group's rows and states must come in their order,
/// for the sake of first, last and collect_list.
class Accumulators {
 public:
  explicit Accumulators(const Aggregates& aggregates, int64_t groups = 0);
  Accumulators(Accumulators&&) noexcept;
  Accumulators& operator=(Accumulators&&) noexcept;
  ~Accumulators();

  /// Adds groups without rows, up to this many in all.
  void Grow(int64_t groups);

  /// Row i belongs to groups[i]; with no `groups`, all belong to group 0.
  void Update(const Batch& inputs, Rows groups = {});
  void Merge(const Batch& states, Rows groups = {});

  /// A row for each group. Later updates leave it as it is.
  Batch States() const;

  int64_t size() const { return size_; }
  int64_t ByteSize() const;

 private:
  std::shared_ptr<const Aggregates::Layout> layout_;
  std::vector<std::unique_ptr<Accumulator>> parts_;
  int64_t size_ = 0;
};

}  // namespace riffle
