#pragma once

#include <cstdint>
#include <memory>
#include <random>
#include <string>
#include <variant>
#include <vector>

#include "columns/source.h"
#include "comm/rank_context.h"
#include "kernels/key_column.h"

// Tables as plain rows, with plain algorithms to check the real ones against.

namespace riffle::test {

using Random = std::mt19937_64;
using Cell = std::variant<std::monostate, int64_t, double, std::string>;
using Row = std::vector<Cell>;

/// Spark's order of two cells that are not NULL: negative, zero or positive.
int Compare(const Cell& a, const Cell& b);
bool IsBefore(const Row& a, const Row& b, const std::vector<SortKey>& keys);

/// One line a row, which tells apart everything that differs, -0.0 from 0.0 included.
std::vector<std::string> Spell(const std::vector<Row>& rows);

/// Columns int, double, text and coded text, each with few or many distinct values, perhaps NULLs
/// and the awkward values of its type; then the row's number.
SchemaPtr ModelSchema();
constexpr int kModelKeyColumns = 4;
std::vector<Row> RandomRows(Random& random, size_t count);
std::vector<SortKey> RandomKeys(Random& random);

/// A text column named "coded" gets a dictionary.
Batch ToBatch(std::span<const Row> rows, const arrow::Schema& schema);
std::vector<Row> ToRows(const Batch& batch, const arrow::Schema& schema);

/// Every rank passes the same rows and seed, and gets a share of random size, perhaps empty.
std::unique_ptr<Source> Distribute(const std::vector<Row>& rows, const SchemaPtr& schema,
                                   const Communicator& comm, uint64_t seed);

/// All rows of a table in its order, on every rank.
std::vector<Row> Collect(RankContext& context, const Source& source);

}  // namespace riffle::test
