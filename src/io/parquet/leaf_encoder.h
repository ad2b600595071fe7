#pragma once

#include "io/parquet/levels.h"
#include "io/parquet/page_writer.h"
#include "io/parquet/stored_form.h"

namespace riffle {

/// Encodes a flat column, or one leaf of a nested one.
class LeafEncoder : public ChunkEncoder {
 public:
  explicit LeafEncoder(CodecChoice codec) : pages_(codec) {}

  /// Makes one page of the values, of which there may be none.
  void AddLeveled(const Column& values, PageLevels levels) {
    pages_.UseLevels(std::move(levels));
    Add(values);
  }

 protected:
  PageWriter pages_;
};

/// These two choose an encoding from their first values and `expected_rows`.
std::unique_ptr<LeafEncoder> NumberEncoder(StoredForm form, int64_t expected_rows,
                                           CodecChoice codec);
std::unique_ptr<LeafEncoder> TextEncoder(int64_t expected_rows, CodecChoice codec);
std::unique_ptr<LeafEncoder> BooleanEncoder(CodecChoice codec);

/// Takes lists, structs and maps apart, for the encoders of their leaves.
std::unique_ptr<ChunkEncoder> NestedEncoder(std::shared_ptr<arrow::Field> field,
                                            std::vector<std::unique_ptr<LeafEncoder>> leaves);

}  // namespace riffle
