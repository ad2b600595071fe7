#include "io/parquet/page_writer.h"

#include <bit>
#include <functional>

#include <arrow/util/compression.h>

#include "base/byte_size.h"
#include "base/error.h"
#include "columns/take.h"
#include "io/parquet/page_header.h"
#include "io/parquet/rle.h"
#include "io/parquet/snappy.h"

namespace riffle {
namespace {

using parquet::Compression;
using parquet::Encoding;
using Compressor = std::function<Buffer(std::string_view)>;

constexpr size_t kTrialBytes = 16 * kKiB;

/// Compression costs more time than all else in a writer, so it has to save this share.
constexpr double kLeastSaving = 0.08;

Compressor LibraryCompressor(Compression::type type) {
  return [codec = std::shared_ptr(parquet::GetCodec(type))](std::string_view page) {
    const auto* bytes = reinterpret_cast<const uint8_t*>(page.data());
    const Buffer out = Buffer::Allocate(codec->MaxCompressedLen(page.size(), bytes));
    return out.Slice(0, Check(codec->Compress(page.size(), bytes, out.size(), out.as<uint8_t>())));
  };
}

/// The share of a page that remains, judged by its end.
double TrialRatio(const Compressor& compress, std::string_view page) {
  const std::string_view trial = page.substr(page.size() - std::min(page.size(), kTrialBytes));
  return static_cast<double>(compress(trial).size()) / std::max<size_t>(trial.size(), 1);
}

}  // namespace

ByteWriter& PageWriter::BeginPage(const Column& column, size_t value_bytes) {
  open_rows_ = column.size;
  if (column.validity) nulls_ += std::ranges::count(column.validity.view(), 0);
  open_page_.Reserve(value_bytes + column.validity.size() / 4 + 64);
  open_page_.Put(uint32_t{0});
  EncodeValidity(column.valid(), column.size, open_page_);
  Store<uint32_t>(open_page_.data(), open_page_.size() - sizeof(uint32_t));
  return open_page_;
}

void PageWriter::EndPage(Encoding::type encoding) {
  if (open_page_.size() > INT32_MAX / 8 * 6) Fail("a value is too large for a Parquet page");
  // A page that came out much smaller than expected must not hold on to its room.
  const bool is_loose = open_page_.size() < open_page_.capacity() / 2;
  const Buffer body = open_page_.Finish();
  pages_.push_back({is_loose ? Buffer::CopyOf(body.view()) : body, open_rows_, encoding, false});
  rows_ += open_rows_;
  bytes_ += body.size();
}

void PageWriter::AddCodedPage(const Column& column, std::span<const uint32_t> codes,
                              size_t entries) {
  const int width = std::bit_width(std::max<size_t>(entries, 2) - 1);
  ByteWriter& out = BeginPage(column, codes.size() * width / 8 + codes.size() / 64);
  out.Put<uint8_t>(width);
  EncodeCodes(codes, width, out);
  EndPage(Encoding::RLE_DICTIONARY);
}

void PageWriter::SetDictionary(const Buffer& plain, int64_t entries) {
  if (entries > 0) pages_.insert(pages_.begin(), {plain, entries, Encoding::PLAIN, true});
}

EncodedChunk PageWriter::Finish() {
  EncodedChunk chunk{.codec = codec_.value_or(Compression::SNAPPY), .values = rows_};
  chunk.statistics.set_null_count(nulls_);

  // Each kind of page gets the quickest compressor that does about as well as the library.
  std::map<std::pair<bool, Encoding::type>, std::vector<Page*>> kinds;
  for (Page& page : pages_) kinds[{page.is_dictionary, page.encoding}].push_back(&page);
  std::map<const Page*, Compressor> compressors;
  double total = 0;
  double remaining = 0;
  for (const auto& [kind, pages] : kinds) {
    if (chunk.codec == Compression::UNCOMPRESSED) break;
    Compressor compress = LibraryCompressor(chunk.codec);
    double ratio = 0;
    if (chunk.codec == Compression::SNAPPY) {
      const std::string_view trial = pages[pages.size() / 2]->body.view();
      ratio = TrialRatio(compress, trial);
      const double quick_ratio = TrialRatio(CompressNeighbouringWords, trial);
      if (quick_ratio < std::min(1.0, ratio * 1.03)) {
        compress = CompressNeighbouringWords;
        ratio = quick_ratio;
      }
    }
    // A dictionary that has saved more than the codec would have is left at that.
    const Page& first = *pages[0];
    if (first.is_dictionary && kinds.size() == 2 &&
        bytes_ + first.body.size() < ratio * first.body.size() * (rows_ - nulls_) / first.values)
      ratio = 1;
    for (const Page* page : pages) {
      compressors[page] = compress;
      total += page->body.size();
      remaining += page->body.size() * ratio;
    }
  }
  if (!codec_ && remaining > total * (1 - kLeastSaving)) chunk.codec = Compression::UNCOMPRESSED;

  for (Page& page : pages_) {
    const Buffer body = std::exchange(page.body, {});
    const Buffer stored =
        chunk.codec == Compression::UNCOMPRESSED ? body : compressors[&page](body.view());
    const PageHeader header{.type = page.is_dictionary ? parquet::PageType::DICTIONARY_PAGE
                                                       : parquet::PageType::DATA_PAGE,
                            .uncompressed_bytes = static_cast<int32_t>(body.size()),
                            .stored_bytes = static_cast<int32_t>(stored.size()),
                            .checksum = PageChecksum(stored.view()),
                            .values = static_cast<int32_t>(page.values),
                            .encoding = page.encoding};
    const size_t header_bytes = chunk.bytes.emplace_back(Buffer::CopyOf(header.Serialize())).size();
    chunk.bytes.push_back(stored);
    chunk.stored_bytes += header_bytes + stored.size();
    chunk.uncompressed_bytes += header_bytes + body.size();
    if (page.is_dictionary) {
      chunk.dictionary_bytes = chunk.stored_bytes;
    } else {
      ++chunk.data_pages[page.encoding];
    }
  }
  return chunk;
}

Column ValidValues(const Column& column) {
  if (!column.validity) return column;
  Column values = column;
  values.validity = {};
  if (column.validity.view().find('\0') == std::string_view::npos) return values;
  return Take(values, RowsWhere(column.validity.view(), 1));
}

}  // namespace riffle
