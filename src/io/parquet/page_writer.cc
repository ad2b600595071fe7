#include "io/parquet/page_writer.h"

#include <bit>

#include <arrow/util/compression.h>

#include "base/byte_size.h"
#include "base/error.h"
#include "io/parquet/page_header.h"
#include "io/parquet/rle.h"
#include "io/parquet/snappy.h"

namespace riffle {
namespace {

using parquet::Compression;
using parquet::Encoding;
using Compressor = PageWriter::Compressor;

constexpr size_t kTrialBytes = 16 * kKiB;

/// Compression costs more time than all else in a writer, so it has to save this share.
constexpr double kLeastSaving = 0.08;

/// Text without its shared prefixes is about as small already as snappy makes whole text.
constexpr double kLeastSavingAfterPrefixes = 0.25;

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
  if (const std::optional<PageLevels> levels = std::exchange(next_levels_, std::nullopt)) {
    open_rows_ = levels->count;
    nulls_ += levels->count - levels->values;
    open_page_.Reserve(value_bytes + levels->bytes.size() + 64);
    open_page_.Append(levels->bytes.view());
    return open_page_;
  }
  open_rows_ = column.size;
  if (column.validity) nulls_ += std::ranges::count(column.validity.view(), 0);
  open_page_.Reserve(value_bytes + column.validity.size() / 4 + 64);
  PutWithLength(open_page_, [&] { EncodeValidity(column.valid(), column.size, open_page_); });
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

bool PageWriter::DictionaryBeatsCodec(double codec_ratio) const {
  const Page& dictionary = pages_[0];
  const double spelt_out =
      static_cast<double>(dictionary.body.size()) * (rows_ - nulls_) / dictionary.values;
  return bytes_ + dictionary.body.size() < codec_ratio * spelt_out;
}

std::vector<PageWriter::Compressor> PageWriter::ChooseCompressors() const {
  if (codec_ == Compression::UNCOMPRESSED) return {};
  const Compression::type codec = codec_.value_or(Compression::SNAPPY);
  std::vector<Compressor> compressors(pages_.size(), LibraryCompressor(codec));
  if (codec != Compression::SNAPPY) return compressors;

  std::map<std::pair<bool, Encoding::type>, std::vector<size_t>> kinds;
  for (size_t i = 0; i < pages_.size(); ++i) {
    kinds[{pages_[i].is_dictionary, pages_[i].encoding}].push_back(i);
  }
  double total = 0;
  double remaining = 0;
  for (const auto& [kind, pages] : kinds) {
    // Each kind of page gets the quick compressor if that does about as well as the library.
    const Page& trial = pages_[pages[pages.size() / 2]];
    const double library_ratio = TrialRatio(compressors[pages[0]], trial.body.view());
    const double quick_ratio = TrialRatio(CompressNeighbouringWords, trial.body.view());
    const bool is_quick = quick_ratio < std::min(1.0, library_ratio * 1.03);
    double ratio = is_quick ? quick_ratio : library_ratio;
    if (trial.is_dictionary && kinds.size() == 2 && DictionaryBeatsCodec(ratio)) ratio = 1;
    for (const size_t page : pages) {
      if (is_quick) compressors[page] = CompressNeighbouringWords;
      total += pages_[page].body.size();
      remaining += pages_[page].body.size() * ratio;
    }
  }
  const bool has_prefixes = kinds.contains({false, Encoding::DELTA_BYTE_ARRAY});
  const double least_saving = has_prefixes ? kLeastSavingAfterPrefixes : kLeastSaving;
  if (!codec_ && remaining > total * (1 - least_saving)) return {};
  return compressors;
}

EncodedChunk PageWriter::Finish() {
  const std::vector<Compressor> compressors = ChooseCompressors();
  EncodedChunk chunk{.values = rows_};
  if (!compressors.empty()) chunk.codec = codec_.value_or(Compression::SNAPPY);
  chunk.statistics.set_null_count(nulls_);
  for (size_t i = 0; i < pages_.size(); ++i) {
    Page& page = pages_[i];
    const Buffer body = std::exchange(page.body, {});
    const Buffer stored = compressors.empty() ? body : compressors[i](body.view());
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

}  // namespace riffle
