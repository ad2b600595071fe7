// Each decoder, from the start and from every place that it offers. The pieces must be the whole.

#include "base/error.h"
#include "fuzz_input.h"
#include "io/codecs/codec.h"
#include "io/codecs/deflate_tracer.h"

namespace riffle::fuzz {
namespace {

constexpr size_t kMostBytes = 1 << 18;

std::string Decode(ByteStream& stream) {
  std::string text(kMostBytes, '\0');
  text.resize(stream.Read(text.data(), text.size()));
  return text;
}

/// The tracer must come to the window that the library's text ends with.
void Trace(const std::string& path, const std::optional<std::string>& text) {
  DeflateTracer tracer(path);
  tracer.FindBlock(0, 4096);
  tracer.Start(tracer.FindFirstBlock());
  while (!tracer.at_end() && tracer.text_bytes() < kMostBytes && tracer.TraceBlock()) {
  }
  if (!text || !tracer.at_end()) return;
  const TracedWindow window = tracer.window();
  const size_t count = std::min(window.size(), text->size());
  Require(tracer.text_bytes() == text->size() &&
          std::equal(text->end() - count, text->end(), window.end() - count,
                     [](uint8_t a, uint16_t b) { return a == b; }));
}

void Run(const Input& input) {
  const std::array codecs = {&GzipCodec(), &Bzip2Codec(),        &XzCodec(),
                             &LzipCodec(), &ZstdCodec(),         &Lz4Codec(),
                             &LzopCodec(), &HadoopSnappyCodec(), &FramedSnappyCodec()};
  const Codec& codec = *codecs[input.choices % codecs.size()];
  const std::string path = input.AsFile();
  std::optional<std::string> whole;
  try {
    whole = Decode(*codec.open(path, 0, kToTheEnd));
    if (whole->size() == kMostBytes) return;
  } catch (const Error&) {
    whole.reset();
  }
  if (&codec == &GzipCodec()) Trace(path, whole);
  std::vector<int64_t> ends = codec.find_starts(path, 16);
  ends.push_back(kToTheEnd);
  std::string pieces;
  int64_t begin = 0;
  for (const int64_t end : ends) {
    pieces += Decode(*codec.open(path, std::exchange(begin, end), end));
  }
  Require(!whole || pieces == whole);
}

}  // namespace
}  // namespace riffle::fuzz

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* bytes, size_t size) {
  return riffle::fuzz::Try(riffle::fuzz::Run, bytes, size);
}
