#pragma once

#include <string>
#include <vector>

#include <arrow/type_fwd.h>

#include "columns/column_type.h"

// How the columns of files that differ become those of one table.

namespace riffle {

/// For each of `wanted`, its place in `given` or -1. Fields of one name are matched in their order,
/// and those that are then left over without regard to case.
std::vector<int> MatchFields(const arrow::FieldVector& wanted, const arrow::FieldVector& given);

/// `type` with the members of its structs named as those of `model` that they match.
TypePtr SpeltLike(const TypePtr& type, const TypePtr& model);

/// The type that holds the values of both unchanged; null if there is none.
TypePtr MergedType(const TypePtr& a, const TypePtr& b);

/// Merges schemas by column name. The first spelling of a name stays.
class SchemaMerger {
 public:
  /// Fails on a conflict, and names both files.
  void Add(const arrow::Schema& schema, const std::string& file);

  const arrow::FieldVector& fields() const { return fields_; }

 private:
  struct Origin {
    TypePtr type;
    std::string file;
  };

  arrow::FieldVector fields_;
  std::vector<std::vector<Origin>> origins_;  // Of each field, the files that have shaped its type.
};

}  // namespace riffle
