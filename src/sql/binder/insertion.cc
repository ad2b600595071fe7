// Fits rows to a saved table's columns, by Spark's rules of store assignment.

#include <arrow/type.h>
#include <fmt/ranges.h>

#include "base/file.h"
#include "expr/call.h"
#include "expr/types.h"
#include "io/hive_path.h"
#include "plan/builders.h"
#include "sql/binder/binder.h"
#include "sql/binder/queries.h"
#include "sql/binder/saved_tables.h"
#include "sql/parser/parser.h"

namespace riffle::sql {
namespace {

bool IsStruct(const TypePtr& type) { return type->id() == arrow::Type::STRUCT; }
bool IsMap(const TypePtr& type) { return type->id() == arrow::Type::MAP; }

/// With `by_name`, the members of structs must have the same names in the same order.
bool CanStore(const TypePtr& from, const TypePtr& to, bool by_name) {
  if (IsVoid(from) || from->Equals(to)) return true;
  if (IsMap(from) && IsMap(to)) {
    return CanStore(from->field(0)->type(), to->field(0)->type(), /*by_name=*/false);
  }
  if (IsArray(from) && IsArray(to)) {
    return CanStore(from->field(0)->type(), to->field(0)->type(), by_name);
  }
  if (IsStruct(from) && IsStruct(to)) {
    return std::ranges::equal(from->fields(), to->fields(), [&](const auto& a, const auto& b) {
      return (!by_name || SameName(a->name(), b->name())) &&
             CanStore(a->type(), b->type(), by_name);
    });
  }
  if (IsString(to)) return !IsNested(from);
  return std::ranges::any_of(
      std::array{IsNumber, IsMoment, IsBinary, IsDayTimeInterval, IsYearMonthInterval},
      [&](const auto& is_kind) { return is_kind(from) && is_kind(to); });
}

ExprPtr Stored(const ExprPtr& value, const TypePtr& type, const std::string& column, bool by_name) {
  if (CanStore(value->type, type, by_name)) return CastTo(value, type);
  if (!by_name || !IsStruct(value->type) || !IsStruct(type) ||
      value->type->num_fields() != type->num_fields()) {
    Fail("cannot store {} in the column \"{}\", which is {}; write a CAST if that is meant",
         SqlName(*value->type), column, SqlName(*type));
  }
  Exprs members;
  for (const auto& field : type->fields()) {
    const ExprPtr name = TextLiteral(field->name());
    members.insert(members.end(), {name, Stored(Call(".", {value, name}), field->type(),
                                                Dotted({column, field->name()}), by_name)});
  }
  return CastTo(Call("case", {Call("isnotnull", {value}), Call("named_struct", members)}), type);
}

ast::TermPtr DefaultOf(const SavedTable::Column& column) {
  return ParseOneTerm(
      {"the DEFAULT of " + column.name, column.fallback.empty() ? "NULL" : column.fallback});
}

std::optional<std::string> AsText(const ExprPtr& constant) {
  const Column text = Fold(CastTo(constant, arrow::utf8()))->value;
  return text.IsNull(0) ? std::nullopt : std::optional<std::string>(text.BytesAt(0));
}

/// By the table's column, the constant that PARTITION gives it.
std::map<int, ExprPtr> BindStatic(Catalog& catalog, const std::string& name,
                                  const SavedTable& table, const ast::Partition& partition) {
  Binding binding{catalog};
  std::map<int, ExprPtr> values;
  std::set<int> seen;
  for (const auto& [key, term] : partition) {
    const int column = FindColumn(*table.schema(), key, name);
    if (column < table.first_partition_column()) Fail("{} is not partitioned by \"{}\"", name, key);
    if (!seen.insert(column).second) Fail("column \"{}\" is named twice", key);
    if (!term) continue;
    values[column] = At(term->place, [&] {
      return Fold(CastTo(BindConstant({binding}, *term, "PARTITION"), table.columns[column].type));
    });
  }
  return values;
}

/// Puts the defaults in the place of the word DEFAULT in VALUES.
ast::Query WithDefaults(ast::Query query, const SavedTable& table,
                        const std::vector<int>& targets) {
  auto* select = std::get_if<ast::Select>(&query.body);
  if (select == nullptr || !select->from) return query;
  ast::Relation relation = *select->from;
  auto* values = std::get_if<ast::InlineTable>(&relation.form);
  if (values == nullptr) return query;
  const auto fill = [&](ast::TermPtr& cell, size_t place) {
    if (place < targets.size() && SameName(cell->place.text(), "default")) {
      cell = DefaultOf(table.columns[targets[place]]);
    }
  };
  for (ast::TermPtr& row : values->rows) {
    fill(row, 0);
    if (row->kind != ast::Term::kRow) continue;
    ast::Term filled = *row;
    for (size_t i = 0; i < filled.args.size(); ++i) fill(filled.args[i], i);
    row = std::make_shared<ast::Term>(std::move(filled));
  }
  select->from = std::make_shared<ast::Relation>(std::move(relation));
  return query;
}

}  // namespace

PartitionValues BindPartition(Catalog& catalog, const std::string& name, const SavedTable& table,
                              const ast::Partition& partition) {
  PartitionValues values;
  for (const auto& [column, value] : BindStatic(catalog, name, table, partition)) {
    values[column - table.first_partition_column()] = AsText(value);
  }
  return values;
}

PartitionValues ValuesOfFolder(const SavedTable& table, const std::string& folder) {
  PartitionValues values;
  for (const fs::path& step : fs::path(folder)) {
    const size_t key = values.size();
    const std::optional<FolderValue> named = ParseFolderName(step.native());
    if (!named || key == table.partitioned_by.size()) continue;
    const TypePtr& type = table.columns[table.first_partition_column() + key].type;
    values[key] = named->value ? AsText(CastTo(TextLiteral(*named->value), type)) : std::nullopt;
  }
  return values;
}

ExprPtr BindDefault(Catalog& catalog, const SavedTable::Column& column) {
  Binding binding{catalog};
  binding.view_folder = "/";  // Like a saved view, it may use nothing of this session's.
  return Fold(Stored(BindConstant({binding}, *DefaultOf(column), "DEFAULT"), column.type,
                     column.name, /*by_name=*/false));
}

PlanPtr BindInsert(Catalog& catalog, const std::string& name, const SavedTable& table,
                   const ast::Insert& insert, PlanPtr rows) {
  const SchemaPtr schema = table.schema();
  std::map<int, ExprPtr> values = BindStatic(catalog, name, table, insert.partition);
  const auto find_all = [&](const ast::Names& columns) {
    std::vector<int> places(columns.size());
    std::ranges::transform(columns, places.begin(), [&](const std::string& column) {
      return FindColumn(*schema, column, name);
    });
    return places;
  };
  std::vector<int> targets = find_all(insert.columns);
  for (int column = 0; column < schema->num_fields() && insert.columns.empty(); ++column) {
    if (!values.contains(column)) targets.push_back(column);
  }
  if (!rows) rows = Bind(catalog, WithDefaults(*insert.query, table, targets));
  if (insert.by_name) targets = find_all(rows->schema->field_names());
  if (targets.size() != rows->schema->num_fields()) {
    ast::Names wanted;
    for (const int column : targets) wanted.push_back(table.columns[column].name);
    Fail("the rows have {} column(s), but {} takes {}: {}", rows->schema->num_fields(), name,
         targets.size(), fmt::join(wanted, ", "));
  }
  for (size_t i = 0; i < targets.size(); ++i) {
    const SavedTable::Column& column = table.columns[targets[i]];
    if (values.contains(targets[i])) Fail("column \"{}\" is given twice", column.name);
    values[targets[i]] =
        Stored(ColumnRef(i, *rows->schema), column.type, column.name, insert.by_name);
  }
  Exprs columns(table.columns.size());
  for (int i = 0; i < columns.size(); ++i) {
    columns[i] = values.contains(i) ? values[i] : BindDefault(catalog, table.columns[i]);
  }
  return PlanProject(rows, std::move(columns), schema->field_names());
}

}  // namespace riffle::sql
