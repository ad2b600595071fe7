
#include <algorithm>
#include <bit>
#include <functional>

#include "base/byte_size.h"
#include "base/hash.h"
#include "base/simd.h"
#include "columns/take.h"
#include "columns/text_dictionary.h"
#include "io/parquet/dictionary_cost.h"
#include "io/parquet/leaf_encoder.h"
#include "io/parquet/text_deltas.h"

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
    // The first eight bytes in which the texts differ settle nearly all comparisons.
    PoolVector<uint64_t> prefixes(texts.size());
    Range<uint64_t> extremes{};
    for (size_t at = 0; extremes.min == extremes.max && at <= kLongestSharedPrefix; at += 8) {
      std::ranges::transform(texts, prefixes.begin(), [at](std::string_view text) {
        return Prefix(text.substr(std::min(at, text.size())));
      });
      extremes = RangeOf(prefixes.data(), prefixes.size());
    }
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
    return std::byteswap(Load<uint64_t>(text.data())) & kept;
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

class Encoder final : public LeafEncoder {
 public:
  Encoder(int64_t expected_rows, CodecChoice codec)
      : LeafEncoder(codec), expected_rows_(expected_rows) {}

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
    constexpr double kBitsOfLengths = 10;
    constexpr int64_t kCachedEntries = 32 * kKiB;
    const Column sample = Decoded(dense.Slice(0, std::min(dense.size, kEncodingSampleValues)));
    const Texts texts(sample.texts(), sample.size);
    std::vector<uint64_t> hashes(texts.size());
    std::ranges::transform(texts, hashes.begin(), [](auto text) { return HashText(text); });
    const PoolVector<uint32_t> prefixes = SharedPrefixLengths(texts);
    const double text_bits = 8.0 * sample.TextBytes() / sample.size;
    const double shared_bits = 8 * std::ranges::fold_left(prefixes, 0.0, std::plus()) / sample.size;
    shares_prefixes_ = shared_bits > kBitsOfLengths && shared_bits > 0.2 * text_bits;

    const double plain_bits = 8 * sizeof(uint32_t) + text_bits;
    const DictionaryEstimate estimate =
        EstimateDictionary(std::move(hashes), plain_bits, expected_rows_);
    // A dictionary that has left the cache is slow, so it has to be far smaller than the rests.
    const bool prefixes_are_better =
        shares_prefixes_ && estimate.entries > kCachedEntries &&
        text_bits - shared_bits + kBitsOfLengths < 2 * estimate.bits_per_row;
    uses_dictionary_ = estimate.bits_per_row < 0.6 * plain_bits && !prefixes_are_better;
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
    using parquet::Encoding;
    const int64_t pages =
        pages_.has_next_levels()
            ? 1
            : std::clamp<int64_t>(column.TextBytes() / kPageBytes, 1, column.size);
    for (int64_t page = 0; page < pages; ++page) {
      const int64_t begin = ShareBegin(column.size, pages, page);
      const Column rows = column.Slice(begin, ShareBegin(column.size, pages, page + 1) - begin);
      const Column dense = ValidValues(rows);
      const Texts texts(dense.texts(), dense.size);
      ByteWriter& out = pages_.BeginPage(rows, dense.TextBytes() + texts.size() * 2);
      if (texts.empty()) {
        pages_.EndPage(Encoding::PLAIN);
      } else if (shares_prefixes_) {
        EncodePrefixesThenText(texts, out);
        pages_.EndPage(Encoding::DELTA_BYTE_ARRAY);
      } else {
        EncodeLengthsThenText(texts, out);
        pages_.EndPage(Encoding::DELTA_LENGTH_BYTE_ARRAY);
      }
      range_.Add(texts);
    }
  }

  int64_t expected_rows_;
  TextDictionary dictionary_;
  std::shared_ptr<const Column> source_;
  PoolVector<uint32_t> translation_;  // From the codes of `source_` to those of the dictionary.
  TextRange range_;
  bool has_values_ = false;
  bool uses_dictionary_ = false;
  bool shares_prefixes_ = false;
};

}  // namespace

std::unique_ptr<LeafEncoder> TextEncoder(int64_t expected_rows, CodecChoice codec) {
  return std::make_unique<Encoder>(expected_rows, codec);
}

}  // namespace riffle
