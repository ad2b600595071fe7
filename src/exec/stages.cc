#include "exec/stages.h"

#include "exec/explain.h"
#include "exec/profile.h"
#include "exec/saved_stages.h"
#include "plan/optimizer/estimate.h"

namespace riffle {
namespace {

constexpr std::string_view kThen = " > ";

std::shared_ptr<Operator> StandIn(int stage) {
  return std::make_shared<Operator>(Operator{.stage = stage});
}

}  // namespace

Stages::Stages(RankContext& context, Profile* profile, bool estimates)
    : context_(context),
      profile_(profile),
      estimates_(estimates || profile == nullptr || profile->is_wanted()),
      first_stage_(profile != nullptr ? profile->stage_count() : 0) {
  if (profile != nullptr && context.checkpoint != nullptr) {
    saved_ = std::make_shared<SavedStages>(context);
  }
}

Stages::~Stages() { context_.stage_checks.clear(); }

int Stages::next_stage() const {
  return profile_ != nullptr ? profile_->stage_count() : static_cast<int>(explained_.size());
}

std::vector<std::string> Stages::Unfinished::Claim(const std::vector<std::string>& details) {
  std::vector<std::string> own;
  for (const std::string& detail : details) {
    if (!shown_details.extract(detail)) own.push_back(detail);
  }
  return own;
}

Pipeline Stages::AddOperator(const Plan& plan, const std::function<Pipeline()>& lower) {
  unfinished_.emplace_back();
  Pipeline pipeline = lower();
  const auto step =
      std::make_shared<Operator>(DescribeNode(plan), unfinished_.back().Claim(pipeline.details),
                                 std::exchange(pipeline.join, std::nullopt));
  step->inputs = std::move(unfinished_.back().inputs);
  unfinished_.pop_back();
  std::erase_if(step->details, [&](const std::string& detail) {
    return detail == step->name || detail.starts_with("where ");  // The name has the condition.
  });
  if (estimates_) step->estimated_rows = EstimateExtent(plan).rows;
  if (plan.As<SharedNode>() != nullptr) {
    auto& known = inputs_of_shared_[&plan];
    if (step->inputs.empty()) step->inputs = known;  // Only its first reader lowers its input.
    known = step->inputs;
  }

  unfinished_.back().inputs.push_back(step);
  unfinished_.back().shown_details.insert(pipeline.details.begin(), pipeline.details.end());
  pipeline.source = Metered(std::move(pipeline.source), step->meter);
  pipeline.plan = &plan;
  pipeline.last_operator = step;
  pipeline.described_length = pipeline.name.size();
  return pipeline;
}

void Stages::End(const Pipeline& pipeline, const std::string& sink,
                 const std::function<void()>& run) {
  Unfinished& reader = unfinished_.back();
  StageOutline stage{pipeline.name + std::string(kThen) + sink, pipeline.details};
  // The stage takes over the pipeline's operators, and leaves a stand-in with their reader.
  if (Operator* last = pipeline.last_operator.get()) {
    const bool is_read_again = last->stage || pipeline.name.size() < pipeline.described_length;
    stage.sink.name =
        is_read_again ? sink : stage.name.substr(pipeline.described_length + kThen.size());
    if (!is_read_again) stage.sink.details = reader.Claim(pipeline.details);
    stage.sink.inputs = {std::make_shared<Operator>(std::exchange(*last, *StandIn(next_stage())))};
  } else {
    stage.sink = {stage.name, reader.Claim(pipeline.details)};
    stage.sink.inputs = std::exchange(reader.inputs, {StandIn(next_stage())});
  }
  if (profile_ == nullptr) return explained_.push_back(std::move(stage));
  profile_->RunStage(context_, std::move(stage), pipeline.source->extent().rows, [&] {
    run();
    for (const auto& check : context_.stage_checks) check();
  });
}

void Stages::AddRestored(const std::string& name, const std::vector<std::string>& details,
                         const std::function<void()>& note) {
  unfinished_.back().inputs.push_back(StandIn(next_stage()));
  profile_->RunStage(context_, {name, details, {"restore"}, /*restored=*/true}, 0, note);
}

std::string Stages::Describe() const {
  if (profile_ == nullptr) return DescribeStages(explained_, 0, {});
  return DescribeStages(profile_->outlines().subspan(first_stage_), first_stage_,
                        profile_->Totals(context_.comm, first_stage_));
}

}  // namespace riffle
