#include "io/parquet/chunk_reader.h"

#include <bit>

#include <arrow/util/compression.h>
#include <parquet/metadata.h>
#include <parquet/schema.h>

#include "base/byte_size.h"
#include "base/error.h"
#include "base/simd.h"
#include "columns/take.h"
#include "io/parquet/delta.h"
#include "io/parquet/rle.h"
#include "io/parquet/snappy.h"
#include "io/parquet/text_deltas.h"

namespace riffle {
namespace {

using parquet::Encoding;
using parquet::PageType;

constexpr size_t kUsualHeaderBytes = 4 * kKiB;
constexpr size_t kLargestHeaderBytes = 16 * kMiB;

Buffer Rest(const Buffer& buffer, size_t offset) {
  return buffer.Slice(offset, buffer.size() - offset);
}

/// The rows of a page whose first row has the number `first`, which may be negative.
Column TakeFromPage(const Column& page, int64_t first, Rows rows) {
  if (first <= 0) return Take(page.Slice(-first, page.size + first), rows);
  PoolVector<uint32_t> in_page(rows.size());
  std::ranges::transform(rows, in_page.begin(), [&](uint32_t row) { return row - first; });
  return Take(page, in_page);
}

}  // namespace

bool ChunkReader::Supports(const parquet::ColumnChunkMetaData& chunk, StoredForm form) {
  // BIT_PACKED is listed for the levels that a flat column does not have.
  constexpr std::array kKnown = {Encoding::PLAIN,
                                 Encoding::RLE,
                                 Encoding::BIT_PACKED,
                                 Encoding::PLAIN_DICTIONARY,
                                 Encoding::RLE_DICTIONARY,
                                 Encoding::DELTA_BINARY_PACKED,
                                 Encoding::DELTA_LENGTH_BYTE_ARRAY};
  const auto& used = chunk.encodings();
  const bool has_old_levels = std::ranges::contains(used, Encoding::BIT_PACKED) &&
                              !std::ranges::contains(used, Encoding::RLE);
  return !used.empty() && !has_old_levels &&
         std::ranges::all_of(used, [&](Encoding::type encoding) {
           return std::ranges::contains(kKnown, encoding) ||
                  (encoding == Encoding::DELTA_BYTE_ARRAY && form.type().is_variable());
         });
}

ChunkReader::ChunkReader(const File& file, int64_t file_bytes,
                         const parquet::ColumnChunkMetaData& chunk,
                         const parquet::ColumnDescriptor& leaf, StoredForm form, int64_t end_row)
    : file_(file),
      file_bytes_(file_bytes),
      offset_(chunk.data_page_offset()),
      rows_(chunk.num_values()),
      end_row_(end_row),
      most_repetition_(leaf.max_repetition_level()),
      most_definition_(leaf.max_definition_level()),
      form_(form),
      type_(form.type()),
      codec_(parquet::GetCodec(chunk.compression())) {
  if (chunk.has_dictionary_page() && chunk.dictionary_page_offset() > 0) {
    offset_ = std::min(offset_, chunk.dictionary_page_offset());
  }
  if (offset_ < 0 || offset_ > file_bytes) Fail("its pages lie outside the file");
  end_ = offset_ + std::clamp<int64_t>(chunk.total_compressed_size(), 0, file_bytes - offset_);
}

Column ChunkReader::Read(RowRange rows, const Selection& selected) {
  std::vector<Column> pieces;
  Rows left = selected.value_or(Rows());
  for (int64_t row = rows.begin; selected ? !left.empty() : row < rows.end; row = page_rows_.end) {
    if (selected) row = rows.begin + left[0];
    while (row >= page_rows_.end) LoadPage(row);
    const int64_t end = std::min(rows.end, page_rows_.end);
    Column piece;
    if (selected) {
      const size_t count = std::ranges::lower_bound(left, end - rows.begin) - left.begin();
      piece = TakeFromPage(page_, page_rows_.begin - rows.begin, left.first(count));
      left = left.subspan(count);
    } else {
      piece = page_.Slice(row - page_rows_.begin, end - row);
    }
    pieces.push_back(piece.layout == Column::kFixed ? form_.ToHeld(piece) : piece);
  }
  return Concatenate(pieces);
}

LeafSlots ChunkReader::ReadLeveledPage() {
  levels_.emplace();
  for (const int64_t slot = page_rows_.end; slot >= page_rows_.end;) LoadPage(slot);
  return {*std::exchange(levels_, std::nullopt),
          page_.layout == Column::kFixed && page_.size > 0 ? form_.ToHeld(page_) : page_};
}

/// At least `least_bytes` from the offset on; if that takes a read, as many as are wanted.
Buffer ChunkReader::Fetch(size_t least_bytes, size_t wanted_bytes) {
  if (ahead_ && ahead_.size() >= least_bytes) return ahead_;
  if (least_bytes > file_bytes_ - offset_) Fail("a page runs past the end of the file");
  const int64_t useful = std::min<int64_t>(wanted_bytes, end_ - offset_);
  ahead_ = {};
  return ahead_ = file_.ReadAt(offset_, std::max<int64_t>(useful, least_bytes));
}

PageHeader ChunkReader::ReadHeader() {
  for (size_t least = 1; least <= kLargestHeaderBytes;) {
    const Buffer bytes = Fetch(least, std::max(4 * least, kUsualHeaderBytes));
    size_t length = 0;
    if (const auto header = PageHeader::Parse(bytes.view(), length)) {
      offset_ += length;
      ahead_ = Rest(ahead_, length);
      return *header;
    }
    least =
        bytes.size() + std::max<int64_t>(1, offset_ + std::ssize(bytes) >= end_ ? bytes.size() : 0);
  }
  Fail("a page header is damaged");
}

Buffer ChunkReader::Decompress(const Buffer& stored, size_t bytes) const {
  if (!codec_ || bytes == 0) return stored;
  Buffer plain = Buffer::Allocate(bytes);
  const bool is_whole = is_snappy()
                            ? DecompressSnappy(stored.view(), plain)
                            : Check(codec_->Decompress(stored.size(), stored.as<uint8_t>(), bytes,
                                                       plain.as<uint8_t>())) == bytes;
  if (!is_whole) Fail("a compressed page is damaged");
  return plain;
}

/// Moves on by a part of a large page or else by one page, which is decoded if it is a dictionary
/// or holds `row`.
void ChunkReader::LoadPage(int64_t row) {
  page_ = {};
  if (large_page_ && !large_page_->done()) {
    page_ = large_page_->Next();
    page_rows_ = {page_rows_.end, page_rows_.end + page_.size};
    return;
  }
  large_page_.reset();
  if (page_rows_.end >= rows_) Fail("it has fewer values than its row group has rows");
  const PageHeader header = ReadHeader();
  const size_t bytes = header.stored_bytes;
  if (bytes > file_bytes_ - offset_) Fail("a page runs past the end of the file");
  if (header.type == PageType::DICTIONARY_PAGE) {
    if (dictionary_) Fail("it has two dictionaries");
    const Buffer plain = Decompress(FetchPage(header), header.uncompressed_bytes);
    dictionary_ = std::make_shared<Column>(form_.ToHeld(DecodePlain(plain, header.values)));
  } else if (header.type == PageType::DATA_PAGE || header.type == PageType::DATA_PAGE_V2) {
    page_rows_ = {page_rows_.end, page_rows_.end + header.values};
    if (page_rows_.end > rows_) Fail("a page has more values than its chunk");
    if (row < page_rows_.end && !BeginLargePage(header) && !DecodeStartOfPage(header)) {
      const Buffer stored = FetchPage(header);
      DecodeRows(header, OpenPage(header, stored), header.values);
    }
  }
  offset_ += bytes;
  ahead_ = ahead_.size() > bytes ? Buffer::CopyOf(ahead_.view().substr(bytes)) : Buffer();
}

Buffer ChunkReader::FetchPage(const PageHeader& header) {
  const size_t bytes = header.stored_bytes;
  const Buffer stored = Fetch(bytes, bytes + kUsualHeaderBytes).Slice(0, bytes);
  if (header.checksum && *header.checksum != PageChecksum(stored.view())) {
    Fail("the page at byte {} fails its checksum", offset_);
  }
  return stored;
}

/// If it does, the rows are yet to come.
bool ChunkReader::BeginLargePage(const PageHeader& header) {
  if (levels_ || form_.is_boolean() || (codec_ && !is_snappy()) || !LargePage::Suits(header)) {
    return false;
  }
  large_page_.emplace(file_, offset_, header, is_snappy(), most_definition_, type_);
  page_rows_.end = page_rows_.begin;
  return true;
}

bool ChunkReader::is_snappy() const {
  return codec_ && codec_->compression_type() == arrow::Compression::SNAPPY;
}

/// Some writers put a whole chunk in one page, of which a sample or a limit wants only the start.
/// This guesses how many bytes that takes, and gives up if they are too few.
bool ChunkReader::DecodeStartOfPage(const PageHeader& header) {
  const int64_t rows = end_row_ - page_rows_.begin;
  if (rows > header.values / 2 || header.type != PageType::DATA_PAGE || (codec_ && !is_snappy())) {
    return false;
  }
  const auto part_of = [&](size_t bytes) {
    return std::min<size_t>(bytes, bytes * (1.25 * rows / header.values + 0.04) + 4 * kKiB);
  };
  const size_t bytes = part_of(header.stored_bytes);
  Buffer plain = header.checksum ? FetchPage(header) : Fetch(bytes, bytes).Slice(0, bytes);
  try {
    if (is_snappy()) {
      plain = DecompressSnappyStart(plain.view(), part_of(header.uncompressed_bytes));
    }
    DecodeRows(header, OpenOldPage(header, plain), rows);
    return true;
  } catch (const Error&) {
    return false;
  }
}

ChunkReader::PageParts ChunkReader::OpenPage(const PageHeader& header, const Buffer& stored) const {
  if (header.type == PageType::DATA_PAGE) {
    return OpenOldPage(header, Decompress(stored, header.uncompressed_bytes));
  }
  const size_t level_bytes = header.repetition_bytes + header.definition_bytes;
  Buffer encoded = Rest(stored, level_bytes);
  if (header.is_compressed) encoded = Decompress(encoded, header.uncompressed_bytes - level_bytes);
  return {stored.view().substr(0, header.repetition_bytes),
          stored.view().substr(header.repetition_bytes, header.definition_bytes), encoded};
}

/// In a page of version 1 the levels are compressed with the values.
ChunkReader::PageParts ChunkReader::OpenOldPage(const PageHeader& header,
                                                const Buffer& plain) const {
  if (most_definition_ > 0 && header.level_encoding != Encoding::RLE) {
    Fail("its levels have an unsupported encoding");
  }
  ByteReader in(plain.view());
  PageParts parts;
  if (most_repetition_ > 0) parts.repetition = in.Take(in.Get<uint32_t>());
  if (most_definition_ > 0) parts.definition = in.Take(in.Get<uint32_t>());
  parts.values = Rest(plain, plain.size() - in.rest().size());
  return parts;
}

void ChunkReader::DecodeRows(const PageHeader& header, const PageParts& parts, int64_t rows) {
  const auto decode = [&](int64_t count) {
    return DecodeValues(header.encoding, parts.values, count, rows == header.values);
  };
  if (levels_) {
    const int64_t present = DecodeLevels(parts, rows);
    if (present > 0) page_ = decode(present);
    return;
  }
  const Buffer validity = DecodeValidity(parts.definition, rows, most_definition_);
  const int64_t present = validity ? std::ranges::count(validity.view(), 1) : rows;
  page_ = !validity      ? decode(rows)
          : present == 0 ? Column::AllNull(type_, rows)
                         : SpreadOverRows(decode(present), validity);
}

/// Returns how many slots have a value.
int64_t ChunkReader::DecodeLevels(const PageParts& parts, int64_t slots) {
  const auto decode = [&](std::string_view encoded, uint32_t most) {
    if (most == 0) return PoolVector<uint32_t>(slots, 0);
    PoolVector<uint32_t> levels(slots);
    DecodeCodes(encoded, std::bit_width(most), levels);
    if (RangeOf(levels.data(), slots).max > most) Fail("a page has levels that its type lacks");
    return levels;
  };
  levels_ = {decode(parts.repetition, most_repetition_),
             decode(parts.definition, most_definition_)};
  return std::ranges::count(levels_->definition, most_definition_);
}

Column ChunkReader::DecodeValues(int encoding, const Buffer& encoded, int64_t count,
                                 bool are_all) const {
  ByteReader in(encoded.view());
  if (encoding == Encoding::PLAIN) return DecodePlain(encoded, count);
  if (encoding == Encoding::RLE_DICTIONARY || encoding == Encoding::PLAIN_DICTIONARY) {
    return DecodeDictionaryCodes(in, count);
  }
  if (encoding == Encoding::DELTA_LENGTH_BYTE_ARRAY && type_.is_variable()) {
    return DecodeLengthsThenText(encoded, count, are_all);
  }
  if (encoding == Encoding::DELTA_BYTE_ARRAY && type_.is_variable()) {
    return DecodePrefixesThenText(encoded, count, are_all);
  }
  if (encoding == Encoding::RLE && form_.is_boolean()) {
    return {.width = 1, .size = count, .values = DecodeFlags(in.Take(in.Get<uint32_t>()), count)};
  }
  if (encoding != Encoding::DELTA_BINARY_PACKED || type_.is_variable() || form_.is_boolean() ||
      type_.kind == ColumnType::kFixedBytes) {
    Fail("a page has encoding {}, which its footer does not list", encoding);
  }
  Column column = Column::Fixed(type_.width, count);
  if (type_.width == sizeof(uint32_t)) {
    DecodeDeltas(in, std::span(column.as<uint32_t>(), count), are_all);
  } else {
    DecodeDeltas(in, std::span(column.as<uint64_t>(), count), are_all);
  }
  return column;
}

Column ChunkReader::DecodePlain(const Buffer& encoded, int64_t count) const {
  ByteReader in(encoded.view());
  if (form_.is_boolean()) {
    return {.width = 1, .size = count, .values = UnpackFlags(encoded.view(), count)};
  }
  if (!type_.is_variable()) return PlainNumbers(encoded, type_.width, count);
  if (count * sizeof(uint32_t) > encoded.size()) Fail("a page has fewer values than it states");
  Column column = Column::Text(count, encoded.owner());
  for (std::string_view& text : std::span(column.texts(), count)) {
    text = in.Take(in.Get<uint32_t>());
  }
  return column;
}

Column ChunkReader::DecodeDictionaryCodes(ByteReader in, int64_t count) const {
  if (!dictionary_) Fail("a page refers to a dictionary that is missing");
  Column coded = Column::Coded(count, dictionary_);
  const int width = in.Get<uint8_t>();
  DecodeCodes(in.rest(), width, std::span(coded.codes(), count));
  if (RangeOf(coded.codes(), count).max >= dictionary_->size) {
    Fail("a page refers to a value that its dictionary lacks");
  }
  return coded;
}

}  // namespace riffle
