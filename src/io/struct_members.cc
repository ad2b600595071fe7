#include "io/struct_members.h"

#include <arrow/type.h>

namespace riffle {

StructMembers::StructMembers(const arrow::FieldVector& columns, int first) {
  const auto add_members = [&](const arrow::Field& parent, int number) {
    if (parent.type()->id() != arrow::Type::STRUCT) return;
    first_of[number] = first + static_cast<int>(fields.size());
    for (const auto& member : parent.type()->fields()) {
      fields.push_back(arrow::field(parent.name() + '.' + member->name(), member->type()));
    }
  };
  for (int i = 0; i < columns.size(); ++i) add_members(*columns[i], i);
  for (int i = 0; i < fields.size(); ++i) add_members(*fields[i], first + i);
}

}  // namespace riffle
