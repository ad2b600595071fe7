#pragma once

#include "expr/row_wise.h"

namespace riffle {

/// What is made of a text argument, such as a pattern, for a mutable row-wise lambda. A constant
/// is prepared once, and fails at once; other text is prepared whenever it changes.
template <class T>
class Prepared {
 public:
  using Make = std::function<T(Text)>;

  /// Coerces argument i to text.
  Prepared(
      Request& call, size_t i, Make make = [](Text text) { return T(text); })
      : make_(std::move(make)) {
    call.Coerce(i, SqlTypeOf<Text>());
    argument_ = call.args[i] = FoldedIfPossible(call.args[i]);
    if (is_constant() && !argument_->value.IsNull(0)) (*this)(argument_->value.BytesAt(0));
  }

  bool is_constant() const { return argument_->kind == Expr::kLiteral; }

  const T& operator()(Text text) {
    const bool is_same = text.data() == text_.data() && text.size() == text_.size();
    if (!value_ || (!is_same && text != text_)) value_ = std::make_shared<const T>(make_(text));
    text_ = text;
    return *value_;
  }

 private:
  Make make_;
  ExprPtr argument_;
  Text text_;  // Of the batch, which outlives its copy of the lambda.
  std::shared_ptr<const T> value_;
};

}  // namespace riffle
