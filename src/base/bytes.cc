#include "base/bytes.h"

#include "riffle/error.h"

namespace riffle {

void ByteWriter::Grow(size_t bytes) {
  Buffer larger = Buffer::Allocate(std::max({size_ + bytes, 2 * buffer_.size(), size_t{64}}));
  std::ranges::copy(view(), larger.data());
  buffer_ = std::move(larger);
}

void ByteReader::FailAtEnd() { throw Error("the data ends too early, so it is damaged"); }

}  // namespace riffle
