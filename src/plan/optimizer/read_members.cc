// Takes the member of a struct from the table that the struct comes from, as a column of its own.
// The other members then need not be read, and a filter on it can skip row groups.

#include <arrow/type.h>

#include "io/dataset.h"
#include "plan/optimizer/rules.h"

namespace riffle::optimizer {
namespace {

std::optional<Id> ReadFromTable(Query& query, RelationPtr& table, Id whole, int member) {
  const auto* scan = table->origin->As<ScanNode>();
  if (scan == nullptr) return std::nullopt;
  const std::map<int, int>& first_of = scan->dataset->members.first_of;
  const auto first = first_of.find(table->places[PlaceOf(table->made, whole)]);
  if (first == first_of.end()) return std::nullopt;
  const int place = first->second + member;
  if (PlaceOf(table->places, place) == table->places.size()) {
    Relation wider = *table;
    wider.places.push_back(place);
    wider.made.push_back(query.NewColumn(scan->dataset->FieldAt(place)));
    table = Make(std::move(wider));
  }
  return table->made[PlaceOf(table->places, place)];
}

/// Makes one of `inputs` give a member of its column `whole`, if that comes straight from a table.
std::optional<Id> Obtain(Query& query, std::vector<RelationPtr>& inputs, Id whole, int member) {
  const auto step = std::ranges::find_if(
      inputs, [&](const RelationPtr& input) { return Has(input->columns, whole); });
  if (step == inputs.end() || (*step)->kind == Relation::kAggregate) return std::nullopt;
  if ((*step)->kind == Relation::kTable) return ReadFromTable(query, *step, whole, member);
  std::vector<RelationPtr> below = (*step)->inputs;
  const std::optional<Id> id = Obtain(query, below, whole, member);
  *step = WithInputs(*step, std::move(below));
  return id;
}

/// The column that `value` is or has become; null if it has to be computed.
ExprPtr AsColumn(Query& query, std::vector<RelationPtr>& inputs, const ExprPtr& value) {
  if (value->kind == Expr::kColumn) return value;
  if (!(IsCall(*value, ".") || IsCall(*value, "[]"))) return nullptr;
  const arrow::DataType& type = *value->args[0]->type;
  const ExprPtr whole =
      type.id() == arrow::Type::STRUCT ? AsColumn(query, inputs, value->args[0]) : nullptr;
  if (!whole) return nullptr;
  const int member = static_cast<const arrow::StructType&>(type).GetFieldIndex(
      std::string(value->args[1]->value.BytesAt(0)));
  const auto id = member < 0 ? std::nullopt : Obtain(query, inputs, whole->index, member);
  return id ? query.Ref(*id) : nullptr;
}

RelationPtr WithMembersRead(Query& query, const RelationPtr& step) {
  const auto is_struct = [&](Id id) {
    return query.FieldOf(id)->type()->id() == arrow::Type::STRUCT;
  };
  if (std::ranges::none_of(step->reads, is_struct)) return step;
  Relation changed = *step;
  ForEachExpr(changed, [&](ExprPtr& expr) {
    expr =
        Rewrite(expr, [&](const ExprPtr& part) { return AsColumn(query, changed.inputs, part); });
  });
  return Make(std::move(changed));
}

}  // namespace

void ReadMembers(Query& query) {
  query.Apply([&](const RelationPtr& body) {
    return MapUpwards(body, [&](const RelationPtr& step) { return WithMembersRead(query, step); });
  });
}

}  // namespace riffle::optimizer
