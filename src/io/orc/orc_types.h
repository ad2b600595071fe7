#pragma once

#include <memory>
#include <set>

#include <orc/Type.hh>

#include "columns/column_type.h"

namespace riffle {

/// A struct of the columns, in types that Spark reads. A column that would be read back as another
/// type has its own in an attribute. Refuses by name one that ORC cannot hold.
std::unique_ptr<orc::Type> OrcTypeOf(const arrow::Schema& schema);

/// The types that Spark reads, unless riffle wrote others down. The timestamps whose ids are in
/// `fine_timestamps` keep their nanoseconds.
SchemaPtr SchemaOf(const orc::Type& root, const std::set<uint64_t>& fine_timestamps);

bool IsTimestamp(const orc::Type& type);

}  // namespace riffle
