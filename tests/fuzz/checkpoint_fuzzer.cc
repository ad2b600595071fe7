// The files of a checkpoint. Any bytes are refused with an Error or decoded, and saved rows that
// have been damaged are refused or still the same.

#include "base/bytes.h"
#include "base/error.h"
#include "base/record_file.h"
#include "fuzz_input.h"
#include "store/saved_rows.h"

namespace riffle::fuzz {
namespace {

/// Two spills of one partition.
struct Original {
  Original() {
    std::string rows = "the rows of one batch";
    const Input empty(nullptr, 0);
    const std::string path = empty.AsFile();
    SpillFile file(File::OpenToWrite(path, path));
    RowIndex index{.links = {{}}, .extents = {{2, 42}}};
    const std::vector<std::vector<Fragment>> spill = {{{0, rows.data(), rows.size(), 1, 0}}};
    for (int i = 0; i < 2; ++i) file.Write(spill, index.links);
    link = file.Finish(index.Encode());
    bytes = File::OpenToRead(path).ReadAt(0, link.offset + link.bytes).view();
    both = rows + rows;
  }

  std::string bytes;
  SpillFile::Link link;
  std::string both;
};

void ReadDamagedRows(const Input& input) {
  static const Original kOriginal;
  std::string damaged = '\0' + kOriginal.bytes;
  ByteReader in(input.data.view());
  while (in.rest().size() >= 3) {
    const size_t place = 1 + in.Get<uint16_t>() % kOriginal.bytes.size();
    damaged[place] = in.Get<char>();
  }
  if (in.rest().size() == 2) damaged.resize(1 + in.Get<uint16_t>() % damaged.size());
  const Input file(reinterpret_cast<const uint8_t*>(damaged.data()), damaged.size());
  const SavedRows saved(file.AsFile(), kOriginal.link);
  saved.file.Verify(saved.index.LinkOf(0));
  std::vector<SpillFile::Located> fragments;
  saved.file.List(saved.index.LinkOf(0), fragments);
  Require(saved.file.Fetch(fragments).view() == kOriginal.both);
}

void Run(const Input& input) {
  if (input.choices % 3 == 0) return ReadDamagedRows(input);
  if (input.choices % 3 == 1) return Require(ReadRecord(input.AsFile()).has_value());
  const std::string written = RowIndex::Decode(input.data.view()).Encode();
  Require(RowIndex::Decode(written).Encode() == written);
}

}  // namespace
}  // namespace riffle::fuzz

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* bytes, size_t size) {
  return riffle::fuzz::Try(riffle::fuzz::Run, bytes, size);
}
