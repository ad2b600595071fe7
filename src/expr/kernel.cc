#include "expr/kernel.h"

#include <fmt/args.h>

#include "base/error.h"
#include "base/simd.h"
#include "columns/take.h"
#include "columns/text_dictionary.h"
#include "expr/call.h"
#include "expr/decimal.h"
#include "expr/evaluate.h"

namespace riffle {
namespace {

RIFFLE_SIMD void And(const char* __restrict a, const char* __restrict b, char* __restrict out,
                     size_t count) {
  for (size_t i = 0; i < count; ++i) out[i] = static_cast<char>(a[i] & b[i]);
}

}  // namespace

Column Inputs::Expanded(size_t i) const { return Broadcast(columns[i], rows); }

Explain Message(std::string format) {
  return [format = std::move(format)](const std::vector<std::string>& values) {
    fmt::dynamic_format_arg_store<fmt::format_context> store;
    for (const std::string& value : values) store.push_back(value);
    return fmt::vformat(format, store);
  };
}

ExprPtr MakeCall(std::string name, TypePtr type, Exprs args, Kernel kernel, std::string detail) {
  for (ExprPtr& arg : args) arg = FoldedIfPossible(arg);
  return std::make_shared<Expr>(Expr{.kind = Expr::kCall,
                                     .type = std::move(type),
                                     .name = std::move(name),
                                     .detail = std::move(detail),
                                     .args = std::move(args),
                                     .kernel = std::make_shared<Kernel>(std::move(kernel))});
}

ExprPtr Fold(const ExprPtr& constant) {
  if (constant->kind == Expr::kLiteral) return constant;
  return Literal(Decoded(Evaluate(*constant, Batch{1, {}})), constant->type);
}

ExprPtr FoldedIfPossible(const ExprPtr& value) {
  if (!IsConstant(*value) || RunsUserCode(*value)) return value;
  try {
    return Fold(value);
  } catch (const Error&) {
    return value;  // It is an error only if some row gets there.
  }
}

bool CanFail(const Expr& expr) {
  if (expr.kind != Expr::kCall) return false;
  return expr.kernel->traits.can_fail || expr.kernel->traits.null_is_error ||
         std::ranges::any_of(expr.args, [](const ExprPtr& arg) { return CanFail(*arg); });
}

bool PropagatesNull(const Expr& call) {
  if (call.kind != Expr::kCall || !call.kernel->traits.propagates_null) return false;
  for (size_t i = call.kernel->traits.most_inputs; i < call.args.size(); ++i) {
    if (call.args[i]->value.IsNull(0)) return false;
  }
  return true;
}

bool RunsUserCode(const Expr& expr) {
  if (expr.kind != Expr::kCall) return false;
  return expr.kernel->traits.runs_user_code ||
         std::ranges::any_of(expr.args, [](const ExprPtr& arg) { return RunsUserCode(*arg); });
}

bool IsDeterministic(const Expr& expr) {
  if (expr.kind != Expr::kCall) return true;
  return expr.kernel->traits.is_deterministic &&
         std::ranges::all_of(expr.args, [](const ExprPtr& arg) { return IsDeterministic(*arg); });
}

Column Broadcast(const Column& column, int64_t rows) {
  if (column.size == rows) return column;
  Column all;
  if (column.layout == Column::kFixed) {
    all = Column::Fixed(column.width, rows);
    char* out = all.values.data();
    const size_t bytes = all.values.size();
    std::memcpy(out, column.values.data(), std::min<size_t>(column.width, bytes));
    for (size_t done = column.width; done < bytes; done *= 2) {
      std::memcpy(out + done, out, std::min(done, bytes - done));
    }
  } else {
    Column entry = Decoded(column);
    entry.validity = {};
    all = Column::Coded(rows, std::make_shared<Column>(entry));
    std::memset(all.values.data(), 0, all.values.size());
  }
  if (column.IsNull(0)) all.validity = Buffer::Filled(rows, 0);
  return all;
}

Column Recoded(const Column& text) {
  TextDictionary dictionary;
  const PoolVector<uint32_t> codes = dictionary.AddAll(Decoded(text));
  Column coded = Column::Coded(text.size, dictionary.ToColumn());
  std::ranges::copy(codes, coded.codes());
  coded.validity = text.validity;
  return coded;
}

ExprPtr WholeLiteral(Int128 value, TypePtr type) {
  Column column = Column::Fixed(TypeOf(*type).width, 1);
  SetInteger(column, 0, value);
  return Literal(std::move(column), std::move(type));
}

Buffer BothValid(const Buffer& a, const Buffer& b) {
  if (!a || !b || a.data() == b.data()) return a ? a : b;
  Buffer both = Buffer::Allocate(a.size());
  And(a.data(), b.data(), both.data(), a.size());
  return both;
}

}  // namespace riffle
