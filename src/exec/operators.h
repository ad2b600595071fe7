#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/activity.h"
#include "columns/source.h"

namespace riffle {

/// What an operator has done on this rank.
struct Meter {
  activity::Nanoseconds nanoseconds = 0;  ///< Without those of its inputs and its reader.
  std::atomic<int64_t> rows = 0;          ///< Each counts once, however often its split is read.

  // For progress. They leave out reads of only some columns, which are samples.
  std::atomic<int64_t> streamed_rows = 0;
  std::atomic<int64_t> done = 0;
  int64_t total = 0;  ///< What `done` reaches once every split has been released.
};

/// The same rows, with `meter` counting them.
std::unique_ptr<Source> Metered(std::unique_ptr<Source> source, std::shared_ptr<Meter> meter);

struct JoinDecision {
  std::string strategy;
  std::string reason;
  std::string hot_keys;  ///< Empty if none is hot.
};

/// A node in a stage's tree: an operator, or a stand-in for the result of an earlier stage.
struct Operator {
  std::string name;
  std::vector<std::string> details;
  std::optional<JoinDecision> join;
  std::optional<int64_t> estimated_rows;
  std::vector<std::shared_ptr<Operator>> inputs;
  std::shared_ptr<Meter> meter = std::make_shared<Meter>();
  std::optional<int> stage;  ///< Of a stand-in.
};

/// What all ranks know alike about a stage.
struct StageOutline {
  std::string name;
  std::vector<std::string> details;
  Operator sink;
  bool restored = false;

  /// The sink first, and each operator before its inputs. Stand-ins are among them.
  std::vector<const Operator*> Operators() const;
};

}  // namespace riffle
