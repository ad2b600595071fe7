#pragma once

#include <map>
#include <vector>

#include <arrow/type_fwd.h>

namespace riffle {

/// The members of a table's structs, and of the structs in those, as columns of their own. They are
/// numbered from `first`, which follows the table's columns.
struct StructMembers {
  StructMembers() = default;
  StructMembers(const arrow::FieldVector& columns, int first);

  arrow::FieldVector fields;  ///< Named as in point.x.

  /// For each column or member that is a struct, the number of its first member. The others follow.
  std::map<int, int> first_of;
};

}  // namespace riffle
