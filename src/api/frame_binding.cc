#include "api/frame_binding.h"

#include <arrow/type.h>

#include "api/column_terms.h"

namespace riffle::api {
namespace {

namespace ast = sql::ast;
using ast::Term;

constexpr char kTagStart = '#';

bool IsTagged(const Term& term) {
  return term.kind == Term::kName && term.names.size() > 1 && term.names[0].starts_with(kTagStart);
}

std::optional<int> StepsBackTo(const std::string& tag, const Lineage* lineage) {
  for (int steps = 0; lineage != nullptr; lineage = lineage->parent.get(), ++steps) {
    if (lineage->tag == tag) return steps;
  }
  return std::nullopt;
}

void AddReference(const Term& term, const std::vector<Frame>& frames,
                  std::vector<sql::Table>& tables) {
  struct Candidate {
    int steps;
    size_t frame;
    ExprPtr value;
  };
  const std::string& tag = term.names[0];
  const std::string& name = term.names[1];
  std::vector<Candidate> candidates;
  for (size_t frame = 0; frame < frames.size(); ++frame) {
    const sql::Visibles& columns = frames[frame].table.columns;
    for (size_t i = 0; i < columns.size(); ++i) {
      if (!sql::SameName(columns[i].name, name)) continue;
      if (const auto steps = StepsBackTo(tag, frames[frame].lineages[i].get())) {
        candidates.push_back({*steps, frame, columns[i].value});
      }
    }
  }
  if (candidates.empty()) {
    sql::FailAt(term.place,
                "this \"{0}\" is of another DataFrame, or has since been dropped or replaced; "
                "col(\"{0}\") goes by the name alone",
                name);
  }
  const Candidate& nearest = *std::ranges::min_element(candidates, {}, &Candidate::steps);
  for (const Candidate& other : candidates) {
    if (other.steps > nearest.steps) continue;
    if (other.frame == nearest.frame && Same(*other.value, *nearest.value)) continue;
    sql::FailAt(term.place,
                "\"{0}\" is ambiguous: both sides of the join have it from the same DataFrame; "
                "give each an alias(), and write col(\"alias.{0}\")",
                name);
  }
  tables[nearest.frame].columns.push_back({tag, name, nearest.value, /*hidden=*/true});
}

}  // namespace

std::string TagOf(uint64_t serial, const sql::Visible& column) {
  return fmt::format("{}{}{}{}", kTagStart, serial, column.hidden ? '-' : '+', column.table);
}

bool IsForOneStep(const sql::Visible& column) {
  return column.implicit || (column.hidden && column.table.starts_with(kTagStart));
}

std::vector<ast::RelationPtr> RelationsOf(const std::vector<Frame>& frames,
                                          const ast::Terms& terms) {
  std::vector<sql::Table> tables;
  for (const Frame& frame : frames) tables.push_back(frame.table);
  std::vector<const Term*> references;
  for (const ast::TermPtr& term : terms) sql::Collect(*term, IsTagged, references);
  std::set<std::pair<std::string, std::string>> added;
  for (const Term* term : references) {
    if (added.emplace(term->names[0], term->names[1]).second) AddReference(*term, frames, tables);
  }
  std::vector<ast::RelationPtr> relations;
  for (sql::Table& table : tables) {
    const sql::Place place = PlaceOf(table.plan->name);
    relations.push_back(std::make_shared<ast::Relation>(
        place, ast::BoundTable{std::make_shared<sql::Table>(std::move(table))}));
  }
  return relations;
}

sql::Table BindTerms(SessionState& session, const ast::Terms& terms,
                     const std::function<sql::Table(const sql::Context&)>& bind) {
  sql::Table table;
  const auto run = [&] {
    // BindStatement would do this too, but is collective.
    for (const bool has_hidden_columns : {false, true}) {
      sql::Binding binding{session.catalog};
      binding.has_hidden_columns = has_hidden_columns;
      try {
        table = bind({binding});
        return;
      } catch (const sql::WantsHiddenColumns&) {
        continue;
      }
    }
  };
  const auto may_read_files = [&](const ast::TermPtr& term) {
    return sql::Contains(*term, [&](const Term& part) {
      return part.query ||
             (part.kind == Term::kCall && session.catalog.functions.contains(part.name));
    });
  };
  if (session.is_running() || std::ranges::none_of(terms, may_read_files)) {
    run();
  } else {
    session.Run([&](RankContext& /*context*/) { run(); });
  }
  return table;
}

sql::Table BindSelect(SessionState& session, const Frame& frame, ast::Select select) {
  select.from = RelationsOf({frame}, select.items)[0];
  const sql::Place place = PlaceOf(TextOf(select.items));
  return BindTerms(session, select.items, [&](const sql::Context& context) {
    return sql::Table::Of(sql::BindSelect(context, select, place));
  });
}

RowValues BindRowValues(SessionState& session, const Frame& frame, const ast::Terms& terms) {
  if (terms.empty()) return {frame.table.plan};
  sql::Binding binding{session.catalog};
  const sql::Block block({binding}, frame.table);
  for (const ast::TermPtr& term : terms) {
    if (sql::Contains(*term, std::bind_front(&sql::Block::IsAggregate, &block))) {
      sql::FailAt(term->place, "an aggregate belongs in agg() or select(), or needs over()");
    }
  }
  const PlanPtr plan = BindSelect(session, frame, {.items = terms}).plan;
  const auto& [input, values] = std::get<ProjectNode>(plan->node);
  if (values.size() != terms.size()) {
    Fail("{} gives {} columns, so it belongs in select()", TextOf(terms), values.size());
  }
  return {input, values};
}

const sql::Visible& ColumnNamed(const sql::Visibles& columns, const std::string& name) {
  if (const sql::Visible* found = sql::Find(columns, {name}).column) return *found;
  std::vector<std::string> names;
  for (const sql::Visible& column : sql::ColumnsOfTable(columns, {})) names.push_back(column.name);
  Fail("there is no column \"{}\"{}", name, Suggest(name, names));
}

}  // namespace riffle::api
