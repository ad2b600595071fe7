#include "io/parquet/large_page.h"

#include "base/byte_size.h"
#include "base/bytes.h"
#include "base/error.h"
#include "io/parquet/levels.h"
#include "io/parquet/rle.h"
#include "io/parquet/snappy.h"
#include "io/parquet/stored_form.h"

namespace riffle {
namespace {

/// A multiple of the 64KB that Snappy's compressors take at a time.
constexpr size_t kPartBytes = 512 * kKiB;

}  // namespace

bool LargePage::Suits(const PageHeader& header) {
  return header.uncompressed_bytes > 8 * kPartBytes && !header.checksum &&
         header.type == parquet::PageType::DATA_PAGE &&
         header.encoding == parquet::Encoding::PLAIN &&
         header.level_encoding == parquet::Encoding::RLE;
}

LargePage::LargePage(const File& file, int64_t offset, const PageHeader& header, bool is_snappy,
                     uint32_t most_definition, ColumnType type)
    : file_(file),
      offset_(offset),
      stored_bytes_(header.stored_bytes),
      plain_bytes_(is_snappy ? header.uncompressed_bytes : header.stored_bytes),
      rows_(header.values),
      is_snappy_(is_snappy),
      type_(type),
      values_left_(rows_) {
  if (is_snappy) {
    const Buffer start = file.ReadAt(offset, std::min<size_t>(stored_bytes_, 8));
    ByteReader in(start.view());
    if (in.GetVarint() != plain_bytes_) Fail("a compressed page is damaged");
    stored_done_ = start.size() - in.rest().size();
  }
  if (most_definition == 0) return;
  const auto level_bytes = Load<uint32_t>(Take(sizeof(uint32_t)).data());
  validity_ = DecodeValidity(Take(level_bytes).view(), rows_, most_definition);
  if (validity_) values_left_ = std::ranges::count(validity_.view(), 1);
}

Column LargePage::Next() {
  const int64_t first = next_row_;
  if (values_left_ == 0) {
    next_row_ = rows_;
    return Column::AllNull(type_, rows_ - first);
  }
  Column values = NextValues(values_left_);
  values_left_ -= values.size;
  if (!validity_) {
    next_row_ += values.size;
    return values;
  }
  for (int64_t left = values.size; left > 0; ++next_row_) left -= validity_.data()[next_row_];
  return SpreadOverRows(values, validity_.Slice(first, next_row_ - first));
}

/// Those that have been decompressed whole, or else the next one.
Column LargePage::NextValues(int64_t most) {
  if (!type_.is_variable()) {
    Want(type_.width);
    const int64_t count = std::min<int64_t>(most, plain_.size() / type_.width);
    return PlainNumbers(Take(count * type_.width), type_.width, count);
  }
  constexpr size_t kLengthBytes = sizeof(uint32_t);
  Want(kLengthBytes);
  Want(kLengthBytes + Load<uint32_t>(plain_.data()));
  most = std::min<int64_t>({most, std::ssize(plain_.view()) / 4, 64 * kKiB});
  Column column = Column::Text(most, plain_.owner());
  std::string_view rest = plain_.view();
  int64_t count = 0;
  for (; count < most && rest.size() >= kLengthBytes; ++count) {
    const size_t length = Load<uint32_t>(rest.data());
    if (length > rest.size() - kLengthBytes) break;
    column.texts()[count] = {rest.data() + kLengthBytes, length};
    rest.remove_prefix(kLengthBytes + length);
  }
  Take(plain_.size() - rest.size());
  return column.Slice(0, count);
}

Buffer LargePage::Take(size_t bytes) {
  Want(bytes);
  return std::exchange(plain_, plain_.Slice(bytes, plain_.size() - bytes)).Slice(0, bytes);
}

/// Makes sure that so many bytes have been decompressed.
void LargePage::Want(size_t bytes) {
  if (bytes <= plain_.size()) return;
  const size_t missing = bytes - plain_.size();
  if (missing > plain_bytes_ - plain_done_) Fail("a page has fewer values than it states");
  const size_t added =
      std::min<size_t>(CeilDiv(missing, kPartBytes) * kPartBytes, plain_bytes_ - plain_done_);
  const Buffer longer = Buffer::Allocate(plain_.size() + added);
  const Buffer part = longer.Slice(plain_.size(), added);
  std::ranges::copy(plain_.view(), longer.data());
  if (!is_snappy_) {
    file_.ReadAt(offset_ + plain_done_, part.data(), added);
  } else if (!Decompress(part)) {
    // A few compressors refer further back, so their pages are taken whole after all.
    const Buffer whole = Buffer::Allocate(plain_bytes_);
    if (!DecompressSnappy(file_.ReadAt(offset_, stored_bytes_).view(), whole)) {
      Fail("a compressed page is damaged");
    }
    const size_t begin = std::exchange(plain_done_, plain_bytes_) - plain_.size();
    plain_ = whole.Slice(begin, plain_bytes_ - begin);
    return;
  }
  plain_done_ += added;
  plain_ = longer;
}

bool LargePage::Decompress(const Buffer& out) {
  const size_t left = stored_bytes_ - stored_done_;
  const size_t enough = std::min(out.size() + out.size() / 4 + 64, left);
  if (stored_.size() < enough) {
    stored_ = file_.ReadAt(offset_ + stored_done_, std::min(3 * enough, left));
  }
  const std::optional<size_t> used = DecompressSnappyPart(stored_.view(), out);
  if (!used) return false;
  stored_done_ += *used;
  stored_ = stored_.Slice(*used, stored_.size() - *used);
  return true;
}

}  // namespace riffle
