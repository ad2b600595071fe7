#include "expr/aggregate/value_array.h"

#include "base/byte_size.h"
#include "columns/take.h"

namespace riffle {

void ValueArray::Grow(int64_t size) {
  const int64_t before = this->size();
  may_have_nulls_ = true;
  valid_.resize(size, 0);
  values_.resize(size * type_.width, 0);
  if (type_.is_variable()) std::fill(texts() + before, texts() + size, EmptyText());
}

void ValueArray::Append(const Column& source, Rows rows) {
  if (rows.empty()) return;
  const int64_t before = size();
  valid_.resize(before + rows.size(), 1);
  values_.resize(size() * type_.width);
  if (source.validity) {
    may_have_nulls_ = true;
    Gather(source.validity.data(), 1, rows, &valid_[before]);
  }
  if (!type_.is_variable()) {
    return Gather(source.values.data(), type_.width, rows, &values_[before * type_.width]);
  }
  for (std::string_view* out = texts() + before; const uint32_t row : rows) {
    *out++ = source.IsNull(row) ? EmptyText() : Keep(source.BytesAt(row));
  }
}

void ValueArray::Truncate(int64_t size) {
  valid_.resize(size);
  values_.resize(size * type_.width);
}

void ValueArray::Set(int64_t index, const Column& source, int64_t row) {
  valid_[index] = source.IsNull(row) ? 0 : 1;
  if (IsNull(index)) return;
  const std::string_view bytes = source.BytesAt(row);
  if (!type_.is_variable()) {
    char* place = &values_[index * type_.width];
    if (type_.width == sizeof(uint64_t)) {
      Store(place, Load<uint64_t>(bytes.data()));
    } else {
      std::ranges::copy(bytes, place);
    }
    return;
  }
  replaced_bytes_ += texts()[index].size();
  texts()[index] = Keep(bytes);
  if (replaced_bytes_ > chunk_bytes_ / 2 + size() + 16 * kKiB) DropReplacedText();
}

Column ValueArray::View() const {
  Column column{.layout = type_.is_variable() ? Column::kText : Column::kFixed,
                .width = type_.width,
                .size = size(),
                .values = Buffer(values_.data(), values_.size(), nullptr)};
  if (may_have_nulls_) column.validity = Buffer(valid_.data(), valid_.size(), nullptr);
  return column;
}

Column ValueArray::Copy() const {
  Column column = View();
  column.values = Buffer::CopyOf(column.values.view());
  const bool has_nulls = column.validity.view().contains('\0');
  column.validity = has_nulls ? Buffer::CopyOf(column.validity.view()) : Buffer();
  if (type_.is_variable()) column.text_owner = std::make_shared<std::vector<Buffer>>(chunks_);
  return column;
}

std::string_view ValueArray::Keep(std::string_view text) {
  if (chunks_.empty() || chunk_used_ + text.size() > chunks_.back().size()) {
    const size_t bytes = std::max<size_t>(text.size(), std::min(chunk_bytes_ / 2 + kKiB, kMiB));
    chunks_.push_back(Buffer::Allocate(bytes));
    chunk_bytes_ += bytes;
    chunk_used_ = 0;
  }
  char* copy = chunks_.back().data() + chunk_used_;
  CopyPadded(copy, text);
  chunk_used_ += text.size();
  return {copy, text.size()};
}

void ValueArray::DropReplacedText() {
  const std::vector<Buffer> old_chunks = std::exchange(chunks_, {});
  chunk_bytes_ = replaced_bytes_ = 0;
  for (std::string_view& text : std::span(texts(), size())) text = Keep(text);
}

}  // namespace riffle
