#pragma once

#include <memory>
#include <optional>
#include <string>

#include "exec/stages.h"
#include "shuffle/exchange.h"

namespace riffle {

/// What an operator decided about an exchange. It is saved with the rows, and the same on all
/// ranks.
struct Decisions {
  uint32_t partitions = 0;
  std::string bytes;

  bool operator==(const Decisions&) const = default;
};

struct Routing {
  Decisions decisions;
  Router route;

  /// Whether a stage that was stopped early may go on with the splits that it had not read. Equal
  /// decisions must then mean equal routing, nothing may rely on `route` seeing every row, and a
  /// split's rows must not depend on which other splits were read.
  bool resumes_midway = false;
};

/// A stage that ends in an exchange, whose result the checkpoint keeps, if there is one:
///
///   ExchangeStage stage(stages, plan);
///   if (!stage.restored()) stage.Run(Lower(stages, *node.input), "exchange ...", decide);
///   if (stages.only_explains()) return {stage.Explained(plan.schema), name};
///   return {MakeSource(stage.TakeStore(), stage.decisions()), name};
///
/// A restored store may come from other numbers of ranks and threads. So what a partition means
/// must follow from the decisions and its number among all partitions alone.
/// All methods but the accessors are collective.
class ExchangeStage {
 public:
  /// Looks the stage up. `label` tells a node's stages apart; where one stage's routing depends on
  /// another's decisions, its label must include them.
  ExchangeStage(Stages& stages, const Plan& plan, std::string_view label = "");
  ExchangeStage(const ExchangeStage&) = delete;
  ExchangeStage& operator=(const ExchangeStage&) = delete;
  ~ExchangeStage();

  bool restored() const;

  /// What a run that stopped midway had decided. Deciding the same keeps its rows.
  std::optional<Decisions> unfinished() const;

  /// Exchanges and frees the input. Does not call `decide` if the stage is only explained.
  void Run(Pipeline input, const std::string& sink,
           const std::function<Routing(const Source& input)>& decide);

  // These are for a stage that was restored or has run.
  const Decisions& decisions() const;
  std::unique_ptr<PartitionStore> TakeStore();  ///< Sealed.

  /// Stands for the result of a stage that was only explained.
  std::unique_ptr<Source> Explained(SchemaPtr schema) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace riffle
