#include "riffle/session.h"

#include "api/session_state.h"
#include "api/sql_script.h"
#include "base/error.h"
#include "io/dataset.h"
#include "io/formats.h"
#include "plan/verb_plans.h"

namespace riffle {
namespace {

/// A .json file is a table only if it holds something other than a profile.
bool IsTableName(const fs::path& path) {
  if (sql::Lower(path.extension().native()) != ".json") return FormatByExtension(path) != nullptr;
  if (!fs::is_regular_file(path)) return false;
  const File file = File::OpenToRead(path);
  const Buffer start = file.ReadAt(0, std::min<int64_t>(file.Size(), 128));
  return start.size() > 0 && !(start.view().starts_with(R"({"version":)") &&
                               start.view().find(R"("seconds":)") != std::string_view::npos);
}

}  // namespace

Session::Session()
    : state_(std::make_unique<SessionState>()),
      catalog_(std::make_unique<sql::Catalog>(sql::FileTables::Session{
          [this]() -> RankContext& { return *state_->context; },
          [this](ReadOptions options) { return state_->Adjusted(std::move(options)); }})) {}

Session::~Session() = default;

int Session::rank() const { return state_->comm.rank(); }
int Session::ranks() const { return state_->comm.size(); }

void Session::Configure(const SessionOptions& options) { state_->Configure(options); }

DataFrame Session::Read(const std::vector<std::string>& inputs, const ReadOptions& options) {
  PlanPtr plan;
  state_->Run([&](RankContext& context) {
    plan = PlanScan(Dataset::Discover(context, inputs, state_->Adjusted(options)));
  });
  return {*state_, plan};
}

DataFrame Session::Generate(const std::string& table, int64_t rows, uint64_t seed) {
  return {*state_, PlanGenerate({table, rows, seed})};
}

void Session::AddTable(const std::string& name, const std::vector<std::string>& inputs,
                       const ReadOptions& options) {
  if (!catalog_->views.emplace(sql::Lower(name), sql::View{name, sql::Files{inputs, options}})
           .second) {
    Fail<UsageError>("there is already a table \"{}\"", name);
  }
}

void Session::RunSql(const std::string& text, const SqlOptions& options) {
  RunScript(*state_, *catalog_, text, options);
}

std::string Session::FromRoot(const std::function<std::string()>& make) {
  std::string text;
  state_->Run([&](RankContext& context) {
    text = context.comm.Broadcast(context.comm.is_root() ? make() : "");
  });
  return text;
}

void Session::Finish() { state_->Finish(); }

void Session::WriteProfile(const std::string& path) {
  state_->comm.RunTogether([&] {
    if (state_->comm.is_root() && IsTableName(path)) {
      Fail<UsageError>("will not write the profile to {}, which is a table's name", path);
    }
    state_->profile.Write(state_->comm, path);
  });
}

}  // namespace riffle
