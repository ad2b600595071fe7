#include "expr/window/window_functions.h"

#include <arrow/type.h>

#include "base/error.h"
#include "columns/civil_time.h"
#include "expr/decimal.h"
#include "expr/types.h"

namespace riffle {
namespace {

using Bound = WindowFrame::Bound;

struct WindowFunction {
  const char* name;
  Function::Arity arity;
  std::optional<Ranking> ranking;
  const char* parameters;
  const char* meaning;
};

constexpr std::array<WindowFunction, 9> kFunctions{{
    {"row_number", {0}, Ranking::kRowNumber, "", "Counts a partition's rows from 1."},
    {"rank", {0, kAnyNumber}, Ranking::kRank, "", "1 and the number of rows that sort earlier."},
    {"dense_rank", {0, kAnyNumber}, Ranking::kDenseRank, "", "The rank without gaps after ties."},
    {"percent_rank", {0, kAnyNumber}, Ranking::kPercentRank, "", "The rank, scaled from 0 to 1."},
    {"cume_dist", {0}, Ranking::kCumeDist, "", "The share of rows that do not sort later."},
    {"ntile", {0, 1}, Ranking::kNtile, "count", "Which of that many even parts the row is in."},
    {"lag", {1, 3}, {}, "value [, rows [, otherwise]]", "The value of an earlier row."},
    {"lead", {1, 3}, {}, "value [, rows [, otherwise]]", "The value of a later row."},
    {"nth_value", {2}, {}, "value, n", "The value of the frame's nth row, from 1."},
}};

const WindowFunction* Find(const std::string& name) {
  const auto* found = std::ranges::find(kFunctions, name, &WindowFunction::name);
  return found == kFunctions.end() ? nullptr : found;
}

bool HasOffset(const Bound& bound) {
  return bound.kind == Bound::kPreceding || bound.kind == Bound::kFollowing;
}

/// As a literal that can be added to the key.
ExprPtr RangeOffset(const ExprPtr& offset, const TypePtr& key) {
  const TypePtr& given = offset->type;
  if (IsNumber(key) && (IsNumber(given) || IsString(given))) {
    return Fold(CastTo(offset, SparkType(key)));
  }
  if (IsDate(key) && IsInteger(given)) return Fold(CastTo(offset, arrow::int32()));
  if (IsDate(key) && IsDayTimeInterval(given) && IntegerOf(*offset) % kMicrosPerDay == 0) {
    return IntLiteral(static_cast<int32_t>(IntegerOf(*offset) / kMicrosPerDay));
  }
  const bool suits = IsYearMonthInterval(given)
                         ? IsMoment(key) || IsYearMonthInterval(key)
                         : IsDayTimeInterval(given) && (IsTimestamp(key) || IsDayTimeInterval(key));
  if (!suits) {
    Fail("a RANGE frame ordered by {} cannot have an offset of type {}", SqlName(*key),
         SqlName(*given));
  }
  return offset;
}

void ResolveOffset(Bound& bound, bool by_rows, const std::vector<TypePtr>& order_types) {
  if (!HasOffset(bound)) return;
  if (!IsConstant(*bound.offset)) Fail("the offset of a window frame must be a constant");
  bound.offset = Fold(bound.offset);
  if (bound.offset->value.IsNull(0)) Fail("the offset of a window frame cannot be NULL");
  if (by_rows) {
    if (!IsInteger(bound.offset->type)) {
      Fail("the offset of a ROWS frame must be an INT, not {}", SqlName(*bound.offset->type));
    }
    bound.offset = Fold(CastTo(bound.offset, arrow::int32()));
  } else if (order_types.size() == 1) {
    bound.offset = RangeOffset(bound.offset, order_types[0]);
  } else {
    Fail("a RANGE frame with an offset needs one ORDER BY key, not {}", order_types.size());
  }
}

WindowFrame ResolveFrame(WindowFrame frame, const std::vector<TypePtr>& order_types) {
  if (frame.start.kind == Bound::kUnboundedFollowing) {
    Fail("a window frame cannot start at UNBOUNDED FOLLOWING");
  }
  if (frame.end.kind == Bound::kUnboundedPreceding) {
    Fail("a window frame cannot end at UNBOUNDED PRECEDING");
  }
  if (IsWholePartition(frame)) frame.by_rows = true;
  if (!frame.by_rows && order_types.empty()) Fail("a RANGE frame needs an ORDER BY");
  ResolveOffset(frame.start, frame.by_rows, order_types);
  ResolveOffset(frame.end, frame.by_rows, order_types);
  if (!HasOffset(frame.start) || !HasOffset(frame.end)) return frame;

  if (!frame.start.offset->type->Equals(frame.end.offset->type)) {
    Fail("the offsets of a window frame have different types, {} and {}",
         SqlName(*frame.start.offset->type), SqlName(*frame.end.offset->type));
  }
  const auto signed_offset = [](const Bound& bound) {
    return bound.kind == Bound::kPreceding ? Call("negative", {bound.offset}) : bound.offset;
  };
  if (IntegerOf(*Fold(Call(">", {signed_offset(frame.start), signed_offset(frame.end)}))) != 0) {
    Fail("a window frame cannot start after its end");
  }
  return frame;
}

/// Makes argument i a literal, which it adds if there is none.
int32_t CountArgument(Request& request, size_t i, int32_t least) {
  if (request.args.size() == i) request.args.push_back(IntLiteral(1));
  const std::optional<int32_t> count = request.ConstantInt(i);
  if (!count) Fail("argument {} of {} cannot be NULL", i + 1, request.name);
  if (*count < least) {
    Fail("argument {} of {} must be at least {}, not {}", i + 1, request.name, least, *count);
  }
  return *count;
}

/// The frame holds the rows that lag or lead counts through.
WindowFrame ResolveShift(Request& request) {
  const int32_t rows = CountArgument(request, 1, INT32_MIN);
  if (request.args.size() == 3) request.Coerce(2, request.type(0));
  if (rows == 0) return {true, {Bound::kCurrentRow}, {Bound::kCurrentRow}};
  if ((rows > 0) == (request.name == "lag")) {
    return {true, {Bound::kUnboundedPreceding}, {Bound::kPreceding, IntLiteral(1)}};
  }
  return {true, {Bound::kFollowing, IntLiteral(1)}, {Bound::kUnboundedFollowing}};
}

WindowCall ResolveOwn(const WindowFunction& function, AggregateCall call,
                      const std::optional<WindowFrame>& frame) {
  if (std::ssize(call.args) < function.arity.least || std::ssize(call.args) > function.arity.most) {
    Fail("{0} is called as {0}({1})", call.name, function.parameters);
  }
  if (call.filter) Fail("{} does not take FILTER", call.name);
  if (!call.within_group.empty()) Fail("{} does not take WITHIN GROUP", call.name);
  if (call.ignore_nulls && function.ranking) Fail("{} does not take IGNORE NULLS", call.name);

  Request request{call.name, std::move(call.args)};
  WindowFrame own = frame.value_or(WindowFrame{});
  if (function.ranking) {
    const bool by_rows = function.ranking != Ranking::kCumeDist;
    if (frame && (own.by_rows != by_rows || own.start.kind != Bound::kUnboundedPreceding ||
                  own.end.kind != Bound::kCurrentRow)) {
      Fail("{} does not take a window frame", call.name);
    }
    own.by_rows = by_rows;
    if (function.ranking == Ranking::kNtile) {
      CountArgument(request, 0, 1);
    } else {
      request.args.clear();
    }
    const bool is_share = !by_rows || function.ranking == Ranking::kPercentRank;
    call.type = is_share ? arrow::float64() : arrow::int32();
  } else {
    call.type = request.type(0);
    if (call.name == "nth_value") {
      CountArgument(request, 1, 1);
    } else if (frame) {
      Fail("{} does not take a window frame", call.name);
    } else {
      own = ResolveShift(request);
    }
  }
  call.args = std::move(request.args);
  return {std::move(call), own};
}

}  // namespace

bool IsWindowFunction(const std::string& name) { return Find(name) != nullptr; }

WindowCall ResolveWindowCall(AggregateCall call, const std::optional<WindowFrame>& frame,
                             const std::vector<TypePtr>& order_types) {
  if (call.distinct) Fail("DISTINCT is not supported in a window function");
  std::optional<WindowFrame> given;
  if (frame) given = ResolveFrame(*frame, order_types);
  if (const WindowFunction* function = Find(call.name)) {
    if (order_types.empty()) Fail("{} needs a window with an ORDER BY", call.name);
    return ResolveOwn(*function, std::move(call), given);
  }
  if (!call.function && !IsAggregateFunction(call.name)) {
    Fail("{} is not a window or aggregate function", call.name);
  }
  const WindowFrame whole{true, {Bound::kUnboundedPreceding}, {Bound::kUnboundedFollowing}};
  const WindowFrame used = given.value_or(order_types.empty() ? whole : WindowFrame{});
  const bool has_own_order = call.name == "median" || !call.within_group.empty();
  if (has_own_order && (!order_types.empty() || !IsWholePartition(used))) {
    Fail("the window of {} cannot have an ORDER BY or a frame", call.name);
  }
  return {ResolveAggregate(std::move(call)), used};
}

std::optional<Ranking> RankingOf(const WindowCall& resolved) {
  const WindowFunction* function = Find(resolved.call.name);
  return function == nullptr ? std::nullopt : function->ranking;
}

std::optional<RowChoice> RowChoiceOf(const WindowCall& resolved) {
  const AggregateCall& call = resolved.call;
  if (call.name == "nth_value") {
    return RowChoice{call.args[0], false, IntegerOf(*call.args[1]) - 1, call.ignore_nulls};
  }
  if (call.name != "lag" && call.name != "lead") return std::nullopt;
  const int64_t rows = std::abs(IntegerOf(*call.args[1]));
  return RowChoice{.value = call.args[0],
                   .from_end = resolved.frame.start.kind == Bound::kUnboundedPreceding,
                   .skipped = std::max<int64_t>(rows - 1, 0),
                   .ignore_nulls = call.ignore_nulls && rows > 0,
                   .otherwise = call.args.size() == 3 ? call.args[2] : nullptr};
}

bool IsWholePartition(const WindowFrame& frame) {
  return frame.start.kind == Bound::kUnboundedPreceding &&
         frame.end.kind == Bound::kUnboundedFollowing;
}

int64_t IntegerOf(const Expr& literal) { return static_cast<int64_t>(IntegerAt(literal.value, 0)); }

Family WindowFamily() {
  Family family{"Windows", {}, FunctionSummary::kWindow};
  family.functions.reserve(kFunctions.size());
  for (const WindowFunction& f : kFunctions) {
    family.functions.push_back({f.name, f.arity, f.parameters, f.meaning, nullptr});
  }
  return family;
}

}  // namespace riffle
