#include "base/checksum.h"

#include "base/byte_size.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace riffle {

struct Checksum::State : XXH3_state_t {};

Checksum::Checksum() : state_(std::make_unique<State>()) { XXH3_64bits_reset(state_.get()); }
Checksum::~Checksum() = default;

void Checksum::Add(std::string_view bytes) {
  XXH3_64bits_update(state_.get(), bytes.data(), bytes.size());
}

uint64_t Checksum::value() const { return XXH3_64bits_digest(state_.get()); }

uint64_t Checksum::Of(const File& file, int64_t offset, int64_t bytes) {
  constexpr int64_t kReadBytes = 256 * kKiB;
  Checksum checksum;
  for (int64_t done = 0; done < bytes; done += kReadBytes) {
    checksum.Add(file.ReadAt(offset + done, std::min(kReadBytes, bytes - done)).view());
  }
  return checksum.value();
}

}  // namespace riffle
