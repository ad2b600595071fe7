#pragma once

#include <optional>
#include <string>
#include <string_view>

// Spark's names for the files of a bucketed table: part-00000-TAG_00003.c000.parquet is of
// bucket 3.

namespace riffle {

/// What follows the tag.
std::string BucketSuffix(int bucket);

/// Spark would also take data_3.parquet for bucket 3, and then join its rows wrongly.
std::optional<int> BucketOfFile(std::string_view path);

}  // namespace riffle
