#include "io/codecs/codec.h"

#include <array>

#include <arrow/util/string.h>

#include "base/error.h"

namespace riffle {
namespace {

auto AllCodecs() {
  return std::array{&GzipCodec(), &Bzip2Codec(),        &XzCodec(),
                    &LzipCodec(), &ZstdCodec(),         &Lz4Codec(),
                    &LzopCodec(), &HadoopSnappyCodec(), &FramedSnappyCodec()};
}

}  // namespace

const Codec* CodecNamed(const std::string& name) {
  const std::string lower = arrow::internal::AsciiToLower(name);
  if (lower == "none" || lower == "uncompressed") return nullptr;
  std::vector<std::string> names = {"none"};
  for (const Codec* codec : AllCodecs()) {
    if (codec->name == lower || std::ranges::contains(codec->extensions, '.' + lower)) {
      return codec;
    }
    names.push_back(codec->name);
  }
  Fail<UsageError>("unknown compression \"{}\" for text{}", name, Suggest(lower, names));
}

const Codec* CodecByExtension(const fs::path& path) {
  const std::string extension = arrow::internal::AsciiToLower(path.extension().native());
  for (const Codec* codec : AllCodecs()) {
    if (std::ranges::contains(codec->extensions, extension)) return codec;
  }
  return nullptr;
}

const Codec* CodecOfFile(const fs::path& path, const fs::path& name) {
  const File file = File::OpenToRead(path);
  const Buffer start = file.ReadAt(0, std::min<int64_t>(file.Size(), 16));
  for (const Codec* codec : AllCodecs()) {
    if (codec->has_magic(start.view())) return codec;
  }
  const Codec* named = CodecByExtension(name);
  if (named == nullptr || named == &HadoopSnappyCodec()) return named;
  if (start.size() == 0) Fail("the file is empty, so its {} data is cut off", named->name);
  Fail("its name says {}, but it does not start as {} data does", named->name, named->name);
}

fs::path WithoutCodec(const fs::path& path) {
  return CodecByExtension(path) == nullptr ? path : fs::path(path).replace_extension();
}

}  // namespace riffle
