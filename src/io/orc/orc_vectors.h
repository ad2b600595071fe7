#pragma once

#include <map>
#include <memory>

#include <orc/Type.hh>
#include <orc/Vector.hh>

#include "columns/batch.h"

// Converts between columns and liborc's vectors, whose numbers are all of 64 bits. In both ways
// `stored` is the ORC type that goes with `type` (orc_types.h).

namespace riffle {

/// Returns what keeps the vector's text alive.
Owner FillVector(const Column& column, const arrow::DataType& logical, const orc::Type& stored,
                 orc::ColumnVectorBatch& vector);

/// Keeps the dictionaries that it has seen, so each stream of batches needs its own.
class VectorReader {
 public:
  /// With `is_julian`, days before October 1582 are of that calendar, as Spark writes them.
  explicit VectorReader(bool is_julian) : is_julian_(is_julian) {}

  Column Read(const orc::ColumnVectorBatch& vector, int64_t rows, const arrow::DataType& type,
              const orc::Type& stored);

 private:
  Column ReadValues(const orc::ColumnVectorBatch& vector, int64_t rows, const arrow::DataType& type,
                    const orc::Type& stored);
  Column ReadCoded(const orc::EncodedStringVectorBatch& vector, int64_t rows);
  int64_t GregorianDay(int64_t day) const;

  bool is_julian_;
  std::map<std::shared_ptr<orc::StringDictionary>, std::shared_ptr<const Column>> dictionaries_;
};

}  // namespace riffle
