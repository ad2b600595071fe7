#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "columns/source.h"
#include "comm/rank_context.h"

namespace riffle {

/// A synthetic table. Each value depends only on the seed and the row's number.
struct GeneratedTable {
  std::string name;
  int64_t rows = 0;
  uint64_t seed = 0;
};

SchemaPtr GeneratedSchema(const std::string& name);

/// The table's rows at scale 1.
int64_t UsualRows(const std::string& name);

std::unique_ptr<Source> Generate(const RankContext& context, const GeneratedTable& table);

}  // namespace riffle
