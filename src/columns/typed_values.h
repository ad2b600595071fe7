#pragma once

#include <deque>

#include "columns/batch.h"
#include "riffle/column_traits.h"

// Riffle's side of riffle/column_traits.h.

namespace riffle {

/// Arrays of a fixed length become fixed-size lists only if that is asked for.
TypePtr ArrowTypeOf(const detail::TypeInfo& type, bool keeps_lengths = false);

/// Lays columns out for ColumnTraits::Read, and keeps what the views refer to.
class ColumnViews {
 public:
  /// `type` is one that ArrowTypeOf gives. A column of one row stands for `rows` equal ones.
  void Add(const Column& column, const arrow::DataType& type, int64_t rows);

  const detail::ColumnView* data() const { return views_.data(); }

 private:
  detail::ColumnView ViewOf(Column column, const arrow::DataType& type, int64_t rows);

  std::vector<detail::ColumnView> views_;
  std::deque<std::vector<detail::ColumnView>> children_;
  std::vector<Column> kept_;
};

/// Makes a column of what ColumnTraits::Append writes.
class ColumnBuilder {
 public:
  explicit ColumnBuilder(TypePtr type);
  ColumnBuilder(const ColumnBuilder&) = delete;
  ColumnBuilder& operator=(const ColumnBuilder&) = delete;

  const detail::ColumnSink& sink() const { return sink_; }

  /// Once, after this many values.
  Column Finish(int64_t rows);

 private:
  class Bytes final : public detail::ByteSink {
   public:
    Buffer Written() const;

   private:
    void Grow(size_t bytes) override;

    Buffer buffer_;
  };

  TypePtr type_;
  Bytes values_;
  Bytes valid_;
  Bytes text_;
  std::vector<std::unique_ptr<ColumnBuilder>> children_;
  std::vector<detail::ColumnSink> child_sinks_;
  detail::ColumnSink sink_{values_, valid_, text_, nullptr};
};

}  // namespace riffle
