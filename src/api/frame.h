#pragma once

#include <functional>

#include "api/session_state.h"
#include "riffle/data_frame.h"
#include "sql/binder/scope.h"

namespace riffle::api {

/// The DataFrames that a column has passed through unchanged, the latest first.
struct Lineage {
  std::string tag;
  std::shared_ptr<const Lineage> parent;
};

struct Frame;
using FramePtr = std::shared_ptr<const Frame>;

/// How to make a frame again once the sample of its text has proved too small.
struct Recipe {
  const FramePtr& Make(SessionState& session);

  std::function<FramePtr(SessionState&)> make;
  FramePtr made;
};

/// What a DataFrame stands for.
struct Frame {
  sql::Table table;                                      ///< Each name is a column of the plan.
  std::vector<std::shared_ptr<const Lineage>> lineages;  ///< For each name.
  std::shared_ptr<Recipe> recipe;                        ///< Null unless it reads sampled text.
  int height = 0;                                        ///< Of the plan.
  int steps = 0;                                         ///< The calls that led to it.
};

/// What the copies of a DataFrame share.
struct FrameHandle {
  /// Made again already, if that has been needed.
  const FramePtr& Latest() const;

  /// Collective. Made again now, if that is needed.
  const Frame& Current() const;

  std::shared_ptr<SessionState> session;
  FramePtr frame;
  FramePtr uncached;  ///< Set by cache().
};

/// A step is run again with wider inputs after a SampleMissed, so it keeps copies of its arguments.
/// The names of its result may stand for any expression.
using Step = std::function<sql::Table(SessionState&, const std::vector<Frame>& inputs)>;

/// How a step's columns descend from those of its inputs.
enum class Descent { kAsPlanned, kByPlace };

DataFrame Then(const std::vector<DataFrame>& inputs, const Step& step,
               Descent descent = Descent::kAsPlanned);

/// Collective. A DataFrame that is made of no other.
DataFrame Begin(const std::shared_ptr<SessionState>& session,
                const std::function<sql::Table(SessionState&)>& step);

/// A plan of just the frame's columns, under their names.
PlanPtr RowsOf(const Frame& frame);

}  // namespace riffle::api
