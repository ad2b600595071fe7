#include "columns/take.h"

#include <algorithm>
#include <array>
#include <bit>

#include "base/simd.h"
#include "columns/text_dictionary.h"

namespace riffle {
namespace {

template <size_t kWidth>
void GatherWidth(const char* __restrict values, Rows rows, char* __restrict out) {
#pragma GCC unroll 4
  for (size_t i = 0; i < rows.size(); ++i) {
    std::memcpy(out + i * kWidth, values + rows[i] * kWidth, kWidth);
  }
}

/// For each byte, the places of its set bits.
constexpr auto kSetBits = [] {
  std::array<std::array<uint32_t, 8>, 256> places{};
  for (uint32_t bits = 0; bits < places.size(); ++bits) {
    for (uint32_t bit = 0, count = 0; bit < 8; ++bit) {
      if ((bits >> bit & 1) != 0) places[bits][count++] = bit;
    }
  }
  return places;
}();

/// Takes eight flags at a time, and may write as many rows too many.
RIFFLE_SIMD size_t FindFlags(std::string_view flags, char wanted, uint32_t* rows) {
  using Eight = uint32_t __attribute__((vector_size(32)));
  constexpr uint64_t kOnePerByte = 0x0101010101010101;
  constexpr uint64_t kLowBits = 0x7F * kOnePerByte;
  size_t count = 0;
  uint32_t row = 0;
  for (; row + 8 <= flags.size(); row += 8) {
    const uint64_t other = Load<uint64_t>(&flags[row]) ^ static_cast<uint8_t>(wanted) * kOnePerByte;
    const uint64_t equal = ~(((other & kLowBits) + kLowBits) | other | kLowBits);
    const uint64_t bits = equal * 0x0002040810204081 >> 56;
    Eight found;
    std::memcpy(&found, &kSetBits[bits], sizeof(found));
    found += row;
    std::memcpy(rows + count, &found, sizeof(found));
    count += std::popcount(bits);
  }
  for (; row < flags.size(); count += flags[row++] == wanted) rows[count] = row;
  return count;
}

bool IsCoded(const Column& column) { return column.layout == Column::kCoded; }

/// Gives coded pieces one dictionary, unless that would be about as large as the text itself.
bool UnifyDictionaries(std::vector<Column>& pieces, int64_t rows) {
  const auto shares_first = [&](const Column& piece) {
    return piece.dictionary == pieces[0].dictionary;
  };
  if (std::ranges::all_of(pieces, shares_first)) return true;
  int64_t entries = 0;
  for (const Column& piece : pieces) entries += piece.dictionary->size;
  if (entries > rows / 2) return false;

  TextDictionary unified;
  for (Column& piece : pieces) {
    const PoolVector<uint32_t> new_codes = unified.AddAll(*piece.dictionary);
    const Buffer old_codes = std::exchange(piece.values, Buffer::Allocate(piece.values.size()));
    Gather(reinterpret_cast<const char*>(new_codes.data()), sizeof(uint32_t),
           Rows(old_codes.as<uint32_t>(), piece.size), piece.values.data());
  }
  pieces[0].dictionary = unified.ToColumn();
  return true;
}

}  // namespace

void Gather(const char* values, int width, Rows rows, char* out) {
  switch (width) {
    case 1:
      return GatherWidth<1>(values, rows, out);
    case 2:
      return GatherWidth<2>(values, rows, out);
    case 4:
      return GatherWidth<4>(values, rows, out);
    case 8:
      return GatherWidth<8>(values, rows, out);
    case 16:
      return GatherWidth<16>(values, rows, out);
    default:
      for (size_t i = 0; i < rows.size(); ++i) {
        std::memcpy(out + i * width, values + size_t{rows[i]} * width, width);
      }
  }
}

Column Take(const Column& column, Rows rows) {
  Column taken = column;
  taken.size = rows.size();
  if (IsCoded(column) && column.dictionary->size == 1) {
    taken.values = taken.size <= column.size ? column.values.Slice(0, rows.size_bytes())
                                             : Buffer::Filled(rows.size_bytes(), 0);
  } else {
    taken.values = Buffer::Allocate(rows.size() * column.width);
    Gather(column.values.data(), column.width, rows, taken.values.data());
  }
  if (column.validity) {
    taken.validity = Buffer::Allocate(rows.size());
    Gather(column.validity.data(), 1, rows, taken.validity.data());
  }
  return taken;
}

Batch Take(const Batch& batch, Rows rows) {
  Batch taken{std::ssize(rows), {}};
  for (const Column& column : batch.columns) taken.columns.push_back(Take(column, rows));
  return taken;
}

PoolVector<uint32_t> RowsWhere(std::string_view flags, char wanted) {
  if (!flags.contains(wanted)) return {};
  PoolVector<uint32_t> rows(flags.size());
  rows.resize(FindFlags(flags, wanted, rows.data()));
  return rows;
}

Column Decoded(const Column& column) {
  if (!IsCoded(column)) return column;
  Column text = Take(*column.dictionary, Rows(column.codes(), column.size));
  text.validity = column.validity;
  return text;
}

Batch Compacted(const Batch& batch) {
  Batch copy{batch.rows, {}};
  for (const Column& source : batch.columns) {
    const bool stays_coded = IsCoded(source) && source.dictionary->size <= source.size;
    Column& column = copy.columns.emplace_back(stays_coded ? source : Decoded(source));
    column.values = Buffer::CopyOf(column.values.view());
    if (column.validity) column.validity = Buffer::CopyOf(column.validity.view());
    if (column.layout != Column::kText) continue;
    const Buffer bytes = Buffer::Allocate(column.TextBytes());
    char* out = bytes.data();
    for (std::string_view& text : std::span(column.texts(), column.size)) {
      text = {std::exchange(out, CopyPadded(out, text)), text.size()};
    }
    column.text_owner = bytes.owner();
  }
  return copy;
}

Column Concatenate(std::span<const Column> pieces) {
  if (pieces.size() == 1) return pieces[0];
  int64_t rows = 0;
  for (const Column& piece : pieces) rows += piece.size;
  std::vector<Column> alike(pieces.begin(), pieces.end());
  if (!std::ranges::all_of(alike, IsCoded) || !UnifyDictionaries(alike, rows)) {
    std::ranges::transform(alike, alike.begin(), Decoded);
  }

  Column whole = alike[0];
  whole.size = rows;
  whole.values = Buffer::Allocate(rows * whole.width);
  const bool has_nulls = std::ranges::any_of(alike, [](const Column& c) { return !!c.validity; });
  if (has_nulls) whole.validity = Buffer::Filled(rows, 1);
  auto owners = std::make_shared<std::vector<Owner>>();
  int64_t row = 0;
  for (const Column& piece : alike) {
    std::ranges::copy(piece.values.view(), whole.values.data() + row * whole.width);
    if (piece.validity) std::ranges::copy(piece.validity.view(), whole.validity.data() + row);
    if (piece.text_owner) owners->push_back(piece.text_owner);
    row += piece.size;
  }
  whole.text_owner = owners;
  return whole;
}

Batch Concatenate(std::span<const Batch> pieces) {
  Batch whole;
  for (const Batch& piece : pieces) whole.rows += piece.rows;
  std::vector<Column> parts(pieces.size());
  for (size_t index = 0; index < pieces[0].columns.size(); ++index) {
    std::ranges::transform(pieces, parts.begin(), [&](const Batch& b) { return b.columns[index]; });
    whole.columns.push_back(Concatenate(parts));
  }
  return whole;
}

}  // namespace riffle
