#include "io/parquet/leaf_encoder.h"
#include "io/parquet/rle.h"

namespace riffle {
namespace {

class Encoder final : public LeafEncoder {
 public:
  using LeafEncoder::LeafEncoder;

  void Add(const Column& column) override {
    const Column dense = ValidValues(column);
    const std::string_view flags = dense.values.view();
    has_false_ = has_false_ || flags.contains('\0');
    has_true_ = has_true_ || flags.contains('\1');
    PackFlags({dense.as<uint8_t>(), flags.size()}, pages_.BeginPage(column, flags.size() / 8 + 1));
    pages_.EndPage(parquet::Encoding::PLAIN);
  }

  int64_t bytes() const override { return pages_.bytes(); }

  std::vector<EncodedChunk> Finish() override {
    EncodedChunk chunk = pages_.Finish();
    if (has_false_ || has_true_) {
      chunk.statistics.set_min(std::string(1, static_cast<char>(!has_false_)));
      chunk.statistics.set_max(std::string(1, static_cast<char>(has_true_)));
    }
    return {std::move(chunk)};
  }

 private:
  bool has_false_ = false;
  bool has_true_ = false;
};

}  // namespace

std::unique_ptr<LeafEncoder> BooleanEncoder(CodecChoice codec) {
  return std::make_unique<Encoder>(codec);
}

}  // namespace riffle
