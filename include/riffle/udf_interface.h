#pragma once

#include <memory>

#include "riffle/column_traits.h"

// What riffle calls a user's function through. The user's program or plugin holds the code.

#ifndef __GLIBCXX__
#error "riffle's user functions must be built with libstdc++"
#endif

namespace riffle::detail {

/// Counts the changes to this file, column_traits.h, and the types of udf.h and udf_arrow.h.
inline constexpr int kPluginApiVersion = 1;

struct Arguments {
  bool IsLive(size_t row) const { return live == nullptr || live[row] != 0; }

  const ColumnView* columns;
  const uint8_t* live;  ///< 0 for the rows to pass over. May be null if there are none.
  size_t rows;
};

struct Signature {
  std::span<const TypeInfo> parameters;
  TypeInfo result;
};

class ScalarCode {
 public:
  virtual ~ScalarCode() = default;
  virtual Signature signature() const = 0;

  /// Writes a value, or a NULL's filling, for each row.
  virtual void Compute(const Arguments& arguments, const ColumnSink& results) const = 0;
};

/// The states of some groups. Row i belongs to groups[i]; with null for `groups`, all belong to 0.
class GroupStates {
 public:
  virtual ~GroupStates() = default;
  virtual void Grow(size_t groups) = 0;
  virtual void Update(const Arguments& arguments, const uint32_t* groups) = 0;
  virtual void Merge(const ColumnView& saved, size_t rows, const uint32_t* groups) = 0;
  virtual void Save(const ColumnSink& saved) const = 0;

  /// The memory that they take, found by a walk through all of it.
  virtual size_t Measure() const = 0;
};

class AggregateCode {
 public:
  virtual ~AggregateCode() = default;
  virtual Signature signature() const = 0;

  /// The bytes of every saved state; 0 if they vary, and are then held as text.
  virtual size_t saved_width() const = 0;

  virtual std::unique_ptr<GroupStates> NewStates() const = 0;
  virtual void Finish(const ColumnView& saved, size_t rows, const ColumnSink& results) const = 0;
};

}  // namespace riffle::detail
