#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

// The word lists and the grammar of the TPC-H specification.

namespace riffle::tpch {

/// Cuts a list at its commas.
std::vector<std::string_view> Words(std::string_view list);

const std::vector<std::string_view>& Colours();

/// Some megabytes of random sentences, of which each comment is a part. Padded, and never freed.
std::string_view Prose();

}  // namespace riffle::tpch
