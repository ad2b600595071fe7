#include <bit>
#include <numeric>

#include <arrow/type.h>

#include "base/error.h"
#include "columns/nested_values.h"
#include "columns/take.h"
#include "io/parquet/leaf_encoder.h"
#include "io/parquet/rle.h"

namespace riffle {
namespace {

/// The slots on the way down to a leaf.
struct Descent {
  Levels levels;
  PoolVector<uint32_t> open;  ///< The slot of each value at this depth; the others have ended.
  uint32_t repetition = 0;    ///< The greatest levels so far.
  uint32_t definition = 0;
};

void PassNulls(const Column& values, Descent& descent) {
  PoolVector<uint32_t>& open = descent.open;
  if (values.validity) {
    size_t kept = 0;
    for (size_t i = 0; i < open.size(); kept += values.valid()[i++]) open[kept] = open[i];
    open.resize(kept);
  }
  ++descent.definition;
  for (const uint32_t slot : open) ++descent.levels.definition[slot];
}

/// Each open slot becomes one for each element of its list, or ends if that is empty.
Descent EnterLists(const Descent& outer, Rows offsets) {
  Descent inner{.open = PoolVector<uint32_t>(offsets.back() + 1),
                .repetition = outer.repetition + 1,
                .definition = outer.definition + 1};
  const size_t most = outer.levels.size() + offsets.back();
  Levels& levels = inner.levels;
  levels.repetition.resize(most, inner.repetition);
  levels.definition.resize(most, inner.definition);
  uint32_t next = 0;
  for (size_t slot = 0, list = 0; slot < outer.levels.size(); ++slot) {
    const bool is_open = outer.levels.definition[slot] == outer.definition;
    const uint32_t length = is_open ? offsets[list + 1] - offsets[list] : 0;
    list += is_open;
    levels.repetition[next] = outer.levels.repetition[slot];
    levels.definition[next] = outer.levels.definition[slot] + (length > 0);
    next += std::max<uint32_t>(length, 1);
  }
  levels.repetition.resize(next);
  levels.definition.resize(next);
  for (uint32_t slot = 0, count = 0; slot < next; ++slot) {
    inner.open[count] = slot;
    count += levels.definition[slot] == inner.definition;
  }
  inner.open.pop_back();
  return inner;
}

PageLevels Encoded(const Descent& descent) {
  ByteWriter out;
  const auto put = [&](Rows levels, uint32_t greatest) {
    if (greatest == 0) return;
    PutWithLength(out, [&] { EncodeCodes(levels, std::bit_width(greatest), out); });
  };
  put(descent.levels.repetition, descent.repetition);
  put(descent.levels.definition, descent.definition);
  return {out.Finish(), static_cast<int64_t>(descent.levels.size()), std::ssize(descent.open)};
}

class Encoder final : public ChunkEncoder {
 public:
  Encoder(std::shared_ptr<arrow::Field> field, std::vector<std::unique_ptr<LeafEncoder>> leaves)
      : field_(std::move(field)), leaves_(std::move(leaves)) {}

  void Add(const Column& column) override {
    const PoolVector<uint32_t> zeros(column.size, 0);
    next_leaf_ = 0;
    Descend(*field_, column, {{zeros, zeros}, FirstRows(column.size)});
  }

  int64_t bytes() const override {
    return std::transform_reduce(leaves_.begin(), leaves_.end(), int64_t{0}, std::plus(),
                                 [](const auto& leaf) { return leaf->bytes(); });
  }

  std::vector<EncodedChunk> Finish() override {
    std::vector<EncodedChunk> chunks;
    chunks.reserve(leaves_.size());
    for (const auto& leaf : leaves_) chunks.push_back(std::move(leaf->Finish()[0]));
    return chunks;
  }

 private:
  void Descend(const arrow::Field& field, const Column& with_nulls, Descent descent) {
    const Column values = ValidValues(with_nulls);
    if (field.nullable()) {
      PassNulls(with_nulls, descent);
    } else if (values.size < with_nulls.size) {
      Fail("\"{}\" in column \"{}\" holds a NULL, which its type does not allow", field.name(),
           field_->name());
    }
    const arrow::DataType& type = StorageOf(*field.type());
    if (TypeOf(type).kind != ColumnType::kNested) {
      leaves_[next_leaf_++]->AddLeveled(values, Encoded(descent));
    } else if (type.id() == arrow::Type::STRUCT) {
      const Batch members = Members(values, type);
      for (int i = 0; i < type.num_fields(); ++i) {
        Descend(*type.field(i), members.columns[i], descent);
      }
    } else {
      const Lists lists = SplitLists(values, *type.field(0)->type());
      Descend(*type.field(0), lists.elements, EnterLists(descent, lists.offsets));
    }
  }

  std::shared_ptr<arrow::Field> field_;
  std::vector<std::unique_ptr<LeafEncoder>> leaves_;
  size_t next_leaf_ = 0;
};

}  // namespace

std::unique_ptr<ChunkEncoder> NestedEncoder(std::shared_ptr<arrow::Field> field,
                                            std::vector<std::unique_ptr<LeafEncoder>> leaves) {
  return std::make_unique<Encoder>(std::move(field), std::move(leaves));
}

}  // namespace riffle
