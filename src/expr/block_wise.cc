#include "expr/block_wise.h"

namespace riffle {
namespace {

constexpr int64_t kBlockRows = 256;

/// Gives blocks of a column. For a constant they are all the same one, which stays in the L1 cache.
class Operand {
 public:
  Operand(const Column& column, int64_t rows)
      : column_(column.size == 1 ? Broadcast(column, std::min(rows, kBlockRows)) : column),
        stride_(column.size == 1 ? 0 : column.width) {}

  const char* At(int64_t row) const { return column_.values.data() + row * stride_; }

 private:
  Column column_;
  int64_t stride_;
};

}  // namespace

std::optional<Column> RunBlocks(BlockFunction block, const Column& a, const Column& b, int width,
                                int64_t rows) {
  Column result = Column::Fixed(width, rows);
  const Operand left(a, rows);
  const Operand right(b, rows);
  for (int64_t row = 0; row < rows; row += kBlockRows) {
    if (block(left.At(row), right.At(row), result.values.data() + row * width,
              std::min(kBlockRows, rows - row))) {
      return std::nullopt;
    }
  }
  return result;
}

Compute BlockWise(BlockFunction block, Compute careful, const ExprPtr& operand) {
  if (block == nullptr) return careful;
  return [block, careful = std::move(careful), operand](const Inputs& in) {
    std::optional<Column> result =
        RunBlocks(block, in.columns[0], operand ? operand->value : in.columns.back(),
                  TypeOf(*in.call.type).width, in.rows);
    return result ? *std::move(result) : careful(in);
  };
}

}  // namespace riffle
