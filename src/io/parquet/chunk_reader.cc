#include "io/parquet/chunk_reader.h"

#include <arrow/util/compression.h>
#include <parquet/metadata.h>

#include "base/byte_size.h"
#include "base/error.h"
#include "base/simd.h"
#include "columns/take.h"
#include "io/parquet/delta.h"
#include "io/parquet/rle.h"
#include "io/parquet/snappy.h"

namespace riffle {
namespace {

using parquet::Encoding;
using parquet::PageType;

constexpr size_t kUsualHeaderBytes = 4 * kKiB;
constexpr size_t kLargestHeaderBytes = 16 * kMiB;

Buffer Rest(const Buffer& buffer, size_t offset) {
  return buffer.Slice(offset, buffer.size() - offset);
}

/// Moves the values of the valid rows to those rows; a NULL repeats its neighbour.
Column SpreadOverRows(const Column& dense, const Buffer& validity) {
  PoolVector<uint32_t> sources(validity.size());
  const uint8_t* valid = validity.as<uint8_t>();
  const uint32_t last = dense.size - 1;
  for (uint32_t row = 0, next = 0; row < sources.size(); next += valid[row++]) {
    sources[row] = std::min(next, last);
  }
  Column column = Take(dense, sources);
  column.validity = validity;
  return column;
}

Column DecodeLengthsThenText(const Buffer& encoded, int64_t count) {
  ByteReader in(encoded.view());
  PoolVector<uint32_t> lengths(count);
  DecodeDeltas(in, std::span(lengths));
  Column column = Column::Text(count, encoded.owner());
  for (int64_t i = 0; i < count; ++i) column.texts()[i] = in.Take(lengths[i]);
  return column;
}

}  // namespace

bool ChunkReader::Supports(const parquet::ColumnChunkMetaData& chunk) {
  // BIT_PACKED is listed for the levels that a flat column does not have.
  constexpr std::array kKnown = {Encoding::PLAIN,
                                 Encoding::RLE,
                                 Encoding::BIT_PACKED,
                                 Encoding::PLAIN_DICTIONARY,
                                 Encoding::RLE_DICTIONARY,
                                 Encoding::DELTA_BINARY_PACKED,
                                 Encoding::DELTA_LENGTH_BYTE_ARRAY};
  const auto& used = chunk.encodings();
  const bool has_old_levels = std::ranges::count(used, Encoding::BIT_PACKED) > 0 &&
                              std::ranges::count(used, Encoding::RLE) == 0;
  return !used.empty() && !has_old_levels &&
         std::ranges::all_of(used, [&](Encoding::type encoding) {
           return std::ranges::count(kKnown, encoding) > 0;
         });
}

ChunkReader::ChunkReader(const File& file, int64_t file_bytes,
                         const parquet::ColumnChunkMetaData& chunk, bool is_optional,
                         StoredForm form, int64_t first_row)
    : file_(file),
      file_bytes_(file_bytes),
      offset_(chunk.data_page_offset()),
      unloaded_rows_(chunk.num_values()),
      is_optional_(is_optional),
      form_(form),
      type_(form.type()),
      codec_(parquet::GetCodec(chunk.compression())),
      row_in_page_(first_row) {
  if (chunk.has_dictionary_page() && chunk.dictionary_page_offset() > 0) {
    offset_ = std::min(offset_, chunk.dictionary_page_offset());
  }
  if (offset_ < 0 || offset_ > file_bytes) Fail("its pages lie outside the file");
  end_ = offset_ + std::clamp<int64_t>(chunk.total_compressed_size(), 0, file_bytes - offset_);
}

Column ChunkReader::Read(int64_t rows) {
  std::vector<Column> pieces;
  while (rows > 0) {
    while (row_in_page_ >= page_.size) LoadPage();
    const int64_t count = std::min(rows, page_.size - row_in_page_);
    pieces.push_back(page_.Slice(row_in_page_, count));
    row_in_page_ += count;
    rows -= count;
  }
  return form_.ToHeld(Concatenate(pieces));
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
  const bool is_whole = codec_->compression_type() == arrow::Compression::SNAPPY
                            ? DecompressSnappy(stored.view(), plain)
                            : Check(codec_->Decompress(stored.size(), stored.as<uint8_t>(), bytes,
                                                       plain.as<uint8_t>())) == bytes;
  if (!is_whole) Fail("a compressed page is damaged");
  return plain;
}

void ChunkReader::LoadPage() {
  row_in_page_ -= std::exchange(page_, {}).size;
  if (unloaded_rows_ <= 0) Fail("it has fewer values than its row group has rows");
  const PageHeader header = ReadHeader();
  const bool is_data = header.type == PageType::DATA_PAGE || header.type == PageType::DATA_PAGE_V2;
  if (is_data) unloaded_rows_ -= header.values;
  if (unloaded_rows_ < 0) Fail("a page has more values than its chunk");
  const bool is_needed =
      is_data ? header.values > row_in_page_ : header.type == PageType::DICTIONARY_PAGE;
  const size_t bytes = header.stored_bytes;
  const Buffer stored =
      is_needed ? Fetch(bytes, bytes + kUsualHeaderBytes).Slice(0, bytes) : Buffer();
  const int64_t page_offset = std::exchange(offset_, offset_ + bytes);
  ahead_ = ahead_.size() > bytes ? Buffer::CopyOf(ahead_.view().substr(bytes)) : Buffer();
  if (offset_ > file_bytes_) Fail("a page runs past the end of the file");

  if (!is_needed) {
    if (is_data) row_in_page_ -= header.values;
  } else if (header.checksum && *header.checksum != PageChecksum(stored.view())) {
    Fail("the page at byte {} fails its checksum", page_offset);
  } else if (is_data) {
    page_ = DecodeDataPage(header, stored);
  } else {
    dictionary_ = std::make_shared<Column>(
        DecodePlain(Decompress(stored, header.uncompressed_bytes), header.values));
  }
}

Column ChunkReader::DecodeDataPage(const PageHeader& header, const Buffer& stored) const {
  Buffer levels;
  Buffer encoded;
  if (header.type == PageType::DATA_PAGE_V2) {
    const size_t level_bytes = header.repetition_bytes + header.definition_bytes;
    levels = stored.Slice(header.repetition_bytes, header.definition_bytes);
    encoded = Rest(stored, level_bytes);
    if (header.is_compressed) {
      encoded = Decompress(encoded, header.uncompressed_bytes - level_bytes);
    }
  } else {
    encoded = Decompress(stored, header.uncompressed_bytes);
    if (is_optional_) {
      if (header.level_encoding != Encoding::RLE) Fail("its levels have an unsupported encoding");
      ByteReader in(encoded.view());
      levels = encoded.Slice(sizeof(uint32_t), in.Take(in.Get<uint32_t>()).size());
      encoded = Rest(encoded, sizeof(uint32_t) + levels.size());
    }
  }
  const Buffer validity = is_optional_ ? DecodeValidity(levels.view(), header.values) : Buffer();
  if (!validity) return DecodeValues(header.encoding, encoded, header.values);
  const int64_t present = std::ranges::count(validity.view(), 1);
  if (present == 0) return Column::AllNull(type_, header.values);
  return SpreadOverRows(DecodeValues(header.encoding, encoded, present), validity);
}

Column ChunkReader::DecodeValues(int encoding, const Buffer& encoded, int64_t count) const {
  ByteReader in(encoded.view());
  if (encoding == Encoding::PLAIN) return DecodePlain(encoded, count);
  if (encoding == Encoding::RLE_DICTIONARY || encoding == Encoding::PLAIN_DICTIONARY) {
    return DecodeDictionaryCodes(in, count);
  }
  if (encoding == Encoding::DELTA_LENGTH_BYTE_ARRAY && type_.is_variable()) {
    return DecodeLengthsThenText(encoded, count);
  }
  if (encoding != Encoding::DELTA_BINARY_PACKED || type_.is_variable() ||
      type_.kind == ColumnType::kFixedBytes) {
    Fail("a page has encoding {}, which its footer does not list", encoding);
  }
  Column column = Column::Fixed(type_.width, count);
  if (type_.width == sizeof(uint32_t)) {
    DecodeDeltas(in, std::span(column.as<uint32_t>(), count));
  } else {
    DecodeDeltas(in, std::span(column.as<uint64_t>(), count));
  }
  return column;
}

Column ChunkReader::DecodePlain(const Buffer& encoded, int64_t count) const {
  ByteReader in(encoded.view());
  if (!type_.is_variable()) {
    const std::string_view values = in.Take(count * type_.width);
    const bool is_aligned = reinterpret_cast<uintptr_t>(values.data()) % type_.width == 0;
    return {.width = type_.width,
            .size = count,
            .values = is_aligned ? encoded.Slice(0, values.size()) : Buffer::CopyOf(values)};
  }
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
  return type_.is_variable() ? coded : Take(*dictionary_, Rows(coded.codes(), count));
}

}  // namespace riffle
