#include "riffle/session.h"

#include "api/frame.h"
#include "api/held_rows.h"
#include "base/error.h"
#include "comm/caller_ranks.h"
#include "io/formats.h"
#include "plan/verb_plans.h"

namespace riffle::api {
namespace {

/// A .json file is a table only if it holds something other than a profile.
bool IsTableName(const fs::path& path) {
  if (sql::Lower(path.extension().native()) != ".json") return FormatByExtension(path) != nullptr;
  if (!fs::is_regular_file(path)) return false;
  const File file = File::OpenToRead(path);
  const Buffer start = file.ReadAt(0, std::min<int64_t>(file.Size(), 128));
  return start.size() > 0 &&
         !(start.view().starts_with(R"({"version":)") && start.view().contains(R"("seconds":)"));
}

}  // namespace

Session::Session() : state_(std::make_shared<SessionState>(nullptr)) {}

Session::Session(const SessionOptions& options) : Session() { configure(options); }

Session::Session(MPI_Comm comm, const SessionOptions& options) {
  const CallerRanks ranks{comm};
  state_ = std::make_shared<SessionState>(&ranks);
  configure(options);
}

Session::~Session() = default;

SessionState& StateOf(const Session& session) { return *session.state_; }

int Session::rank() const { return state_->comm.rank(); }
int Session::ranks() const { return state_->comm.size(); }

void Session::configure(const SessionOptions& options) {
  if (state_->context) Fail<UsageError>("the session already has its options");
  state_->Configure(options);
}

DataFrame Session::read(const Strings& paths, const ReadOptions& options) {
  return DataFrameReader(state_, options).load(paths);
}

DataFrame Session::generate(const std::string& table, int64_t rows, uint64_t seed) {
  return Begin(state_, [=](SessionState& /*session*/) {
    return sql::Table::Of(PlanGenerate({table, rows, seed}));
  });
}

DataFrame Session::createDataFrame(const std::shared_ptr<arrow::Table>& table) {
  return Begin(state_, [&](SessionState& session) {
    return sql::Table::Of(PlanArrowTable(*session.context, table));
  });
}

DataFrame Session::FromArrays(const std::vector<NamedArray>& columns, const Owner& owner) {
  return Begin(state_, [&](SessionState& session) {
    return sql::Table::Of(PlanArrays(*session.context, columns, owner));
  });
}

FunctionRegistry& Session::udf() { return state_->functions; }

void Session::finish() { state_->Finish(); }

void Session::writeProfile(const std::string& path) {
  state_->comm.RunTogether([&] {
    if (state_->comm.is_root() && IsTableName(path)) {
      Fail<UsageError>("will not write the profile to {}, which is a table's name", path);
    }
    state_->profile.Write(state_->comm, path);
  });
}

}  // namespace riffle::api
