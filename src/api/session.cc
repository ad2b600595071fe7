#include "riffle/session.h"

#include "api/session_state.h"
#include "base/error.h"
#include "io/dataset.h"
#include "io/formats.h"
#include "plan/verb_plans.h"

namespace riffle {

Session::Session() : state_(std::make_unique<SessionState>()) {}
Session::~Session() = default;

int Session::rank() const { return state_->comm.rank(); }
int Session::ranks() const { return state_->comm.size(); }

void Session::Configure(const SessionOptions& options) { state_->Configure(options); }

DataFrame Session::Read(const std::vector<std::string>& inputs, const ReadOptions& options) {
  PlanPtr plan;
  state_->Run([&](RankContext& context) {
    if (inputs.empty()) Fail<UsageError>("no input is named");
    plan = PlanScan(Dataset::Discover(context, inputs, options), inputs);
  });
  return {*state_, plan};
}

DataFrame Session::Generate(const std::string& table, int64_t rows, uint64_t seed) {
  return {*state_, PlanGenerate({table, rows, seed})};
}

void Session::WriteProfile(const std::string& path) {
  if (FormatByExtension(path) != nullptr) {
    Fail<UsageError>("will not write the profile to {}, which is a table's name", path);
  }
  state_->comm.RunTogether([&] { state_->profile.Write(state_->comm, path); });
}

}  // namespace riffle
