#include "io/hdf5/row_reader.h"

#include "columns/take.h"
#include "io/hdf5/decode.h"

namespace riffle::hdf5 {
namespace {

/// The size of values of variable length that libhdf5 reads is not known beforehand.
constexpr int64_t kRowsOfUnknownSize = 1024;

}  // namespace

RowReader::RowReader(std::span<const ArrayPtr> arrays, RowRange rows, const Tuning& tuning,
                     std::string encoding)
    : encoding_(std::move(encoding)), all_(rows), window_{rows.begin, rows.begin}, batch_(window_) {
  // A scan of few columns asks for more, though a compound dataset's rows are fetched whole.
  batch_bytes_ = std::min(tuning.batch_bytes, Tuning::For(3 * tuning.work_bytes, 1).batch_bytes);
  std::vector<const StoredArray*> distinct;
  int64_t row_bytes = 1;
  int64_t most_rows = tuning.batch_rows;
  for (const ArrayPtr& array : arrays) {
    if (!inputs_.try_emplace(array.get()).second) continue;
    distinct.push_back(array.get());
    row_bytes += array->row_type.size + (TypeOf(*array->row_type.type).is_variable() ? 16 : 0);
    if (array->has_variable_values && array->access == StoredArray::kByLibrary) {
      most_rows = std::min(most_rows, kRowsOfUnknownSize);
    }
  }
  most_rows = std::clamp<int64_t>(batch_bytes_ / row_bytes, 1, most_rows);
  window_rows_ = CeilDiv(rows.size(), std::max<int64_t>(1, CeilDiv(rows.size(), most_rows)));

  std::ranges::sort(distinct, {}, &StoredArray::band_bytes);
  int64_t held_bytes = 0;
  for (const StoredArray* array : distinct) {
    held_bytes += array->band_bytes();
    inputs_[array].is_frugal = held_bytes > tuning.work_bytes * 2 / 3;
  }
}

int64_t RowReader::Next() {
  if (batch_.end == window_.end) {
    window_ = {window_.end, std::min(window_.end + window_rows_, all_.end)};
    for (auto& [array, input] : inputs_) input.window = {};
  }
  batch_ = {batch_.end, window_.end};
  if (batch_.size() > 0) Shorten();
  return batch_.size();
}

void RowReader::Shorten() {
  std::vector<std::pair<const StoredArray*, const char*>> variable;
  for (const auto& [array, input] : inputs_) {
    if (!array->heap_places.empty()) variable.emplace_back(array, Fetch(*array).data());
  }
  int64_t bytes = 0;
  for (int64_t row = 0; row < batch_.size() && !variable.empty(); ++row) {
    for (const auto& [array, rows] : variable) {
      for (const auto& [offset, element_bytes] : array->heap_places) {
        const int64_t count = GlobalHeap::CountAt(rows + row * array->row_type.size + offset);
        bytes += std::min(count * element_bytes, batch_bytes_);
      }
    }
    if (bytes >= batch_bytes_) batch_.end = batch_.begin + row + 1;
  }
}

Buffer RowReader::Fetch(const StoredArray& array) {
  Input& input = inputs_.at(&array);
  if (!input.window) {
    Within(array.path, [&] {
      if (!input.cursor) input.cursor = ArrayCursor::Over(array, all_, input.is_frugal);
      input.window = input.cursor->Read(window_);
    });
  }
  const int64_t size = array.row_type.size;
  return input.window.Slice((batch_.begin - window_.begin) * size, batch_.size() * size);
}

Column RowReader::Values(const StoredArray& array, int64_t offset, const ElementType& type) {
  int64_t count = batch_.size();
  Buffer bytes = Extract(Fetch(array), array.row_type.size, offset, type.size, count);
  if (selection_) {
    count = std::ssize(*selection_);
    const Buffer all = std::exchange(bytes, Buffer::Allocate(count * type.size));
    Gather(all.data(), static_cast<int>(type.size), *selection_, bytes.data());
  }
  std::optional<GlobalHeap>& heap = inputs_.at(&array).heap;
  if (!heap && array.access != StoredArray::kByLibrary) heap.emplace(array.holder, array.base);
  Column column;
  Within(array.path, [&] {
    column = ValueDecoder{heap ? &*heap : nullptr, encoding_}.Decode(type, bytes, count);
  });
  return column;
}

}  // namespace riffle::hdf5
