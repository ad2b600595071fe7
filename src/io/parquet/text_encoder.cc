#include "base/byte_size.h"
#include "base/hash.h"
#include "base/simd.h"
#include "columns/take.h"
#include "columns/text_dictionary.h"
#include "io/parquet/delta.h"
#include "io/parquet/dictionary_cost.h"
#include "io/parquet/page_writer.h"

namespace riffle {
namespace {

constexpr int64_t kPageBytes = kMiB;
constexpr size_t kLongestStatistic = 256;

/// The least and greatest text seen.
class TextRange {
 public:
  void Add(std::span<const std::string_view> texts) {
    if (texts.empty()) return;
    std::string_view min = min_ ? *min_ : texts[0];
    std::string_view max = min_ ? max_ : texts[0];
    // The first eight bytes settle nearly all comparisons.
    PoolVector<uint64_t> prefixes(texts.size());
    std::ranges::transform(texts, prefixes.begin(), Prefix);
    const Range<uint64_t> extremes = RangeOf(prefixes.data(), prefixes.size());
    for (size_t i = 0; i < texts.size(); ++i) {
      if (prefixes[i] == extremes.min) min = std::min(min, texts[i]);
      if (prefixes[i] == extremes.max) max = std::max(max, texts[i]);
    }
    min_ = std::string(min);
    max_ = std::string(max);
  }

  void WriteTo(parquet::EncodedStatistics& statistics) const {
    if (!min_ || std::max(min_->size(), max_.size()) > kLongestStatistic) return;
    statistics.set_min(*min_);
    statistics.set_max(max_);
  }

 private:
  static uint64_t Prefix(std::string_view text) {
    const uint64_t kept = text.size() >= 8 ? ~uint64_t{0} : ~(~uint64_t{0} >> 8 * text.size());
    return __builtin_bswap64(Load<uint64_t>(text.data())) & kept;
  }

  std::optional<std::string> min_;
  std::string max_;
};

Buffer EncodePlain(const TextDictionary& dictionary) {
  ByteWriter out;
  char* end = out.Reserve(dictionary.text_bytes() + dictionary.size() * sizeof(uint32_t));
  for (const std::string_view text : dictionary.entries()) {
    end = CopyPadded(Store<uint32_t>(end, text.size()), text);
  }
  out.Commit(end);
  return out.Finish();
}

/// DELTA_LENGTH_BYTE_ARRAY: lengths take a few bits each, and readers find values without a chase.
void EncodeLengthsThenText(std::span<const std::string_view> texts, size_t text_bytes,
                           ByteWriter& out) {
  constexpr size_t kAhead = 16;  // After a sort or a join, the text lies all over a partition.
  PoolVector<uint32_t> lengths(texts.size());
  std::ranges::transform(texts, lengths.begin(), &std::string_view::size);
  EncodeDeltas<uint32_t>(lengths, out);
  char* end = out.Reserve(text_bytes);
  for (size_t i = 0; i < texts.size(); ++i) {
    const std::string_view ahead = texts[std::min(i + kAhead, texts.size() - 1)];
    __builtin_prefetch(ahead.data());
    __builtin_prefetch(ahead.data() + ahead.size());
    end = CopyPadded(end, texts[i]);
  }
  out.Commit(end);
}

class Encoder final : public ChunkEncoder {
 public:
  Encoder(int64_t expected_rows, CodecChoice codec)
      : expected_rows_(expected_rows), pages_(codec) {}

  void Add(const Column& column) override {
    const Column dense = ValidValues(column);
    if (!has_values_ && dense.size > 0) {
      ChooseEncoding(dense);
      has_values_ = true;
    }
    if (!uses_dictionary_) return AddSpeltOut(Decoded(column));
    const PoolVector<uint32_t> codes = CodesOf(dense);
    pages_.AddCodedPage(column, codes, dictionary_.size());
    uses_dictionary_ = !DictionaryHasFailed(dictionary_.size(), pages_.rows());
  }

  int64_t bytes() const override {
    return pages_.bytes() + dictionary_.text_bytes() +
           dictionary_.size() * sizeof(std::string_view);
  }

  std::vector<EncodedChunk> Finish() override {
    pages_.SetDictionary(EncodePlain(dictionary_), dictionary_.size());
    range_.Add(dictionary_.entries());
    EncodedChunk chunk = pages_.Finish();
    range_.WriteTo(chunk.statistics);
    return {std::move(chunk)};
  }

 private:
  void ChooseEncoding(const Column& dense) {
    std::vector<uint64_t> hashes;
    double bytes = 0;
    for (int64_t row = 0; row < std::min(dense.size, kEncodingSampleValues); ++row) {
      hashes.push_back(HashText(dense.BytesAt(row)));
      bytes += sizeof(uint32_t) + dense.BytesAt(row).size();
    }
    const double plain_bits = 8 * bytes / hashes.size();
    const DictionaryEstimate estimate =
        EstimateDictionary(std::move(hashes), plain_bits, expected_rows_);
    uses_dictionary_ = estimate.bits_per_row < 0.6 * plain_bits;
    if (uses_dictionary_) dictionary_.Reserve(estimate.entries);
  }

  PoolVector<uint32_t> CodesOf(const Column& dense) {
    constexpr uint32_t kUnseen = UINT32_MAX;
    if (dense.layout != Column::kCoded || dense.dictionary->size > 8 * expected_rows_) {
      return dictionary_.AddAll(Decoded(dense));
    }
    // Coded text is hashed once for each entry, not for each row.
    if (dense.dictionary != source_) {
      source_ = dense.dictionary;
      translation_.assign(source_->size, kUnseen);
    }
    const Rows source_codes(dense.codes(), dense.size);
    PoolVector<uint32_t> codes(dense.size);
    if (codes.empty()) return codes;
    if (const auto [min, max] = RangeOf(source_codes.data(), source_codes.size()); min == max) {
      std::ranges::fill(codes, dictionary_.Add(source_->texts()[min]));
      return codes;
    }
    uint32_t* translation = translation_.data();
    size_t unseen = 0;
    for (const uint32_t code : source_codes) {
      codes[unseen] = code;
      unseen += translation[code] == kUnseen;
      translation[code] &= kUnseen >> 1;
    }
    const PoolVector<uint32_t> added =
        dictionary_.AddAll(Take(*source_, Rows(codes).first(unseen)));
    for (size_t i = 0; i < unseen; ++i) translation[codes[i]] = added[i];
    std::ranges::transform(source_codes, codes.begin(),
                           [&](uint32_t code) { return translation[code]; });
    return codes;
  }

  void AddSpeltOut(const Column& column) {
    const int64_t pages = std::clamp<int64_t>(column.TextBytes() / kPageBytes, 1, column.size);
    for (int64_t page = 0; page < pages; ++page) {
      const int64_t begin = ShareBegin(column.size, pages, page);
      const Column rows = column.Slice(begin, ShareBegin(column.size, pages, page + 1) - begin);
      const Column dense = ValidValues(rows);
      const std::span texts(dense.texts(), dense.size);
      const size_t text_bytes = dense.TextBytes();
      ByteWriter& out = pages_.BeginPage(rows, text_bytes + texts.size() * 2);
      if (!texts.empty()) EncodeLengthsThenText(texts, text_bytes, out);
      pages_.EndPage(texts.empty() ? parquet::Encoding::PLAIN
                                   : parquet::Encoding::DELTA_LENGTH_BYTE_ARRAY);
      range_.Add(texts);
    }
  }

  int64_t expected_rows_;
  PageWriter pages_;
  TextDictionary dictionary_;
  std::shared_ptr<const Column> source_;
  PoolVector<uint32_t> translation_;  // From the codes of `source_` to those of the dictionary.
  TextRange range_;
  bool has_values_ = false;
  bool uses_dictionary_ = false;
};

}  // namespace

std::unique_ptr<ChunkEncoder> TextEncoder(int64_t expected_rows, CodecChoice codec) {
  return std::make_unique<Encoder>(expected_rows, codec);
}

}  // namespace riffle
