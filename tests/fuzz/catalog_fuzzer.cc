// A catalog file is refused with an Error, or else means the same once it is written again.

#include "base/error.h"
#include "fuzz_input.h"
#include "sql/warehouse/catalog_file.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* bytes, size_t size) {
  using namespace riffle;
  const fuzz::Input input(bytes, size);
  // Random bytes seldom get past the outer levels.
  constexpr std::array kFrames = {
      "{}", R"({{"version":1,"tables":{{"t":{}}}}})",
      R"({{"version":1,"tables":{{"t":{{"kind":"managed","id":"1","format":"csv","columns":[)"
      R"({{"name":"a","type":"INT"}},{{"name":"b","type":"{}"}}],"partitioned_by":["b"]}}}}}})"};
  const std::string text =
      fmt::format(fmt::runtime(kFrames[input.choices % kFrames.size()]), input.data.view());
  sql::CatalogFile catalog;
  try {
    catalog = sql::CatalogFile::Decode(text, "input");
  } catch (const Error&) {
    return 0;
  }
  for (const auto& [name, table] : catalog.tables) {
    fuzz::Require(!name.empty() && name.find_first_of("./") == std::string::npos);
  }
  const std::string written = catalog.Encode();
  fuzz::Require(sql::CatalogFile::Decode(written, "output").Encode() == written);
  return 0;
}
