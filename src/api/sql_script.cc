#include "api/sql_script.h"

#include <ranges>

#include <arrow/type.h>

#include "api/table_commands.h"
#include "base/file.h"
#include "comm/attempt.h"
#include "exec/executor.h"
#include "exec/stages.h"
#include "expr/call.h"
#include "io/checkpoint.h"
#include "plan/builders.h"
#include "plan/optimizer/optimizer.h"
#include "sql/binder/binder.h"
#include "sql/definitions.h"
#include "sql/descriptions.h"
#include "sql/parser/parser.h"
#include "sql/warehouse/table_descriptions.h"
#include "sql/warehouse/warehouse.h"

namespace riffle {
namespace {

namespace ast = sql::ast;

bool IsPrinted(const WriteOptions& output) { return output.path.empty() || output.path == "-"; }

WriteOptions WriteOptionsOf(const ast::Storage& target) {
  WriteOptions output{.path = target.path, .format = target.format, .mode = SaveMode::kOverwrite};
  for (const auto& [key, value] : target.options) {
    (sql::SameName(key, "compression") ? output.compression : output.options[key]) = value;
  }
  return output;
}

/// Runs one statement. Its rows go to `output`.
class StatementRunner {
 public:
  StatementRunner(SessionState& session, sql::Catalog& catalog, const sql::Place& place,
                  WriteOptions output, bool only_explains, PlanPtr* rows)
      : session_(session),
        catalog_(catalog),
        place_(place),
        output_(std::move(output)),
        only_explains_(only_explains),
        rows_(rows) {}

  void operator()(const ast::QueryPtr& query) const {
    Give([&] { return sql::Bind(catalog_, *query); });
  }
  void operator()(const ast::InsertDirectory& insert) const {
    Write(WriteOptionsOf(insert.target), [&] { return sql::Bind(catalog_, *insert.query); });
  }
  void operator()(const ast::Describe& describe) const {
    Give([&] { return sql::DescribeColumns(*sql::Bind(catalog_, *describe.query)); });
  }
  void operator()(const ast::DescribeFunction& describe) const {
    Give([&] { return sql::DescribeFunction(catalog_, describe.name); });
  }
  void operator()(const ast::Show& show) const {
    Give([&] { return sql::Show(catalog_, show); });
  }

  void operator()(const ast::Set& set) const {
    if (set.value) Together([&] { sql::Apply(catalog_, set, place_); });
    if (set.value && IsPrinted(output_)) return;
    Give([&] { return sql::ShowSettings(catalog_, set.key); });
  }

  void operator()(const ast::Cache& cache) const {
    Together([&] {
      PlanPtr plan;
      const auto define = [&] { plan = sql::Apply(*session_.context, catalog_, cache, place_); };
      if (!Define(define) || cache.lazy || only_explains_) return;
      Stages stages(*session_.context, &session_.profile);
      Lower(stages, *plan);
    });
  }

  void operator()(const ast::Explain& explain) const {
    Once([&] {
      const PlanPtr plan = Optimize(*session_.context, sql::Bind(catalog_, *explain.query));
      const std::string stages = explain.analyzes && !only_explains_
                                     ? Analyze(*session_.context, session_.profile, *plan)
                                     : Explain(*session_.context, plan, {});
      const std::string text = sql::DescribeTree(*plan) + '\n' + stages;
      const PlanPtr table = sql::TextTable({"plan"}, {{text}});
      if (rows_ != nullptr) {
        *rows_ = table;
        return;
      }
      const bool is_for_people = output_.format.empty() || output_.format == "table";
      if (only_explains_ || (IsPrinted(output_) && is_for_people)) return Print(text);
      Execute(*session_.context, session_.profile, table, output_);
    });
  }

  void operator()(const ast::TableStatementPtr& statement) const {
    std::visit([&](const auto& form) { RunOnTable(statement->table, form); }, statement->form);
  }

  template <class Definition>
  void operator()(const Definition& definition) const {
    Together([&] { Define([&] { sql::Apply(catalog_, definition, place_); }); });
  }

 private:
  void RunOnTable(const ast::RelationPtr& table, const ast::Inspect& inspect) const {
    Give([&] { return sql::Inspect(catalog_, table, inspect); });
  }

  template <class Form>
  void RunOnTable(const ast::RelationPtr& table, const Form& form) const {
    std::string name;
    Together([&] { name = sql::BindTableName(catalog_, *table); });
    const auto view = catalog_.views.find(sql::Lower(name));
    const bool is_temporary = view != catalog_.views.end() &&
                              !std::holds_alternative<sql::Saved>(view->second.definition);
    if constexpr (std::is_same_v<Form, ast::Drop>) {
      if (is_temporary || !catalog_.warehouse) {
        return (*this)(ast::Forget{ast::Forget::kView, name, form.if_present});
      }
    }
    Once([&] {
      if (is_temporary && !std::is_same_v<Form, ast::CreateTable>) {
        sql::FailAt(table->place, "{} is a temporary view, not a saved table", name);
      }
      std::string explanation;
      TableCommand(session_, catalog_, name, &table->place, only_explains_ ? &explanation : nullptr)
          .Run(form);
      if (only_explains_) Print(explanation);
    });
    catalog_.DropCachesMadeOf(sql::KeyOfSaved(sql::SavedName(name)));
  }

  /// A resumed script defines again what it did before, though it may have dropped the tables
  /// since.
  bool Define(const std::function<void()>& step) const {
    if (catalog_.is_replaying) return !Attempt(session_.comm, step);
    step();
    return true;
  }

  void Together(const std::function<void()>& step) const {
    session_.Run([&](RankContext& /*context*/) { step(); });
  }

  void Once(const std::function<void()>& step) const {
    bool is_second_try = false;
    session_.RunOnce(place_.text(), [&] {
      if (std::exchange(is_second_try, true)) catalog_.ForgetListings();
      Together(step);
    });
  }

  void Give(const std::function<PlanPtr()>& bind) const {
    if (rows_ == nullptr) return Write(output_, bind);
    Together([&] { *rows_ = bind(); });
  }

  void Write(const WriteOptions& output, const std::function<PlanPtr()>& bind) const {
    Once([&] {
      const PlanPtr plan = Optimize(*session_.context, Writable(bind()));
      if (!only_explains_) return Execute(*session_.context, session_.profile, plan, output);
      Print(sql::DescribeTree(*plan) + '\n' + Explain(*session_.context, plan, output));
    });
    if (!IsPrinted(output)) catalog_.ForgetFilesAt(output.path);
  }

  void Print(const std::string& text) const {
    if (session_.comm.is_root()) File::StandardOutput().Append(text);
  }

  SessionState& session_;
  sql::Catalog& catalog_;
  const sql::Place& place_;
  WriteOptions output_;
  bool only_explains_;
  PlanPtr* rows_;  // If not null, takes the rows instead of `output_`.
};

template <class Form>
bool Is(const ast::Statement& statement) {
  const auto* table = std::get_if<ast::TableStatementPtr>(&statement.form);
  return table != nullptr && std::holds_alternative<Form>((*table)->form);
}

bool GivesRows(const ast::Statement& statement) {
  if (std::holds_alternative<ast::TableStatementPtr>(statement.form)) {
    return Is<ast::Inspect>(statement);
  }
  return std::visit(
      []<class Form>(const Form& /*form*/) {
        return !std::is_same_v<Form, ast::CreateView> &&
               !std::is_same_v<Form, ast::CreateFunction> && !std::is_same_v<Form, ast::Cache> &&
               !std::is_same_v<Form, ast::Forget> && !std::is_same_v<Form, ast::InsertDirectory>;
      },
      statement.form);
}

/// With `rows`, the last statement's are planned there, and none are printed.
void Run(SessionState& session, sql::Catalog& catalog, const std::string& text,
         const SqlOptions& options, PlanPtr* rows) {
  std::vector<ast::Statement> statements;
  session.Run([&](RankContext& context) {
    statements = sql::Parse({options.script_name, text});
    for (const ast::Statement& statement : statements | std::views::filter(Is<ast::CreateTable>)) {
      sql::At(statement.place, [&] { sql::WarehouseOf(catalog, "a saved table or view"); });
    }
    catalog.parameters = options.parameters;
    catalog.read_options = options.read;
    session.Expect(text);
    catalog.now_micros = session.start_micros;
    catalog.seed = session.seed;
    if (options.starts_afresh) {
      catalog.now_micros = context.comm.AllGatherValues(Checkpoint::Origin::Now())[0].start_micros;
      catalog.ForgetListings();
    }
    if (IsPrinted(options.output)) return;
    if (statements.empty() || !GivesRows(statements.back())) {
      Fail<UsageError>("the last statement gives no rows to write to {}", options.output.path);
    }
    if (statements.size() > 1 && !options.only_explains) CheckOutput(context, options.output);
  });
  session.ShowProgress([&] {
    const Owner ends(nullptr, [&](void*) {
      if (catalog.warehouse) catalog.warehouse->StopImagining();
    });
    for (const ast::Statement& statement : statements) {
      // Statements that a checkpoint skips must not change the seeds of later ones.
      catalog.random_calls = ++catalog.statements << 32;
      catalog.BeginStatement();
      if (session.checkpoint && catalog.warehouse) {
        session.Run([&](RankContext& /*context*/) {
          catalog.is_replaying = session.checkpoint->IsReplaying();
        });
      }
      const bool is_last = &statement == &statements.back();
      const WriteOptions output =
          is_last || IsPrinted(options.output) ? options.output : WriteOptions{};
      if (rows != nullptr) rows->reset();
      session.profile.NoteStatement(statement.place.text());
      std::visit(
          StatementRunner(session, catalog, statement.place, output, options.only_explains, rows),
          statement.form);
    }
  });
  session.profile.NoteStatement("");
}

}  // namespace

PlanPtr Writable(const PlanPtr& plan) {
  Exprs columns = AllColumns(*plan);
  bool has_changed = false;
  for (ExprPtr& column : columns) {
    const arrow::Type::type id = column->type->id();
    if (id != arrow::Type::INTERVAL_MONTHS && id != arrow::Type::INTERVAL_MONTH_DAY_NANO) continue;
    column = CastTo(column, arrow::utf8());
    has_changed = true;
  }
  return has_changed ? PlanProject(plan, std::move(columns), plan->schema->field_names()) : plan;
}

void RunScript(SessionState& session, sql::Catalog& catalog, const std::string& text,
               const SqlOptions& options) {
  Run(session, catalog, text, options, nullptr);
}

PlanPtr EvaluateScript(SessionState& session, sql::Catalog& catalog, const std::string& text,
                       const SqlOptions& options) {
  PlanPtr rows;
  Run(session, catalog, text, options, &rows);
  return rows;
}

}  // namespace riffle
