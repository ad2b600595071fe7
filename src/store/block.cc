#include "store/block.h"

#include <algorithm>
#include <array>
#include <bit>

#include "base/byte_size.h"
#include "base/bytes.h"
#include "base/simd.h"
#include "columns/ordered_bits.h"
#include "columns/take.h"

namespace riffle {
namespace {

enum Form : uint8_t {
  kFixed,      // The values.
  kConstant,   // One code.
  kCodes,      // A code a row.
  kShortText,  // The total length, a one-byte length a row, the text.
  kLongText,   // The same with four-byte lengths.
  kOffsets1,   // A base, and an offset from it for each row: of one, two or four bytes.
  kOffsets2,
  kOffsets4,
};
constexpr uint8_t kHasValidity = 0x80;

using Code = uint16_t;

struct Heading {
  uint64_t bytes;
  uint32_t rows;
  uint32_t partition;
};

bool IsText(Form form) { return form == kShortText || form == kLongText; }

size_t PrefixBytes(Form form) {
  return form >= kShortText ? sizeof(uint64_t) : form == kConstant ? sizeof(Code) : 0;
}

size_t BytesPerRow(Form form, int width) {
  constexpr std::array<size_t, 8> kBytes = {0, 0, sizeof(Code), 1, 4, 1, 2, 4};
  return form == kFixed ? width : kBytes[form];
}

/// One column of one fragment.
struct Piece {
  /// Parses the piece at `cursor` and moves that past it.
  Piece(char*& cursor, size_t row_count, int width) : rows(row_count) {
    const auto head = static_cast<uint8_t>(*cursor++);
    form = static_cast<Form>(head & ~kHasValidity);
    if ((head & kHasValidity) != 0) validity = std::exchange(cursor, cursor + rows);
    values = cursor;
    cursor += PrefixBytes(form) + rows * BytesPerRow(form, width);
    if (IsText(form)) cursor += Load<uint64_t>(values);
  }

  size_t rows;
  Form form;
  const char* validity = nullptr;
  char* values;
};

template <class Wide, class Offset>
RIFFLE_SIMD void Subtract(const Wide* values, size_t count, uint64_t base, Offset* __restrict out) {
  for (size_t i = 0; i < count; ++i) out[i] = values[i] - base;
}

template <class Wide, class Offset>
RIFFLE_SIMD void AddBack(const char* offsets, size_t count, uint64_t base, Wide* __restrict out) {
  for (size_t i = 0; i < count; ++i) out[i] = base + Load<Offset>(offsets + i * sizeof(Offset));
}

/// Replaces the values by their offsets from the least, which it returns, if those are narrower.
template <class Wide>
std::optional<uint64_t> Narrow(Column& column) {
  const auto width_for = [&](int64_t count, uint64_t& base) {
    const auto [min, max] = RangeOf(column.as<Wide>(), count);
    base = min;
    return std::bit_ceil<unsigned>(CeilDiv(std::bit_width(max - base), 8));
  };
  constexpr int64_t kGlancedValues = 32;  // Enough to rule out most floats.
  uint64_t base = 0;
  if (column.size < kGlancedValues || width_for(kGlancedValues, base) >= sizeof(Wide)) {
    return std::nullopt;
  }
  const unsigned width = width_for(column.size, base);
  if (width >= sizeof(Wide)) return std::nullopt;
  const Buffer wide = std::exchange(column.values, Buffer::Allocate(column.size * width));
  column.width = width;
  WithUnsigned(width, [&]<class Offset>(Offset) {
    Subtract(wide.as<Wide>(), column.size, base, column.as<Offset>());
  });
  return base;
}

template <class Wide>
void ReadOffsets(const Piece& piece, Wide* out) {
  WithUnsigned(BytesPerRow(piece.form, 0), [&]<class Offset>(Offset) {
    AddBack<Wide, Offset>(piece.values + sizeof(uint64_t), piece.rows, Load<uint64_t>(piece.values),
                          out);
  });
}

/// Writes one column of a batch into fragments.
class ColumnEncoder {
 public:
  ColumnEncoder(const Column& column, std::optional<uint64_t> base, size_t block_rows)
      : column_(column), base_(base) {
    if (base) form_ = static_cast<Form>(kOffsets1 + std::countr_zero<unsigned>(column.width));
    if (column.layout == Column::kFixed) return;
    if (column.layout == Column::kCoded) {
      const int64_t entries = column.dictionary->size;
      form_ = entries == 1 ? kConstant : kCodes;
      if (entries <= std::clamp<int64_t>(block_rows / 2, 1, kMostStoredCodes)) return;
    }
    form_ = kShortText;
  }

  const Column* dictionary() const { return IsText(form_) ? nullptr : column_.dictionary.get(); }

  /// Call it for all fragments before writing any: one long value changes the form for all.
  size_t MeasureText(Rows rows) {
    if (!IsText(form_)) return 0;
    size_t bytes = 0;
    size_t length_bits = 0;
    ForEachText(rows, [&](std::string_view text) {
      bytes += text.size();
      length_bits |= text.size();
    });
    if (length_bits > UINT8_MAX) form_ = kLongText;
    return bytes + kCopyOverrunBytes;
  }

  size_t prefix_bytes() const { return 1 + PrefixBytes(form_); }
  size_t bytes_per_row() const {
    return (column_.validity ? 1 : 0) + BytesPerRow(form_, column_.width);
  }

  char* Write(Rows rows, char* out) const {
    out = Store<uint8_t>(out, form_ | (column_.validity ? kHasValidity : 0));
    if (column_.validity) {
      Gather(column_.validity.data(), 1, rows, std::exchange(out, out + rows.size()));
    }
    switch (form_) {
      case kConstant:
        return Store<Code>(out, 0);
      case kCodes:
        for (const uint32_t* codes = column_.codes(); const uint32_t row : rows) {
          out = Store<Code>(out, codes[row]);
        }
        return out;
      case kShortText:
        return WriteText<uint8_t>(rows, out);
      case kLongText:
        return WriteText<uint32_t>(rows, out);
      default:
        if (base_) out = Store(out, *base_);
        Gather(column_.values.data(), column_.width, rows, out);
        return out + rows.size() * column_.width;
    }
  }

 private:
  template <class Action>
  void ForEachText(Rows rows, Action action) const {
    if (column_.layout == Column::kText) {
      for (const std::string_view* texts = column_.texts(); const uint32_t row : rows) {
        action(texts[row]);
      }
    } else {
      for (const uint32_t row : rows) action(column_.BytesAt(row));
    }
  }

  template <class Length>
  char* WriteText(Rows rows, char* out) const {
    char* lengths = out + sizeof(uint64_t);
    char* const begin = lengths + rows.size() * sizeof(Length);
    char* end = begin;
    ForEachText(rows, [&](std::string_view text) {
      lengths = Store<Length>(lengths, text.size());
      end = CopyPadded(end, text);
    });
    Store<uint64_t>(out, end - begin);
    return end;
  }

  const Column& column_;
  std::optional<uint64_t> base_;
  Form form_ = kFixed;
};

template <class Length>
void ReadText(const Piece& piece, std::string_view* out) {
  const char* lengths = piece.values + sizeof(uint64_t);
  const char* text = lengths + piece.rows * sizeof(Length);
  for (size_t row = 0; row < piece.rows; ++row) {
    out[row] = {text, Load<Length>(lengths + row * sizeof(Length))};
    text += out[row].size();
  }
}

/// Writes `convert(code)` for each row of a coded piece.
template <class T, class Convert>
void ReadCodes(const Piece& piece, T* __restrict out, Convert convert) {
  if (piece.form == kConstant) {
    return std::fill(out, out + piece.rows, convert(Load<Code>(piece.values)));
  }
  for (size_t row = 0; row < piece.rows; ++row) {
    out[row] = convert(Load<Code>(piece.values + row * sizeof(Code)));
  }
}

Column DecodeColumn(std::span<const Piece> pieces, int64_t rows, ColumnType type,
                    const std::shared_ptr<const Column>& dictionary, const Owner& owner) {
  Column column;
  if (!type.is_variable()) {
    column = Column::Fixed(type.width, rows);
  } else if (!dictionary || std::ranges::any_of(pieces, IsText, &Piece::form)) {
    column = Column::Text(rows, std::make_shared<std::pair<Owner, Owner>>(owner, dictionary));
  } else {
    column = Column::Coded(rows, dictionary);
  }
  if (std::ranges::any_of(pieces, &Piece::validity)) column.validity = Buffer::Filled(rows, 1);

  int64_t row = 0;
  for (const Piece& piece : pieces) {
    if (piece.validity != nullptr) std::memcpy(column.valid() + row, piece.validity, piece.rows);
    if (piece.form == kFixed) {
      std::memcpy(column.values.data() + row * type.width, piece.values, piece.rows * type.width);
    } else if (piece.form >= kOffsets1 && type.width == sizeof(uint32_t)) {
      ReadOffsets(piece, column.as<uint32_t>() + row);
    } else if (piece.form >= kOffsets1) {
      ReadOffsets(piece, column.as<uint64_t>() + row);
    } else if (piece.form == kShortText) {
      ReadText<uint8_t>(piece, column.texts() + row);
    } else if (piece.form == kLongText) {
      ReadText<uint32_t>(piece, column.texts() + row);
    } else if (column.layout == Column::kCoded) {
      ReadCodes(piece, column.codes() + row, std::identity());
    } else {
      ReadCodes(piece, column.texts() + row, [&](Code code) { return dictionary->texts()[code]; });
    }
    row += piece.rows;
  }
  return column;
}

void PutDictionary(const Column* entries, ByteWriter& out) {
  out.PutVarint(entries == nullptr ? 0 : entries->size);
  if (entries == nullptr) return;
  for (const std::string_view text : std::span(entries->texts(), entries->size)) {
    out.PutVarint(text.size());
    out.Commit(CopyPadded(out.Reserve(text.size()), text));
  }
}

std::shared_ptr<const Column> GetDictionary(ByteReader& in, const Owner& owner) {
  const size_t count = in.GetVarint();
  if (count == 0) return nullptr;
  auto entries = std::make_shared<Column>(Column::Text(count, owner));
  for (std::string_view& text : std::span(entries->texts(), count)) text = in.Take(in.GetVarint());
  return entries;
}

}  // namespace

BlockEncoder::BlockEncoder(Batch batch, const Grouping& grouping, uint64_t position)
    : batch_(std::move(batch)), grouping_(grouping), position_(position) {
  for (Column& column : batch_.columns) {
    const bool is_aligned =
        column.layout == Column::kFixed &&
        reinterpret_cast<uintptr_t>(column.values.data()) % std::max(column.width, 1) == 0;
    bases_.push_back(is_aligned && column.width == 8   ? Narrow<int64_t>(column)
                     : is_aligned && column.width == 4 ? Narrow<int32_t>(column)
                                                       : std::nullopt);
  }
}

Buffer BlockEncoder::Encode(std::span<const Grouping::Group> groups) const {
  std::vector<Heading> headings;
  size_t rows = 0;
  for (const Grouping::Group& group : groups) {
    headings.push_back({0, group.count, group.partition});
    rows += group.count;
  }

  ByteWriter header;
  header.Put(position_);
  std::vector<ColumnEncoder> encoders;
  for (const Column& column : batch_.columns) {
    ColumnEncoder& encoder = encoders.emplace_back(column, bases_[encoders.size()], rows);
    PutDictionary(encoder.dictionary(), header);
    for (size_t i = 0; i < groups.size(); ++i) {
      headings[i].bytes += encoder.MeasureText(grouping_.RowsOf(groups[i]));
    }
    for (Heading& heading : headings) {
      heading.bytes += encoder.prefix_bytes() + heading.rows * encoder.bytes_per_row();
    }
  }
  header.PutArray(headings);

  size_t bytes = header.size();
  for (const Heading& heading : headings) bytes += heading.bytes;
  Buffer block = Buffer::Allocate(bytes);
  std::vector<char*> cursors;
  char* end = std::ranges::copy(header.view(), block.data()).out;
  for (const Heading& heading : headings) {
    cursors.push_back(std::exchange(end, end + heading.bytes));
  }
  // Column by column, so that the values being gathered stay in cache.
  for (const ColumnEncoder& encoder : encoders) {
    for (size_t i = 0; i < groups.size(); ++i) {
      cursors[i] = encoder.Write(grouping_.RowsOf(groups[i]), cursors[i]);
    }
  }
  return block;
}

Buffer Block::Encode(const Batch& batch, uint32_t partition, uint64_t position) {
  return Encode(batch, Grouping::AllTo(batch.rows, partition, partition + 1), position);
}

Buffer Block::Encode(const Batch& batch, const Grouping& grouping, uint64_t position) {
  return BlockEncoder(batch, grouping, position).Encode(grouping.groups);
}

Block Block::Parse(const Buffer& encoded, size_t columns) {
  ByteReader in(encoded.view());
  const auto position = in.Get<uint64_t>();
  Block block;
  while (block.dictionaries.size() < columns) {
    block.dictionaries.push_back(GetDictionary(in, encoded.owner()));
  }
  const std::vector<Heading> headings = in.GetArray<Heading>();
  block.fragments.reserve(headings.size());
  for (const Heading& heading : headings) {
    char* data = const_cast<char*>(in.Take(heading.bytes).data());
    block.fragments.push_back({position, data, heading.bytes, heading.rows, heading.partition});
  }
  return block;
}

Batch Block::Decode(const Buffer& encoded, std::span<const ColumnType> types) {
  const Block block = Parse(encoded, types.size());
  return DecodeFragments(block.fragments, types, FirstIndices(types.size()), block.dictionaries,
                         encoded.owner());
}

Batch DecodeFragments(std::span<const Fragment> fragments, std::span<const ColumnType> types,
                      std::span<const int> columns, const Dictionaries& dictionaries,
                      const Owner& owner) {
  Batch batch{0, std::vector<Column>(columns.size())};
  std::vector<char*> cursors;
  for (const Fragment& fragment : fragments) {
    batch.rows += fragment.rows;
    cursors.push_back(fragment.data);
  }
  std::vector<Piece> pieces;
  for (size_t index = 0; index < types.size(); ++index) {
    pieces.clear();
    for (size_t i = 0; i < fragments.size(); ++i) {
      pieces.emplace_back(cursors[i], fragments[i].rows, types[index].width);
    }
    for (size_t place = 0; place < columns.size(); ++place) {
      if (columns[place] != index) continue;
      batch.columns[place] =
          DecodeColumn(pieces, batch.rows, types[index], dictionaries[index], owner);
    }
  }
  return batch;
}

void Recode(const Fragment& fragment, std::span<const ColumnType> types,
            std::span<const PoolVector<uint32_t>> new_codes) {
  char* cursor = fragment.data;
  for (size_t index = 0; index < types.size(); ++index) {
    const Piece piece(cursor, fragment.rows, types[index].width);
    if (new_codes[index].empty()) continue;
    const uint32_t* translation = new_codes[index].data();
    char* end = piece.values + (piece.form == kConstant ? 1 : piece.rows) * sizeof(Code);
    for (char* code = piece.values; code != end;) {
      code = Store<Code>(code, translation[Load<Code>(code)]);
    }
  }
}

}  // namespace riffle
