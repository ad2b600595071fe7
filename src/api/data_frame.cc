#include "riffle/data_frame.h"

#include <arrow/type.h>

#include "api/session_state.h"
#include "exec/executor.h"
#include "plan/verb_plans.h"

namespace riffle {

DataFrame::DataFrame(SessionState& session, PlanPtr plan)
    : session_(&session), plan_(std::move(plan)) {}

std::vector<ColumnDescription> DataFrame::columns() const {
  std::vector<ColumnDescription> columns;
  for (const auto& field : plan_->schema->fields()) {
    columns.push_back({field->name(), SqlName(*field->type())});
  }
  return columns;
}

DataFrame DataFrame::Sort(const std::vector<SortOrder>& keys) const {
  return {*session_, PlanSort(plan_, keys)};
}

DataFrame DataFrame::Join(const DataFrame& right, const JoinOptions& options) const {
  return {*session_, PlanJoin(plan_, right.plan_, options)};
}

DataFrame DataFrame::Repartition(int64_t parts, const std::vector<std::string>& columns) const {
  return {*session_, PlanRepartition(plan_, parts, columns)};
}

DataFrame DataFrame::Limit(int64_t rows) const { return {*session_, PlanLimit(plan_, rows)}; }

void DataFrame::Write(const WriteOptions& options) const {
  session_->Run([&](RankContext& context) { Execute(context, session_->profile, plan_, options); });
}

std::string DataFrame::Explain(const WriteOptions& options) const {
  std::string text;
  session_->Run([&](RankContext& context) { text = riffle::Explain(context, plan_, options); });
  return text;
}

}  // namespace riffle
