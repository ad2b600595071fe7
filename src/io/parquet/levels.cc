#include "io/parquet/levels.h"

#include <array>

#include "base/bytes.h"
#include "columns/take.h"

namespace riffle {
namespace {

template <class T>
void Scatter(const Column& dense, Rows rows, const Column& spread) {
  const char* in = dense.values.data();
  T* out = spread.as<T>();
  std::fill_n(out, spread.size, Load<T>(in));
  for (size_t i = 0; i < rows.size(); ++i) out[rows[i]] = Load<T>(in + i * sizeof(T));
}

}  // namespace

Column SpreadOverRows(const Column& dense, const Buffer& validity) {
  const PoolVector<uint32_t> rows = RowsWhere(validity.view(), 1);
  Column spread = dense;
  spread.size = std::ssize(validity.view());
  spread.values = Buffer::Allocate(spread.size * spread.width);
  spread.validity = validity;
  if (dense.width == sizeof(uint32_t)) {
    Scatter<uint32_t>(dense, rows, spread);
  } else if (dense.width == sizeof(uint64_t)) {
    Scatter<uint64_t>(dense, rows, spread);
  } else if (dense.width == sizeof(std::string_view)) {
    Scatter<std::array<uint64_t, 2>>(dense, rows, spread);
  } else {
    PoolVector<uint32_t> sources(spread.size, 0);
    for (uint32_t i = 0; i < rows.size(); ++i) sources[rows[i]] = i;
    Gather(dense.values.data(), dense.width, sources, spread.values.data());
  }
  return spread;
}

Column ValidValues(const Column& column) {
  if (!column.validity) return column;
  Column values = column;
  values.validity = {};
  if (!column.validity.view().contains('\0')) return values;
  return Take(values, RowsWhere(column.validity.view(), 1));
}

}  // namespace riffle
