#include "verb.h"

namespace riffle::cli {

Verb ConvertVerb() {
  return {"convert",
          "Copy rows to another format or layout, in their order",
          "IN... [-o OUT]",
          {"riffle convert parts/ -o one.parquet",
           "riffle convert table.arrow -o table --compression zstd",
           "riffle convert table.parquet > table.csv"},
          {},
          ReadInputs};
}

}  // namespace riffle::cli
