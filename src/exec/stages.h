#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "columns/source.h"
#include "comm/rank_context.h"
#include "plan/plan.h"

namespace riffle {

class Profile;
class SavedStages;

/// The start of a stage: a source, with the transforms that have been wrapped around it.
struct Pipeline {
  std::unique_ptr<Source> source;
  std::string name;
  std::vector<std::string> details;
  const Plan* plan = nullptr;  ///< What it computes. Lower sets this.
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
  Stages(RankContext& context, Profile* profile);
  Stages(const Stages&) = delete;
  Stages& operator=(const Stages&) = delete;
  ~Stages();

  RankContext& context() const { return context_; }
  bool only_explains() const { return profile_ == nullptr; }

  /// Ends the pipeline's stage with `run`, unless it is only explained. Collective.
  /// What it leaves is not checkpointed: for that, see ExchangeStage.
  void End(const Pipeline& pipeline, const std::string& sink, const std::function<void()>& run);

  const std::string& explanation() const { return explanation_; }

  /// Null without a checkpoint, or if the stages are only explained.
  SavedStages* saved() const { return saved_.get(); }
  Profile* profile() const { return profile_; }

  /// The rows of subplans that are used more than once.
  std::map<const Plan*, std::shared_ptr<const Source>> shared;

  /// Unless 0, what is being lowered gives a split for each of so many buckets (by_bucket.h).
  int buckets = 0;

 private:
  RankContext& context_;
  Profile* profile_;
  std::shared_ptr<SavedStages> saved_;
  std::string explanation_;
  int explained_stages_ = 0;
};

/// Runs the stages that a plan needs before its last, and returns the start of that. Collective.
/// Each operator has an overload for its node, which calls this for its inputs.
Pipeline Lower(Stages& stages, const Plan& plan);

}  // namespace riffle
