#include "io/schema_merge.h"

#include <algorithm>
#include <map>

#include <arrow/type.h>
#include <arrow/type_traits.h>
#include <arrow/util/string.h>

#include "base/error.h"
#include "columns/batch.h"

namespace riffle {
namespace {

/// A member that one file requires is NULL in the rows of a file that lacks it.
TypePtr WithOptionalMembers(const TypePtr& type, bool is_map_entry = false) {
  arrow::FieldVector children = type->fields();
  for (std::shared_ptr<arrow::Field>& child : children) {
    child = child->WithType(WithOptionalMembers(child->type(), type->id() == arrow::Type::MAP));
    if (type->id() == arrow::Type::STRUCT && !is_map_entry) child = child->WithNullable(true);
  }
  return WithChildren(type, children);
}

}  // namespace

std::vector<int> MatchFields(const arrow::FieldVector& wanted, const arrow::FieldVector& given) {
  if (std::ranges::equal(wanted, given, {}, &arrow::Field::name, &arrow::Field::name)) {
    return FirstIndices(wanted.size());
  }
  std::vector<int> places(wanted.size(), -1);
  std::vector<bool> is_taken(given.size());
  for (const bool ignores_case : {false, true}) {
    const auto key_of = [&](const arrow::Field& field) {
      return ignores_case ? arrow::internal::AsciiToLower(field.name()) : field.name();
    };
    std::multimap<std::string, int> left;
    for (int i = 0; i < given.size(); ++i) {
      if (!is_taken[i]) left.emplace(key_of(*given[i]), i);
    }
    for (size_t i = 0; i < wanted.size(); ++i) {
      if (places[i] >= 0) continue;
      const std::string key = key_of(*wanted[i]);
      const auto first = left.lower_bound(key);
      if (first == left.end() || first->first != key) continue;
      places[i] = first->second;
      is_taken[first->second] = true;
      left.erase(first);
    }
  }
  return places;
}

TypePtr SpeltLike(const TypePtr& type, const TypePtr& model) {
  arrow::FieldVector children = type->fields();
  if (type->id() == arrow::Type::STRUCT && model->id() == arrow::Type::STRUCT) {
    const std::vector<int> places = MatchFields(children, model->fields());
    for (size_t i = 0; i < children.size(); ++i) {
      if (places[i] < 0) continue;
      const arrow::Field& like = *model->field(places[i]);
      children[i] =
          children[i]->WithName(like.name())->WithType(SpeltLike(children[i]->type(), like.type()));
    }
  } else if (arrow::is_list_like(type->id()) && arrow::is_list_like(model->id())) {
    children[0] = children[0]->WithType(SpeltLike(children[0]->type(), model->field(0)->type()));
  } else {
    return type;
  }
  return WithChildren(type, children);
}

TypePtr MergedType(const TypePtr& a, const TypePtr& b) {
  if (a->Equals(b)) return a;
  auto options = arrow::Field::MergeOptions::Permissive();
  options.promote_decimal_to_float = options.promote_integer_to_float = false;
  const auto merged = arrow::field("", a)->MergeWith(arrow::field("", SpeltLike(b, a)), options);
  return merged.ok() ? WithOptionalMembers((*merged)->type()) : nullptr;
}

void SchemaMerger::Add(const arrow::Schema& schema, const std::string& file) {
  const std::vector<int> places = MatchFields(schema.fields(), fields_);
  for (int i = 0; i < schema.num_fields(); ++i) {
    const TypePtr& type = schema.field(i)->type();
    if (places[i] < 0) {
      fields_.push_back(schema.field(i));
      origins_.push_back({{type, file}});
      continue;
    }
    std::shared_ptr<arrow::Field>& field = fields_[places[i]];
    std::vector<Origin>& origins = origins_[places[i]];
    const TypePtr merged = MergedType(field->type(), type);
    if (!merged) {
      const auto other =
          std::find_if(origins.begin(), origins.end() - 1,
                       [&](const Origin& origin) { return !MergedType(origin.type, type); });
      Fail("column \"{}\" is {} in {} but {} in {}", field->name(), SqlName(*other->type),
           other->file, SqlName(*type), file);
    }
    if (merged->Equals(field->type())) continue;
    field = field->WithType(merged);
    origins.push_back({type, file});
  }
}

}  // namespace riffle
