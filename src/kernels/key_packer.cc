#include "kernels/key_packer.h"

#include "base/simd.h"
#include "columns/ordered_bits.h"

namespace riffle {
namespace {

template <class Bits>
RIFFLE_SIMD void AddDigit(const Bits* values, Bits sign, uint64_t least, uint64_t span,
                          uint64_t stride, uint64_t outside, std::span<uint64_t> numbers) {
  uint64_t* __restrict out = numbers.data();
  if (stride == 0) {
    for (size_t i = 0; i < numbers.size(); ++i) {
      const uint64_t digit = static_cast<Bits>(values[i] ^ sign) - least;
      out[i] = digit < span ? digit : outside;
    }
    return;
  }
  for (size_t i = 0; i < numbers.size(); ++i) {
    const uint64_t digit = static_cast<Bits>(values[i] ^ sign) - least;
    out[i] = digit < span ? std::min(out[i] + digit * stride, outside) : outside;
  }
}

}  // namespace

std::optional<KeyPacker> KeyPacker::For(const EqualityKeys& keys) {
  constexpr uint64_t kMostNumbers = uint64_t{1} << 62;
  if (keys.size == 0 || keys.columns.empty()) return std::nullopt;
  KeyPacker packer;
  for (const KeyColumn& key : keys.columns) {
    if (!key.is_integer()) return std::nullopt;
    const auto [least, greatest] = key.WordRange();
    const uint64_t steps = least <= greatest ? greatest - least : 0;
    if (steps >= kMostNumbers / packer.size_) return std::nullopt;
    packer.digits_.push_back({least, steps + 1});
    packer.size_ *= steps + 1;
  }
  return packer;
}

void KeyPacker::Pack(const EqualityKeys& keys, size_t begin, std::span<uint64_t> out) const {
  uint64_t stride = 1;
  for (size_t i = 0; i < digits_.size(); stride *= digits_[i++].span) {
    const KeyColumn& key = keys.columns[i];
    WithUnsigned(key.type.width, [&]<class Bits>(Bits) {
      AddDigit<Bits>(key.values.as<Bits>() + begin,
                     key.type.kind == ColumnType::kSigned ? kSignBit<Bits> : 0, digits_[i].least,
                     digits_[i].span, i == 0 ? 0 : stride, size_, out);
    });
  }
}

}  // namespace riffle
