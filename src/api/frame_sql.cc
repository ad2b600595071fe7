// Where DataFrames and a session's SQL meet.

#include "api/column_terms.h"
#include "api/frame.h"
#include "api/held_rows.h"
#include "api/sql_script.h"
#include "base/hash.h"
#include "plan/builders.h"
#include "riffle/session.h"
#include "sql/binder/binder.h"
#include "sql/parser/grammar.h"
#include "sql/parser/parser.h"

namespace riffle::api {
namespace {

namespace ast = sql::ast;

void CreateView(const FrameHandle& handle, const std::string& name, bool replaces) {
  SessionState& session = *handle.session;
  const std::string key = sql::Lower(name);
  if (!replaces && session.catalog.views.contains(key)) {
    Fail("there is already a table \"{}\"; call createOrReplaceTempView", name);
  }
  const Frame& frame = *handle.Latest();
  const PlanPtr rows = RowsOf(frame);
  // The view has a plan of its own, so that its recipe goes when it does.
  const PlanPtr plan = std::make_shared<Plan>(rows->node, rows->schema, name);
  session.catalog.views.insert_or_assign(key, sql::View{name, plan});
  session.catalog.DropCachesMadeOf(key);
  std::erase_if(session.wider_views, [](const auto& entry) { return entry.first.expired(); });
  if (!frame.recipe) return;
  session.wider_views[plan] = [recipe = frame.recipe](SessionState& state) {
    return RowsOf(*recipe->Make(state));
  };
}

/// The query sees the views and parameters of now, also when it is bound again.
DataFrame Query(const std::shared_ptr<SessionState>& state, const ast::QueryPtr& query,
                const std::map<std::string, std::string>& parameters) {
  return Begin(state, [=, views = state->catalog.views](SessionState& session) {
    sql::Catalog& catalog = session.catalog;
    auto present = std::exchange(catalog.views, views);
    const std::shared_ptr<void> restore(nullptr, [&](void*) { catalog.views.swap(present); });
    session.WidenViews();
    catalog.ForgetListings();
    catalog.BeginStatement();
    catalog.parameters = parameters;
    return sql::Table::Of(sql::Bind(catalog, *query));
  });
}

/// A checkpoint knows a statement by its text, which does not tell what a DataFrame's view holds.
void WithViewsInLabels(SessionState& session, const std::function<void()>& script) {
  const std::shared_ptr<void> restore(nullptr, [&](void*) { session.label_prefix.clear(); });
  session.Run([&](RankContext& context) {
    for (const auto& [key, view] : session.catalog.views) {
      const auto* plan = std::get_if<PlanPtr>(&view.definition);
      if (plan == nullptr || context.checkpoint == nullptr) continue;
      Identify(context, **plan, /*may_read=*/false);
      session.label_prefix += fmt::format("{:?} {:x} ", key, Fingerprint(**plan));
    }
  });
  script();
}

}  // namespace

void DataFrame::createTempView(const std::string& name) const { CreateView(*handle_, name, false); }

void DataFrame::createOrReplaceTempView(const std::string& name) const {
  CreateView(*handle_, name, true);
}

DataFrame Session::sql(const std::string& text,
                       const std::map<std::string, std::string>& parameters) {
  std::vector<ast::Statement> statements;
  state_->Run([&](RankContext& context) {
    const std::vector<uint64_t> all = context.comm.AllGatherValues(HashText(text));
    if (std::ranges::count(all, all[0]) < all.size()) Fail<UsageError>("the ranks' SQL differs");
    statements = sql::Parse({"query", text});
  });
  const auto* query =
      statements.empty() ? nullptr : std::get_if<ast::QueryPtr>(&statements.back().form);
  PlanPtr rows;
  if (query == nullptr || statements.size() > 1) {
    const std::string commands = query ? text.substr(0, statements.back().place.begin) : text;
    WithViewsInLabels(*state_, [&] {
      rows = EvaluateScript(*state_, state_->catalog, commands,
                            {.parameters = parameters, .starts_afresh = !state_->checkpoint});
    });
  }
  if (query != nullptr) return Query(state_, *query, parameters);
  if (!rows) rows = PlanValues({}, PlanOneRow()->schema);
  return Begin(state_, [rows](SessionState& /*session*/) { return sql::Table::Of(rows); });
}

void Session::runScript(const std::string& text, const SqlOptions& options) {
  WithViewsInLabels(*state_, [&] { RunScript(*state_, state_->catalog, text, options); });
}

DataFrame Session::table(const std::string& name) {
  const ast::Names parts = TermOf(Column::Named(name))->names;
  const auto named = std::make_shared<ast::Relation>(PlaceOf(name), ast::NamedTable{parts});
  return Query(state_, sql::SelectAllOf(named), {}).alias(parts.back());
}

DataFrame Session::range(int64_t start, int64_t end, int64_t step) {
  return sql(fmt::format("SELECT * FROM range({}, {}, {})", start, end, step));
}

void Session::addTable(const std::string& name, const Strings& paths, const ReadOptions& options) {
  if (!state_->catalog.views.emplace(sql::Lower(name), sql::View{name, sql::Files{paths, options}})
           .second) {
    Fail<UsageError>("there is already a table \"{}\"", name);
  }
}

}  // namespace riffle::api
