#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "columns/source.h"
#include "comm/rank_context.h"
#include "exec/operators.h"
#include "plan/plan.h"

namespace riffle {

class Profile;
class SavedStages;

/// The start of a stage: a source, with the transforms that have been wrapped around it.
struct Pipeline {
  std::unique_ptr<Source> source;
  std::string name;
  std::vector<std::string> details;
  std::optional<JoinDecision> join;

  // Lower sets these.
  const Plan* plan = nullptr;  ///< What it computes.
  std::shared_ptr<Operator> last_operator;
  size_t described_length = 0;  ///< Of the name, up to that operator.
};

/// Stands for the result of a stage that was only explained.
class Placeholder final : public Source {
 public:
  Placeholder(SchemaPtr schema, const Source& like) : Source(std::move(schema), like.splits()) {}
  void Read(int /*split*/, std::span<const int> /*columns*/,
            const BatchSink& /*sink*/) const override {}
};

/// Runs the stages of one plan, each as soon as it ends in an exchange or the output.
/// Without a profile it only lists them.
class Stages {
 public:
  /// It asks the optimizer for estimates if it only lists, the profile is wanted, or `estimates`.
  Stages(RankContext& context, Profile* profile, bool estimates = false);
  Stages(const Stages&) = delete;
  Stages& operator=(const Stages&) = delete;
  ~Stages();

  RankContext& context() const { return context_; }
  bool only_explains() const { return profile_ == nullptr; }

  /// Ends the pipeline's stage with `run`, unless it is only explained. Collective.
  /// What it leaves is not checkpointed: for that, see ExchangeStage.
  void End(const Pipeline& pipeline, const std::string& sink, const std::function<void()>& run);

  /// Records a stage that the checkpoint held; `note` runs within it. Collective.
  void AddRestored(const std::string& name, const std::vector<std::string>& details,
                   const std::function<void()>& note);

  /// Makes what `lower` adds to the pipelines that it lowers an operator, whose rows and time
  /// count.
  Pipeline AddOperator(const Plan& plan, const std::function<Pipeline()>& lower);

  /// The stages so far, for people, with their figures if they have run. Collective.
  std::string Describe() const;

  /// Null without a checkpoint, or if the stages are only explained.
  SavedStages* saved() const { return saved_.get(); }
  Profile* profile() const { return profile_; }

  /// The rows of subplans that are used more than once.
  std::map<const Plan*, std::shared_ptr<const Source>> shared;

  /// Unless 0, what is being lowered gives a split for each of so many buckets (by_bucket.h).
  int buckets = 0;

 private:
  /// An operator whose inputs are being lowered.
  struct Unfinished {
    std::vector<std::shared_ptr<Operator>> inputs;
    std::multiset<std::string> shown_details;  // In the inputs' pipelines.

    /// Those of a pipeline's details that no input shows.
    std::vector<std::string> Claim(const std::vector<std::string>& details);
  };

  int next_stage() const;

  RankContext& context_;
  Profile* profile_;
  std::shared_ptr<SavedStages> saved_;
  bool estimates_;
  int first_stage_;
  std::vector<StageOutline> explained_;
  std::vector<Unfinished> unfinished_{1};
  std::map<const Plan*, std::vector<std::shared_ptr<Operator>>> inputs_of_shared_;
};

/// Runs the stages that a plan needs before its last, and returns the start of that. Collective.
/// Each operator has an overload for its node, which calls this for its inputs.
Pipeline Lower(Stages& stages, const Plan& plan);

}  // namespace riffle
