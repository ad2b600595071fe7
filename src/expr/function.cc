#include "expr/function.h"

#include <arrow/type.h>

#include "base/error.h"
#include "expr/types.h"

namespace riffle {
namespace {

bool CastsUnasked(const TypePtr& from, const TypePtr& to) {
  if (IsVoid(from) || SparkType(from)->Equals(SparkType(to))) return true;
  if (IsNested(from) || IsNested(to)) {
    const TypePtr wider = WiderType(from, to);
    return wider && wider->Equals(to);
  }
  return IsString(from) || IsString(to) || (IsNumber(from) && IsNumber(to)) ||
         (IsMoment(from) && IsMoment(to));
}

const Column& ConstantArgument(Request& call, size_t i, const TypePtr& type) {
  call.Coerce(i, type);
  if (!IsConstant(*call.args[i])) Fail("argument {} of {} must be a constant", i + 1, call.name);
  call.args[i] = Fold(call.args[i]);
  return call.args[i]->value;
}

}  // namespace

void Request::Coerce(size_t i, const TypePtr& wanted) {
  if (!CastsUnasked(type(i), wanted)) Reject(i, SqlName(*wanted));
  args[i] = CastTo(args[i], wanted);
}

const TypePtr& Request::CoerceToNumber(size_t i) {
  const bool is_open = IsString(type(i)) || IsVoid(type(i));
  if (!is_open && !IsNumber(type(i))) Reject(i, "a number");
  Coerce(i, is_open ? arrow::float64() : SparkType(type(i)));
  return type(i);
}

const TypePtr& Request::CoerceToInteger(size_t i) {
  const bool is_open = IsString(type(i)) || IsVoid(type(i));
  if (!is_open && !IsInteger(type(i))) Reject(i, "a whole number");
  const TypePtr wanted = is_open ? arrow::int32() : SparkType(type(i));
  Coerce(i, IsInteger(wanted) ? wanted : arrow::int64());
  return type(i);
}

TypePtr Request::Unify(const std::vector<int>& indices) {
  TypePtr wider = arrow::null();
  for (const int i : indices) {
    TypePtr next = WiderType(wider, type(i));
    if (!next) Fail("{} cannot mix {} with {}", name, SqlName(*wider), SqlName(*type(i)));
    wider = std::move(next);
  }
  for (const int i : indices) args[i] = CastTo(args[i], wider);
  return wider;
}

std::optional<int32_t> Request::ConstantInt(size_t i) {
  const Column& value = ConstantArgument(*this, i, arrow::int32());
  return value.IsNull(0) ? std::nullopt : std::optional(*value.as<int32_t>());
}

std::optional<std::string> Request::ConstantText(size_t i) {
  const Column& value = ConstantArgument(*this, i, arrow::utf8());
  return value.IsNull(0) ? std::nullopt : std::optional(std::string(value.BytesAt(0)));
}

void Request::Reject(size_t i, std::string_view expected) const {
  Fail("argument {} of {} must be {}, not {}", i + 1, name, expected, SqlName(*type(i)));
}

ExprPtr Request::Finish(TypePtr result, Compute compute, KernelTraits traits) const {
  return MakeCall(name, std::move(result), args, {std::move(traits), std::move(compute)});
}

}  // namespace riffle
