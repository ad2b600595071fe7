#include "exec/stages.h"

#include "base/error.h"
#include "exec/profile.h"
#include "exec/saved_stages.h"

namespace riffle {

Stages::Stages(RankContext& context, Profile* profile) : context_(context), profile_(profile) {
  if (profile != nullptr && context.checkpoint != nullptr) {
    saved_ = std::make_shared<SavedStages>(context);
  }
}

Stages::~Stages() { context_.stage_checks.clear(); }

void Stages::End(const Pipeline& pipeline, const std::string& sink,
                 const std::function<void()>& run) {
  const std::string name = pipeline.name + " > " + sink;
  if (profile_ != nullptr) {
    return profile_->RunStage(context_, name, pipeline.details, [&] {
      run();
      for (const auto& check : context_.stage_checks) check();
    });
  }
  explanation_ += fmt::format("stage {}: {}\n", ++explained_stages_, Printable(name));
  for (const std::string& detail : pipeline.details) {
    explanation_ += "  " + Printable(detail) + '\n';
  }
}

}  // namespace riffle
