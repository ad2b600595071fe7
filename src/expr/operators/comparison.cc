#include <arrow/type.h>

#include "base/error.h"
#include "expr/block_wise.h"
#include "expr/casts/ticks.h"
#include "expr/common_type.h"
#include "expr/families.h"
#include "expr/open_rows.h"
#include "expr/operators/compare.h"
#include "expr/row_wise.h"
#include "expr/types.h"

namespace riffle {
namespace {

bool IsValue(const Expr& expr) { return expr.kind == Expr::kLiteral && !expr.value.IsNull(0); }

bool IsExactNumber(const TypePtr& type) {
  return (IsInteger(type) || IsDecimal(type)) && TypeOf(*type).width <= sizeof(Int128);
}

/// The nearest values of `type` at or below and at or above a literal, which may lie outside its
/// range. None unless both are exact numbers or both are times.
std::optional<Range<Int128>> Neighbours(const Expr& literal, const TypePtr& type) {
  const TypePtr& from = literal.type;
  if (!IsValue(literal) || type->id() == arrow::Type::EXTENSION ||
      TypeOf(*from).kind != ColumnType::kSigned) {
    return std::nullopt;
  }
  if (IsExactNumber(from) && IsExactNumber(type)) {
    const Int128 value = IntegerAt(literal.value, 0);
    const Int128 beyond = value < 0 ? -PowerOfTen(kMostDigits) : PowerOfTen(kMostDigits);
    const int shift = DigitsOf(*type).scale - DigitsOf(*from).scale;
    return Range{ShiftDigits(value, shift, Rounding::kFloor).value_or(beyond),
                 ShiftDigits(value, shift, Rounding::kCeiling).value_or(beyond)};
  }
  if (!IsMoment(from) || !IsMoment(type)) return std::nullopt;
  const Int128 nanos = IntegerAt(literal.value, 0) * NanosPerTick(*from);
  return Range{DivideRounded(nanos, NanosPerTick(*type), Rounding::kFloor),
               DivideRounded(nanos, NanosPerTick(*type), Rounding::kCeiling)};
}

/// The literal in another type, if that holds it exactly.
ExprPtr Narrowed(const ExprPtr& literal, const TypePtr& type) {
  if (literal->kind == Expr::kLiteral && literal->value.IsNull(0)) return NullLiteral(type);
  if (literal->kind == Expr::kLiteral && IsString(literal->type) && IsString(type)) {
    return Literal(literal->value, type);
  }
  const std::optional<Range<Int128>> near = Neighbours(*literal, type);
  const bool is_exact = near && near->min == near->max && Within(RangeOfType(*type), near->min);
  return is_exact ? WholeLiteral(near->min, type) : nullptr;
}

/// Also folds constants, and casts text to that type.
TypePtr CommonTypeOf(Request& call, bool needs_order) {
  TypePtr common = arrow::null();
  for (const ExprPtr& arg : call.args) {
    TypePtr next = ComparisonType(common, arg->type);
    if (!next) Fail("cannot compare {} with {}", SqlName(*common), SqlName(*arg->type));
    common = std::move(next);
  }
  if (!IsOrderable(*common) && (needs_order || IsNested(common))) {
    Fail("values of the type {} cannot be compared", SqlName(*common));
  }
  if (StorageOf(*common).id() == arrow::Type::HALF_FLOAT) common = arrow::float32();
  for (ExprPtr& arg : call.args) {
    const bool is_parsed = IsString(arg->type) && !IsString(common);
    arg = FoldedIfPossible(is_parsed ? CastTo(arg, SparkType(common)) : arg);
  }
  return common;
}

/// Turns "value < 2.5" into "value <= 2", so that a column need not be cast. Null if it cannot.
ExprPtr WithNarrowLiteral(const std::string& name, const ExprPtr& value, const Expr& literal) {
  const std::optional<Range<Int128>> near = Neighbours(literal, value->type);
  if (!near) return nullptr;
  const Range<Int128> range = RangeOfType(*value->type);
  const auto relate = [&](const std::string& relation, Int128 bound) {
    return Call(relation, {value, WholeLiteral(bound, value->type)});
  };
  const bool wants_less = name[0] == '<';
  if (near->min < range.min) return relate(name[0] == '>' ? ">=" : "<", range.min);
  if (near->max > range.max) return relate(wants_less ? "<=" : ">", range.max);
  if (near->min == near->max) return nullptr;
  if (name == "=") return relate("<", range.min);
  return wants_less ? relate("<=", near->min) : relate(">=", near->max);
}

std::string Mirrored(std::string name) {
  if (name != "=") name[0] = name[0] == '<' ? '>' : '<';
  return name;
}

ExprPtr ResolveComparison(Request& call) {
  const bool needs_order = call.name != "=";
  CommonTypeOf(call, needs_order);
  const bool is_literal_first = IsValue(*call.args[0]) && !IsValue(*call.args[1]);
  if (is_literal_first) return Call(Mirrored(call.name), {call.args[1], call.args[0]});
  if (ExprPtr narrow = WithNarrowLiteral(call.name, call.args[0], *call.args[1])) return narrow;
  MakeComparable(call, needs_order);
  const Relation relation = !needs_order            ? Relation::kEqual
                            : call.name.size() == 1 ? Relation::kLess
                                                    : Relation::kLessOrEqual;
  return call.Finish(arrow::boolean(),
                     [relation, first = call.name[0] == '>' ? 1 : 0](const Inputs& in) {
                       return Compare(relation, in.call.args[0]->type, in.columns[first],
                                      in.columns[1 - first], in.rows);
                     });
}

Column EqualOrBothNull(const Inputs& in) {
  Column result =
      Compare(Relation::kEqual, in.call.args[0]->type, in.columns[0], in.columns[1], in.rows);
  const Reader<Text> a(in.columns[0]);
  const Reader<Text> b(in.columns[1]);
  for (int64_t row = 0; row < in.rows; ++row) {
    if (a.IsNull(row) || b.IsNull(row)) result.as<bool>()[row] = a.IsNull(row) == b.IsNull(row);
  }
  return result;
}

Column Negated(const Column& truth) {
  const BlockFunction block =
      BlockOf<uint8_t, uint8_t, uint8_t>([](uint8_t value, uint8_t /*same*/, uint8_t& out) {
        out = value ^ 1;
        return uint8_t{0};
      });
  return *RunBlocks(block, truth, truth, 1, truth.size);
}

Resolver NullTest(bool wants_null) {
  return [wants_null](Request& call) {
    const auto test = [wants_null](const Inputs& in) -> Column {
      const Buffer& validity = in.columns[0].validity;
      const Column is_valid{
          .width = 1, .size = in.rows, .values = validity ? validity : Buffer::Filled(in.rows, 1)};
      return wants_null ? Negated(is_valid) : is_valid;
    };
    return call.Finish(arrow::boolean(), test, {.propagates_null = false});
  };
}

/// AND is decided by false, and OR by true.
Resolver Connective(bool decisive) {
  return [decisive](Request& call) {
    for (size_t i = 0; i < call.args.size(); ++i) call.Coerce(i, arrow::boolean());
    const auto control = [decisive](const Expr& expr, Scope& scope) {
      OpenRows open(scope, decisive, /*null_decides=*/false);
      for (const ExprPtr& term : expr.args) open.Apply(*term);
      return open.TakeTruth();
    };
    return MakeCall(call.name, arrow::boolean(), call.args,
                    {.traits = {.propagates_null = false}, .control = control});
  };
}

}  // namespace

void MakeComparable(Request& call, bool needs_order) {
  const TypePtr common = CommonTypeOf(call, needs_order);
  Exprs narrow = {call.args[0]};
  for (size_t i = 1; i < call.args.size() && narrow.back(); ++i) {
    narrow.push_back(Narrowed(call.args[i], call.type(0)));
  }
  if (narrow.back() && !IsFloat(common)) {
    call.args = std::move(narrow);
    return;
  }
  for (ExprPtr& arg : call.args) arg = FoldedIfPossible(CastTo(arg, common));
}

Family ComparisonFamily() {
  // clang-format off
  return {"Comparison", {
    {"=", {2}, "a, b", "", ResolveComparison},
    {"<", {2}, "a, b", "", ResolveComparison},
    {"<=", {2}, "a, b", "", ResolveComparison},
    {">", {2}, "a, b", "", ResolveComparison},
    {">=", {2}, "a, b", "", ResolveComparison},
    {"<=> equal_null", {2}, "a, b", "Whether they are equal or both NULL.",
     [](Request& call) {
       MakeComparable(call, /*needs_order=*/false);
       return call.Finish(arrow::boolean(), EqualOrBothNull, {.propagates_null = false});
     }},
    {"in", {2, kAnyNumber}, "value, candidate, ...", "", ResolveIn},
    {"and", {1, kAnyNumber}, "condition, ...", "", Connective(false)},
    {"or", {1, kAnyNumber}, "condition, ...", "", Connective(true)},
    {"not", {1}, "condition", "",
     [](Request& call) {
       call.Coerce(0, arrow::boolean());
       return call.Finish(arrow::boolean(),
                          [](const Inputs& in) { return Negated(in.columns[0]); });
     }},
    {"isnull", {1}, "value", "Whether it is NULL.", NullTest(true)},
    {"isnotnull", {1}, "value", "Whether it is not NULL.", NullTest(false)},
  }};
  // clang-format on
}

}  // namespace riffle
