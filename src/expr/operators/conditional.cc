#include <cmath>

#include <arrow/type.h>

#include "base/error.h"
#include "columns/take.h"
#include "expr/evaluate.h"
#include "expr/families.h"
#include "expr/operators/compare.h"
#include "expr/row_wise.h"
#include "expr/scope.h"
#include "expr/types.h"

namespace riffle {
namespace {

/// Builds a column from pieces that each serve some of its rows.
class Patchwork {
 public:
  explicit Patchwork(int64_t rows) : places_(rows) {}

  /// `values` has one for each of `rows`, or one for all. A later piece overrides an earlier one.
  void Add(Column values, Rows rows) {
    const uint32_t step = values.size == 1 ? 0 : 1;
    uint32_t place = size_;
    for (const uint32_t row : rows) places_[row] = std::exchange(place, place + step);
    size_ += values.size;
    pieces_.push_back(std::move(values));
  }

  Column Finish(const TypePtr& type) const {
    const Column values = Concatenate(pieces_);
    const bool has_few_texts = TypeOf(*type).kind == ColumnType::kText && size_ == pieces_.size();
    return Take(has_few_texts ? Recoded(values) : values, places_);
  }

 private:
  PoolVector<uint32_t> places_;
  std::vector<Column> pieces_;
  uint32_t size_ = 0;
};

/// Moves the rows that have a flag, one for each or one for all, out of `rows`.
PoolVector<uint32_t> TakeFlagged(PoolVector<uint32_t>& rows, const Buffer& flags) {
  if (flags.size() == 1) {
    return *flags.data() != 0 ? std::exchange(rows, {}) : PoolVector<uint32_t>();
  }
  if (rows.back() + 1 == rows.size()) {
    rows = RowsWhere(flags.view(), 0);
    return RowsWhere(flags.view(), 1);
  }
  PoolVector<uint32_t> taken(rows.size());
  const uint8_t* flag = flags.as<uint8_t>();
  uint32_t* flagged = taken.data();
  uint32_t* other = rows.data();
  for (const uint32_t row : rows) {
    *flagged = *other = row;
    flagged += *flag;
    other += *flag++ ^ 1;
  }
  taken.resize(flagged - taken.data());
  rows.resize(other - rows.data());
  return taken;
}

/// Whether a CASE gives one value or NULL, and that value costs little for rows that do not want
/// it.
bool OnlyMasks(const Expr& call, const Scope& scope) {
  const Expr& last = *call.args.back();
  const bool is_null_otherwise =
      call.args.size() == 2 ||
      (call.args.size() == 3 && last.kind == Expr::kLiteral && last.value.IsNull(0));
  return is_null_otherwise && !TypeOf(*call.type).is_variable() && !RunsUserCode(*call.args[1]) &&
         !scope.ShouldNarrow(*call.args[1], scope.rows() / 2);
}

Column Case(const Expr& call, Scope& scope) {
  if (OnlyMasks(call, scope)) {
    const Column truth = Broadcast(scope.Get(*call.args[0]), scope.rows());
    Column values = Broadcast(scope.Get(*call.args[1]), scope.rows());
    const Buffer chosen = BothValid(truth.values, truth.validity);
    if (chosen.view().contains('\0')) {
      values.validity = BothValid(values.validity, chosen);
    }
    return values;
  }
  Patchwork result(scope.rows());
  PoolVector<uint32_t> left = FirstRows(scope.rows());
  for (size_t i = 0; i < call.args.size() && !left.empty(); i += 2) {
    const bool is_otherwise = i + 1 == call.args.size();
    PoolVector<uint32_t> chosen;
    if (is_otherwise) {
      chosen.swap(left);
    } else {
      const Column truth = scope.Get(*call.args[i], left);
      chosen = TakeFlagged(left, BothValid(truth.values, truth.validity));
    }
    const Expr& value = *call.args[is_otherwise ? i : i + 1];
    if (std::ssize(chosen) == scope.rows()) return scope.Get(value);
    if (!chosen.empty()) result.Add(scope.Get(value, chosen), chosen);
  }
  if (!left.empty()) result.Add(Column::AllNull(TypeOf(*call.type), 1), left);
  return result.Finish(call.type);
}

/// Each argument serves the rows that are left, and settles those that `settled` flags; if that
/// gives no flags, all.
template <class Settled>
Column FirstThatSettles(const Expr& call, Scope& scope, const Settled& settled) {
  Patchwork result(scope.rows());
  PoolVector<uint32_t> left = FirstRows(scope.rows());
  for (size_t i = 0; i < call.args.size() && !left.empty(); ++i) {
    Column values = scope.Get(*call.args[i], left);
    const Buffer flags = i + 1 < call.args.size() ? settled(values) : Buffer();
    if (!flags && std::ssize(left) == scope.rows()) return values;
    result.Add(values, left);
    if (!flags) break;
    TakeFlagged(left, flags);
  }
  return result.Finish(call.type);
}

Column Coalesce(const Expr& call, Scope& scope) {
  return FirstThatSettles(call, scope, [](const Column& values) { return values.validity; });
}

Column FirstThatIsNotNan(const Expr& call, Scope& scope) {
  return FirstThatSettles(call, scope, [](const Column& values) {
    Buffer flags = Buffer::Allocate(values.size);
    for (int64_t row = 0; row < values.size; ++row) {
      const double x = values.width == 4 ? values.as<float>()[row] : values.as<double>()[row];
      flags.as<bool>()[row] = values.IsNull(row) || !std::isnan(x);
    }
    return flags;
  });
}

ExprPtr Controlled(const std::string& name, const TypePtr& type, const Exprs& args,
                   Kernel::Control control) {
  return MakeCall(name, type, args,
                  {.traits = {.propagates_null = false}, .control = std::move(control)});
}

ExprPtr ResolveCase(Request& call) {
  std::vector<int> results;
  for (int i = 0; i < std::ssize(call.args); ++i) {
    if (i % 2 == 1 || i + 1 == std::ssize(call.args)) {
      results.push_back(i);
    } else if (call.type(i)->id() == arrow::Type::BOOL || IsVoid(call.type(i))) {
      call.Coerce(i, arrow::boolean());
    } else {
      Fail("a condition of {} must be BOOLEAN, not {}", call.name, SqlName(*call.type(i)));
    }
  }
  const TypePtr type = call.Unify(results);
  return Controlled("case", type, call.args, Case);
}

ExprPtr ResolveCoalesce(Request& call) {
  const TypePtr type = call.Unify();
  return Controlled("coalesce", type, call.args, Coalesce);
}

ExprPtr ResolveNullIf(Request& call) {
  const ExprPtr equal = Call("=", {ColumnRef(0, call.type(0)), ColumnRef(1, call.type(1))});
  const auto compute = [equal](const Inputs& in) {
    Column result = in.Expanded(0);
    const Column truth = Evaluate(*equal, {in.rows, {result, in.Expanded(1)}});
    const Buffer kept = Buffer::Allocate(in.rows);
    for (int64_t row = 0; row < in.rows; ++row) {
      kept.as<bool>()[row] = !result.IsNull(row) && (truth.IsNull(row) || !truth.as<bool>()[row]);
    }
    result.validity = kept;
    return result;
  };
  return call.Finish(call.type(0), compute,
                     {.propagates_null = false, .can_fail = CanFail(*equal)});
}

Resolver Extreme(bool wants_greatest) {
  const auto compute = [wants_greatest](const Inputs& in) {
    const TypePtr& type = in.call.type;
    Column best = in.Expanded(0);
    for (size_t i = 1; i < in.columns.size(); ++i) {
      const Column next = in.Expanded(i);
      const Column wins = wants_greatest ? Compare(Relation::kLess, type, best, next, in.rows)
                                         : Compare(Relation::kLess, type, next, best, in.rows);
      PoolVector<uint32_t> places(in.rows);
      for (int64_t row = 0; row < in.rows; ++row) {
        const bool takes_next = best.IsNull(row) || (!next.IsNull(row) && wins.as<bool>()[row]);
        places[row] = takes_next ? in.rows + row : row;
      }
      best = Take(Concatenate(std::array{best, next}), places);
    }
    return best;
  };
  return [compute](Request& call) {
    for (ExprPtr& arg : call.args) {
      if (IsFloat(arg->type)) arg = CastTo(arg, SparkType(arg->type));
    }
    const TypePtr type = call.Unify();
    if (!IsOrderable(*type)) call.Reject(0, "of a type that has an order");
    return call.Finish(type, compute, {.propagates_null = false});
  };
}

ExprPtr ResolveNanvl(Request& call) {
  const bool are_floats =
      call.type(0)->id() == arrow::Type::FLOAT && call.type(0)->Equals(call.type(1));
  for (const int i : {0, 1}) call.Coerce(i, are_floats ? arrow::float32() : arrow::float64());
  return Controlled("nanvl", call.type(0), call.args, FirstThatIsNotNan);
}

ExprPtr ResolveIsNan(Request& call) {
  call.Coerce(0, arrow::float64());
  const ExprPtr test =
      call.Finish(arrow::boolean(), RowKernel([](double x) { return std::isnan(x); }));
  return Call("coalesce", {test, BoolLiteral(false)});
}

ExprPtr ResolveRaiseError(Request& call) {
  call.Coerce(0, arrow::utf8());
  const auto raise = [](const Inputs& in) -> Column {
    const Column& message = in.columns[0];
    throw Error(message.IsNull(0) ? "raise_error(NULL)" : Printable(message.BytesAt(0)));
  };
  return call.Finish(arrow::null(), raise, {.propagates_null = false, .can_fail = true});
}

}  // namespace

Family ConditionalFamily() {
  // clang-format off
  return {"Conditional", {
    {"case", {2, kAnyNumber}, "condition, result, ... [, otherwise]", "", ResolveCase},
    {"if", {3}, "condition, a, b", "`a` if the condition is true, or else `b`.", ResolveCase},
    {"coalesce", {1, kAnyNumber}, "value, ...", "The first value that is not NULL.",
     ResolveCoalesce},
    {"nvl ifnull", {2}, "a, b", "`a`, or `b` if `a` is NULL.", ResolveCoalesce},
    {"nvl2", {3}, "value, a, b", "`a` if the value is not NULL, or else `b`.",
     [](Request& call) {
       call.args[0] = Call("isnotnull", {call.args[0]});
       return ResolveCase(call);
     }},
    {"nullif", {2}, "a, b", "`a`, or NULL if it equals `b`.", ResolveNullIf},
    {"nullifzero", {1}, "x", "`x`, or NULL if it is 0.",
     [](Request& call) { return Call("nullif", {call.args[0], IntLiteral(0)}); }},
    {"zeroifnull", {1}, "x", "`x`, or 0 if it is NULL.",
     [](Request& call) { return Call("coalesce", {call.args[0], IntLiteral(0)}); }},
    {"isnan", {1}, "x", "Whether it is NaN; false for NULL.", ResolveIsNan},
    {"nanvl", {2}, "a, b", "`a`, or `b` if `a` is NaN.", ResolveNanvl},
    {"greatest", {2, kAnyNumber}, "a, b, ...", "The greatest value that is not NULL.",
     Extreme(true)},
    {"least", {2, kAnyNumber}, "a, b, ...", "The least value that is not NULL.", Extreme(false)},
    {"raise_error", {1}, "message", "Fails with the message.", ResolveRaiseError},
    {"assert_true", {1, 2}, "condition [, message]",
     "NULL if the condition is true; fails otherwise.",
     [](Request& call) {
       const ExprPtr message =
           call.args.size() > 1 ? call.args[1] : TextLiteral("assert_true failed");
       return Call("if",
                   {call.args[0], NullLiteral(arrow::null()), Call("raise_error", {message})});
     }},
  }};
  // clang-format on
}

}  // namespace riffle
