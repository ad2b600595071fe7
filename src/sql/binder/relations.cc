// The tables of a FROM clause.

#include <filesystem>

#include <arrow/type.h>

#include "columns/take.h"
#include "expr/call.h"
#include "plan/builders.h"
#include "plan/verb_plans.h"
#include "sql/binder/queries.h"

namespace riffle::sql {
namespace {

using ast::Term;

class RelationBinder {
 public:
  RelationBinder(const Context& context, const JoinHints& hints, const Place& place)
      : context_(context), hints_(hints), place_(place), catalog_(context.binding.catalog) {}

  Table operator()(const ast::NamedTable& table) const {
    const ast::Names name = NameOf(context_, table);
    if (name.size() == 2 && !SameName(name[0], "global_temp") && !SameName(name[0], "default")) {
      return TableOf(ReadPath(name[1], name[0]), name[1]);
    }
    std::vector<std::string> common_names;
    for (const Scope* scope = context_.scope; scope != nullptr; scope = scope->parent) {
      if (scope->common_table == nullptr) continue;
      common_names.push_back(scope->common_table->definition->name);
      if (SameName(common_names.back(), Dotted(name))) return TableOf(PlanOf(*scope), name[0]);
    }
    std::string whole = Dotted(name);
    if (!context_.binding.view_folder.empty() && catalog_.IsSaved(KeyOfSaved(Lower(whole)))) {
      whole = KeyOfSaved(whole);
    }
    const View& view = catalog_.ViewNamed(whole, common_names);
    if (!std::holds_alternative<Saved>(view.definition)) {
      RefuseInSavedView(context_.binding, "temporary view", whole);
    }
    return TableOf(BindView(context_.binding, view, place_), name.back());
  }

  Table operator()(const ast::FileTable& file) const { return TableOf(ReadPath(file.path, "")); }

  Table operator()(const ast::InlineTable& values) const {
    std::vector<Exprs> rows;
    for (const ast::TermPtr& row : values.rows) {
      Exprs& cells = rows.emplace_back();
      for (const ast::TermPtr& cell : row->kind == Term::kRow ? row->args : ast::Terms{row}) {
        cells.push_back(BindConstant(context_, *cell, "VALUES"));
      }
    }
    Unify(rows, "VALUES");
    Batch batch{std::ssize(rows)};
    arrow::FieldVector fields;
    for (size_t column = 0; column < rows[0].size(); ++column) {
      std::vector<Column> cells;
      cells.reserve(rows.size());
      for (const Exprs& row : rows) cells.push_back(Decoded(Fold(row[column])->value));
      batch.columns.push_back(Concatenate(cells));
      fields.push_back(arrow::field(fmt::format("col{}", column + 1), rows[0][column]->type));
    }
    return Table::Of(PlanValues(std::move(batch), arrow::schema(fields)));
  }

  Table operator()(const ast::QueryTable& table) const {
    return TableOf(BindQuery(context_, *table.query));
  }

  Table operator()(const ast::FunctionTable& table) const {
    const Term& call = *table.call;
    if (call.name == "range") return Table::Of(Range(call), call.name);
    Block block(context_, {PlanOneRow()});
    block.clause.name = "FROM";
    if (IsGeneratorFunction(call.name)) {
      Visibles columns = Explode(block, call, /*outer=*/false);
      return {block.table.plan, std::move(columns)};
    }
    const auto function = catalog_.functions.find(call.name);
    if (function == catalog_.functions.end() || !function->second.table) {
      std::vector<std::string> names = {"range", "explode", "posexplode", "inline", "stack"};
      for (const auto& [name, defined] : catalog_.functions) {
        if (defined.table) names.push_back(name);
      }
      Fail("there is no table function \"{}\"{}", call.name, Suggest(call.name, names));
    }
    RefuseInSavedView(context_.binding, "temporary function", call.name);
    const Exprs args = block.BindArguments(call);
    if (!ColumnsOf(args).empty()) {
      Fail("a table function's arguments cannot hold a subquery or rand()");
    }
    const Visibles arguments = MatchArguments(context_, function->second, args);
    return TableOf(InlineTable(context_, function->second, arguments), call.name);
  }

  Table operator()(const ast::LateralView& view) const {
    Block block(context_, BindRelation(context_, *view.input, hints_));
    block.clause.name = "LATERAL VIEW";
    Visibles added = Explode(block, *view.call, view.outer);
    Rename(added, view.table, view.columns);
    std::ranges::move(added, std::back_inserter(block.table.columns));
    return std::move(block.table);
  }

  Table operator()(const ast::Sample& sample) const {
    Block block(context_, BindRelation(context_, *sample.input, hints_));
    if (sample.is_percent) {
      const ExprPtr percent = BindConstant(context_, *sample.amount, "TABLESAMPLE");
      const ExprPtr chance =
          block.Random(sample.seed ? BindConstant(context_, *sample.seed, "REPEATABLE") : nullptr);
      block.Filter(Call("<", {Call("*", {chance, IntLiteral(100)}), percent}));
    } else {
      block.table.plan =
          PlanLimit(block.table.plan, BindInteger(context_, *sample.amount, "TABLESAMPLE"));
    }
    return std::move(block.table);
  }

  Table operator()(const ast::BoundTable& bound) const {
    return WithHiddenColumns(context_.binding, *bound.table);
  }
  Table operator()(const ast::Join& join) const { return BindJoin(context_, join, hints_); }
  Table operator()(const ast::Pivot& pivot) const { return BindPivot(context_, pivot, hints_); }
  Table operator()(const ast::Unpivot& unpivot) const {
    return BindUnpivot(context_, unpivot, hints_);
  }

 private:
  Table TableOf(const PlanPtr& plan, const std::string& name = "") const {
    return WithHiddenColumns(context_.binding, Table::Of(plan, name), name);
  }

  PlanPtr ReadPath(const std::string& path, const std::string& format) const {
    const std::string& folder = context_.binding.view_folder;
    if (path == "-") RefuseInSavedView(context_.binding, "standard input", path);
    ReadOptions options = folder.empty() ? catalog_.read_options : ReadOptions();
    if (!format.empty()) options.format = format;
    return catalog_.Read({{std::filesystem::path(folder) / path}, options});
  }

  PlanPtr PlanOf(const Scope& scope) const {
    CommonTable& table = *scope.common_table;
    if (table.plan) return table.plan;
    ++context_.binding.outer_references;
    PlanPtr& plan = table.correlated_plans[context_.level];
    if (!plan) plan = BindNamedQuery(context_.Within(scope.parent), *table.definition);
    return plan;
  }

  PlanPtr Range(const Term& call) const {
    if (call.args.empty() || call.args.size() > 4) Fail("range takes [start,] end [, step]");
    std::vector<int64_t> bounds;
    if (call.args.size() == 1) bounds.push_back(0);
    for (const ast::TermPtr& arg : call.args) {
      bounds.push_back(BindInteger(context_, *arg, "range"));
    }
    const int64_t step = bounds.size() > 2 ? bounds[2] : 1;
    if (step == 0) Fail("the step of a range cannot be 0");
    const __int128 span = static_cast<__int128>(bounds[1]) - bounds[0];
    const __int128 rows = std::max<__int128>(0, (span + step + (step > 0 ? -1 : 1)) / step);
    constexpr int64_t kMostRows = 1'000'000'000'000'000;
    if (rows > kMostRows) Fail("a range can have at most {} rows", kMostRows);
    return std::make_shared<Plan>(RangeNode{bounds[0], step, static_cast<int64_t>(rows)},
                                  arrow::schema({arrow::field("id", arrow::int64())}), "range");
  }

  const Context& context_;
  const JoinHints& hints_;
  const Place& place_;
  Catalog& catalog_;
};

}  // namespace

ast::Names NameOf(const Context& context, const ast::NamedTable& table) {
  if (!table.computed_name) return table.name;
  const ExprPtr text = BindConstant(context, *table.computed_name, "IDENTIFIER");
  if (text->value.IsNull(0) || TypeOf(*text->type).kind != ColumnType::kText) {
    Fail("IDENTIFIER needs text");
  }
  return {std::string(text->value.BytesAt(0))};
}

void Rename(Visibles& columns, const std::string& table, const ast::Names& names) {
  std::erase_if(columns, [](const Visible& column) { return column.hidden; });
  const size_t count = std::ranges::count(columns, false, &Visible::implicit);
  if (!names.empty() && names.size() != count) {
    Fail("{} name(s) are given for {} column(s)", names.size(), count);
  }
  auto name = names.begin();
  for (Visible& column : columns) {
    column.table = table;
    if (name != names.end() && !column.implicit) column.name = *name++;
  }
}

Visibles Explode(Block& block, const Term& call, bool outer) {
  return At(call.place, [&] {
    if (!IsGeneratorFunction(call.name)) Fail("{} is no function that gives rows", call.name);
    const GeneratorCall generator = ResolveGenerator(call.name, block.BindArguments(call), outer);
    Visibles columns;
    for (const ExprPtr& value : block.Extend(PlanExplode(block.table.plan, generator))) {
      columns.push_back({"", generator.schema->field(columns.size())->name(), value});
    }
    return columns;
  });
}

Table BindRelation(const Context& context, const ast::Relation& relation, const JoinHints& hints) {
  const Nesting nesting(context.binding.term_depth, relation.place, 2 * kTallestExpression);
  return At(relation.place, [&] {
    Table table = std::visit(RelationBinder(context, hints, relation.place), relation.form);
    const auto* named = std::get_if<ast::NamedTable>(&relation.form);
    for (const std::string& name :
         {named == nullptr || named->name.empty() ? "" : named->name.back(), relation.alias}) {
      if (const auto hint = hints.find(Lower(name)); hint != hints.end()) table.hint = hint->second;
    }
    if (!relation.alias.empty()) Rename(table.columns, relation.alias, relation.column_aliases);
    return table;
  });
}

}  // namespace riffle::sql
