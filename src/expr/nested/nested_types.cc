#include "expr/nested/nested_types.h"

#include <arrow/type.h>

#include "base/error.h"
#include "expr/types.h"

namespace riffle {
namespace {

bool HoldsMap(const TypePtr& type) {
  return IsMap(type) || std::ranges::any_of(StorageOf(*type).fields(), [](const auto& child) {
           return HoldsMap(child->type());
         });
}

}  // namespace

bool IsMap(const TypePtr& type) { return StorageOf(*type).id() == arrow::Type::MAP; }
bool IsStruct(const TypePtr& type) { return StorageOf(*type).id() == arrow::Type::STRUCT; }

const TypePtr& ElementOf(const TypePtr& type) { return StorageOf(*type).field(0)->type(); }
const TypePtr& KeyOf(const TypePtr& map) { return ElementOf(map)->field(0)->type(); }
const TypePtr& ValueOf(const TypePtr& map) { return ElementOf(map)->field(1)->type(); }

TypePtr MapOf(const TypePtr& key, const TypePtr& value) {
  if (HoldsMap(key)) Fail("the keys of a map cannot have the type {}", SqlName(*key));
  return arrow::map(key, value);
}

TypePtr RequireArray(Request& call, size_t i) {
  if (IsVoid(call.type(i))) call.args[i] = NullLiteral(arrow::list(arrow::null()));
  if (!IsArray(call.type(i))) call.Reject(i, "an array");
  return ElementOf(call.type(i));
}

TypePtr RequireOrderableArray(Request& call, size_t i) {
  TypePtr element = RequireArray(call, i);
  if (!IsOrderable(*element)) call.Reject(i, "an array of values that can be compared");
  return element;
}

TypePtr RequireMap(Request& call, size_t i) {
  if (IsVoid(call.type(i))) call.args[i] = NullLiteral(MapOf(arrow::null(), arrow::null()));
  if (!IsMap(call.type(i))) call.Reject(i, "a map");
  return call.type(i);
}

TypePtr WidenToHold(Request& call, size_t i, const TypePtr& held) {
  TypePtr wider = WiderType(held, call.type(i));
  if (!wider) call.Reject(i, SqlName(*held));
  call.args[i] = CastTo(call.args[i], wider);
  return wider;
}

std::vector<std::string> TakeNames(Request& call) {
  if (call.args.size() % 2 != 0) Fail("{} takes pairs of a name and a value", call.name);
  std::vector<std::string> names;
  Exprs values;
  for (size_t i = 0; i < call.args.size(); i += 2) {
    const std::optional<std::string> name =
        IsString(call.type(i)) ? call.ConstantText(i) : std::nullopt;
    if (!name) call.Reject(i, "a constant name");
    names.push_back(*name);
    values.push_back(call.args[i + 1]);
  }
  call.args = std::move(values);
  return names;
}

std::vector<std::string> NumberedNames(std::string_view prefix, size_t first, size_t count) {
  std::vector<std::string> names(count);
  for (size_t i = 0; i < count; ++i) names[i] = fmt::format("{}{}", prefix, first + i);
  return names;
}

ExprPtr Relabel(const std::string& name, const ExprPtr& value, const TypePtr& type) {
  return MakeCall(name, type, {value}, {.compute = [](const Inputs& in) { return in.Expanded(0); }},
                  SqlName(*type));
}

}  // namespace riffle
