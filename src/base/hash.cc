#include "base/hash.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace riffle {

uint64_t HashText(std::string_view text) { return XXH3_64bits(text.data(), text.size()); }

}  // namespace riffle
