#include "plan/join_spec.h"

#include <set>

#include <arrow/type.h>
#include <arrow/util/string.h>

#include "base/error.h"
#include "expr/common_type.h"

namespace riffle {
namespace {

using arrow::internal::AsciiToLower;

JoinSpec::Key ResolveKey(const BySide<SchemaPtr>& inputs, const BySide<std::string>& names,
                         const JoinKey& key) {
  const BySide<int> columns = {FindColumn(*inputs[kLeft], key.left, names[kLeft]),
                               FindColumn(*inputs[kRight], key.right, names[kRight])};
  const TypePtr& left = inputs[kLeft]->field(columns[kLeft])->type();
  const TypePtr& right = inputs[kRight]->field(columns[kRight])->type();
  const TypePtr type = CommonType(left, right);
  if (!type || !IsOrderable(*type)) {
    Fail("cannot compare \"{}\" ({}) of {} with \"{}\" ({}) of {}", key.left, SqlName(*left),
         names[kLeft], key.right, SqlName(*right), names[kRight]);
  }
  return {columns, type};
}

}  // namespace

JoinRules JoinRules::Of(JoinType type) {
  using enum JoinType;
  return {.pairs = type != kSemi && type != kAnti,
          .matched = {type == kSemi, false},
          .unmatched = {type == kLeft || type == kFull || type == kAnti,
                        type == kRight || type == kFull}};
}

JoinSpec JoinSpec::Resolve(const BySide<SchemaPtr>& inputs, const BySide<std::string>& names,
                           const JoinOptions& options) {
  if (options.on.empty() != (options.type == JoinType::kCross)) {
    throw UsageError(options.on.empty() ? "a join needs keys (--on), unless it is a cross join"
                                        : "a cross join takes no keys (--on)");
  }
  JoinSpec spec{options.type, options.strategy, inputs};
  arrow::FieldVector fields = inputs[kLeft]->fields();
  for (int column = 0; column < fields.size(); ++column) spec.outputs.push_back({column, -1});

  const JoinRules rules = JoinRules::Of(options.type);
  std::set<int> shared;  // Columns of the right that the left's of the same name stand for.
  for (const JoinKey& named : options.on) {
    const auto& [columns, type, nulls_match] =
        spec.keys.emplace_back(ResolveKey(inputs, names, named));
    if (AsciiToLower(named.left) != AsciiToLower(named.right)) continue;
    shared.insert(columns[kRight]);
    if (!rules.unmatched[kRight]) continue;
    const bool has_both = rules.unmatched[kLeft];
    spec.outputs[columns[kLeft]] = {has_both ? columns[kLeft] : -1, columns[kRight]};
    fields[columns[kLeft]] = fields[columns[kLeft]]->WithType(
        has_both ? type : inputs[kRight]->field(columns[kRight])->type());
  }

  // Names that differ only in case clash too, since Spark and DuckDB cannot tell them apart.
  BySide<std::set<std::string>> taken;
  for (const Side side : kSides) {
    for (const auto& field : inputs[side]->fields()) {
      taken[side].insert(AsciiToLower(field->name()));
    }
  }
  for (int column = 0; rules.pairs && column < inputs[kRight]->num_fields(); ++column) {
    if (shared.contains(column)) continue;
    std::string name = inputs[kRight]->field(column)->name();
    if (taken[kLeft].contains(AsciiToLower(name))) {
      do {
        name += "_right";
      } while (taken[kLeft].contains(AsciiToLower(name)) ||
               !taken[kRight].insert(AsciiToLower(name)).second);
    }
    spec.outputs.push_back({-1, column});
    fields.push_back(inputs[kRight]->field(column)->WithName(name));
  }
  spec.schema = arrow::schema(fields);
  return spec;
}

JoinSpec JoinSpec::On(const BySide<SchemaPtr>& inputs, JoinType type, ExprPtr condition) {
  JoinSpec spec{.type = type, .inputs = inputs, .condition = std::move(condition)};
  arrow::FieldVector fields;
  for (const Side side : kSides) {
    if (side == kRight && !JoinRules::Of(type).pairs) break;
    for (int column = 0; column < inputs[side]->num_fields(); ++column) {
      spec.outputs.push_back(side == kLeft ? Output{column, -1} : Output{-1, column});
      fields.push_back(inputs[side]->field(column));
    }
  }
  spec.schema = arrow::schema(fields);
  return spec;
}

JoinSpec JoinSpec::Marking(const BySide<SchemaPtr>& inputs, ExprPtr condition) {
  JoinSpec spec = On(inputs, JoinType::kSemi, std::move(condition));
  spec.marks = true;
  spec.outputs.push_back({-1, -1});
  spec.schema = Check(
      spec.schema->AddField(spec.schema->num_fields(), arrow::field("found", arrow::boolean())));
  return spec;
}

std::vector<int> JoinSpec::KeyColumns(Side side) const {
  std::vector<int> columns;
  columns.reserve(keys.size());
  for (const Key& key : keys) columns.push_back(key.columns[side]);
  return columns;
}

}  // namespace riffle
