#include "expr/scope.h"

#include <arrow/type.h>

#include "base/error.h"
#include "base/hash.h"
#include "columns/take.h"
#include "expr/call.h"
#include "expr/evaluate.h"
#include "expr/types.h"

namespace riffle {
namespace {

bool IsAlike(const Evaluation::Node& a, const Evaluation::Node& b) {
  const Expr& x = *a.expr;
  const Expr& y = *b.expr;
  if (x.kind != Expr::kCall) return Same(x, y);
  if (a.args != b.args || x.name != y.name || x.detail != y.detail) return false;
  // Arguments that are built into the kernel have no nodes.
  return a.args.size() < std::max(x.args.size(), y.args.size()) ? Same(x, y)
                                                                : x.type->Equals(y.type);
}

std::string Spelled(const Column& column, int64_t row, const TypePtr& type) {
  constexpr size_t kMostBytes = 200;
  const Column value = column.Slice(column.size == 1 ? 0 : row, 1);
  if (value.IsNull(0)) return "NULL";
  const Column text = Evaluate(*CastTo(Literal(value, type), arrow::utf8()), Batch{1, {}});
  const std::string_view whole = text.BytesAt(0);
  const std::string shown =
      Printable(whole.substr(0, kMostBytes)) + (whole.size() > kMostBytes ? "..." : "");
  return IsString(type) || IsBinary(type) ? "'" + shown + "'" : shown;
}

void FailOnNewNull(const Inputs& in, const Column& result, const Explain& explain) {
  for (int64_t row = 0; row < in.rows; ++row) {
    if (!result.IsNull(row) || in.IsNull(row)) continue;
    std::vector<std::string> values;
    for (size_t i = 0; i < in.call.args.size(); ++i) {
      const Expr& arg = *in.call.args[i];
      values.push_back(Spelled(i < in.columns.size() ? in.columns[i] : arg.value, row, arg.type));
    }
    throw Error(explain(values));
  }
}

/// The entries of its dictionary that a coded column has, in order.
PoolVector<uint32_t> UsedEntries(const Column& coded) {
  const int64_t entries = coded.dictionary->size;
  const Buffer flags = Buffer::Filled(entries, 0);
  char* const is_used = flags.data();
  const uint32_t* const codes = coded.codes();
  const uint8_t* const valid = coded.valid();
  const int64_t step = std::max<int64_t>(entries, 256);
  for (int64_t first = 0; first < coded.size; first += step) {
    for (int64_t row = first, end = std::min(first + step, coded.size); row < end; ++row) {
      if (valid == nullptr || valid[row] != 0) is_used[codes[row]] = 1;
    }
    if (!flags.view().contains('\0')) break;
  }
  return RowsWhere(flags.view(), 1);
}

/// What a kernel gives for each entry of the dictionary of an argument. Text comes out coded.
Column ByCode(const Kernel& kernel, const Inputs& in, size_t place, const Column& dictionary) {
  Inputs entries{in.call, dictionary.size, in.columns};
  entries.columns[place] = dictionary;
  const Column results = kernel.compute(entries);
  return TypeOf(*in.call.type).kind == ColumnType::kText ? Recoded(results) : results;
}

/// The same, with some value or other for the entries that are not `used`.
Column ByUsedCode(const Kernel& kernel, const Inputs& in, size_t place, Rows used) {
  const Column& dictionary = *in.columns[place].dictionary;
  if (used.empty()) return Column::AllNull(TypeOf(*in.call.type), dictionary.size);
  PoolVector<uint32_t> results(dictionary.size, 0);
  for (uint32_t i = 0; i < used.size(); ++i) results[used[i]] = i;
  return Take(ByCode(kernel, in, place, Take(dictionary, used)), results);
}

}  // namespace

Evaluation::Node& Evaluation::Add(const Expr& expr) {
  Node*& known = by_address_[&expr];
  if (known != nullptr) {
    ++known->uses;
    return *known;
  }
  Node node{&expr};
  uint64_t hash = HashText(expr.name, expr.index);
  if (expr.kind == Expr::kLiteral) {
    if (!expr.value.IsNull(0)) hash = HashText(expr.value.BytesAt(0));
  } else if (expr.kind == Expr::kCall) {
    const KernelTraits& traits = expr.kernel->traits;
    node.can_fail = traits.can_fail || traits.null_is_error;
    for (size_t i = 0; i < std::min(expr.args.size(), traits.most_inputs); ++i) {
      Node& arg = Add(*expr.args[i]);
      node.args.push_back(&arg);
      node.can_fail |= arg.can_fail;
      node.is_light &= arg.is_light && !TypeOf(*arg.expr->type).is_variable();
      hash = Mix(hash + reinterpret_cast<uintptr_t>(&arg));
    }
  } else if (expr.kind != Expr::kColumn) {
    Fail("riffle left {} unbound, which is its own fault", ToString(expr));
  }
  for (auto [other, end] = by_hash_.equal_range(hash); other != end && known == nullptr; ++other) {
    if (IsAlike(node, *other->second)) known = other->second;
  }
  if (known == nullptr) {
    known = &nodes_.emplace_back(std::move(node));
    by_hash_.emplace(hash, known);
  }
  ++known->uses;
  return *known;
}

Scope::Scope(Evaluation& evaluation, int64_t first_row, int64_t rows)
    : evaluation_(evaluation),
      rows_(rows),
      rows_like_these_(evaluation.batch().rows),
      first_row_(first_row) {}

Scope::Scope(Scope& parent, Rows rows)
    : evaluation_(parent.evaluation_),
      rows_(std::ssize(rows)),
      rows_like_these_(parent.rows_like_these_ * rows_ / parent.rows_),
      parent_(&parent),
      parent_rows_(rows) {}

Column Scope::Get(const Expr& expr, Rows rows) {
  return std::ssize(rows) == rows_ ? Get(expr) : Scope(*this, rows).Get(expr);
}

bool Scope::ShouldNarrow(const Expr& expr, int64_t wanted) const {
  const Node& node = evaluation_.NodeOf(expr);
  if (node.can_fail) return wanted < rows_;
  return wanted * 8 < rows_ * (node.is_light ? 1 : 7);
}

Column Scope::Get(Node& node) {
  if (node.expr->kind == Expr::kLiteral) return node.expr->value;
  if (node.uses == 1) return Compute(node);
  if (const auto kept = kept_.find(&node); kept != kept_.end()) return kept->second;
  Column column = Compute(node);
  kept_.emplace(&node, column);
  return column;
}

Column Scope::Compute(Node& node) {
  const Expr& expr = *node.expr;
  if (parent_ != nullptr && (expr.kind == Expr::kColumn || parent_->kept_.contains(&node))) {
    const Column all = parent_->Get(node);
    return all.size == 1 ? all : Take(all, parent_rows_);
  }
  if (expr.kind == Expr::kColumn) {
    return evaluation_.batch().columns[expr.index].Slice(first_row_, rows_);
  }
  return expr.kernel->control ? expr.kernel->control(expr, *this) : Apply(node);
}

Column Scope::Apply(Node& node) {
  const Kernel& kernel = *node.expr->kernel;
  Inputs in{*node.expr, 1};
  in.columns.reserve(node.args.size());
  for (Node* arg : node.args) {
    const Column& column = in.columns.emplace_back(Get(*arg));
    in.rows = std::max(in.rows, column.size);
    if (!kernel.traits.propagates_null) continue;
    if (column.size > 1) {
      in.validity = BothValid(in.validity, column.validity);
    } else if (column.IsNull(0)) {
      return Column::AllNull(TypeOf(*node.expr->type), 1);
    }
  }
  std::optional<Column> result = ApplyToDictionary(node, in);
  if (!result) result = kernel.compute(in);
  if (kernel.traits.null_is_error && result->validity) {
    FailOnNewNull(in, *result, kernel.traits.null_is_error);
    result->validity = {};
  }
  result->validity = BothValid(result->validity, in.validity);
  return *std::move(result);
}

std::optional<Column> Scope::ApplyToDictionary(Node& node, const Inputs& in) const {
  const Kernel& kernel = *node.expr->kernel;
  const auto varies = [](const Column& column) { return column.size > 1; };
  if (!kernel.traits.propagates_null || std::ranges::count_if(in.columns, varies) != 1) return {};
  const auto coded = std::ranges::find_if(in.columns, varies);
  const size_t place = coded - in.columns.begin();
  // The entries that stand for a nested NULL are no values.
  if (coded->layout != Column::kCoded || IsNested(node.args[place]->expr->type)) return {};

  const auto is_fixed_for_batch = [&](const Node* arg) {
    return arg == node.args[place] || arg->expr->kind == Expr::kLiteral;
  };
  if (node.dictionary != coded->dictionary || !std::ranges::all_of(node.args, is_fixed_for_batch)) {
    if (coded->dictionary->size > rows_like_these_) return {};
    node.dictionary = coded->dictionary;
    if (kernel.traits.runs_user_code) {
      const PoolVector<uint32_t> used = UsedEntries(*coded);
      node.by_code = ByUsedCode(kernel, in, place, used);
      if (std::ssize(used) < coded->dictionary->size) node.dictionary = nullptr;
    } else {
      try {
        node.by_code = ByCode(kernel, in, place, *coded->dictionary);
      } catch (const Error&) {
        node.by_code.reset();  // No row may have that entry.
      }
    }
  }
  if (!node.by_code) return {};
  return Take(*node.by_code, Rows(coded->codes(), coded->size));
}

}  // namespace riffle
