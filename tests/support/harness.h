#pragma once

#include <functional>
#include <string>
#include <vector>

#include "comm/rank_context.h"
#include "support/model_table.h"

namespace riffle::test {

Communicator& World();

/// Collective. A rank with 64 MB, and `settings` as Tuning::Override takes them.
RankContext NewContext(int threads, const std::string& settings = "");

/// Settings that force tiny batches, messages, dictionaries and budgets, in a random mix.
std::string RandomSettings(Random& random);

/// Has RapidCheck try a property on generators and sizes up to `most_size`, shrinking the size
/// when it fails. The property returns what is wrong, or nothing. Under MPI, all ranks must return
/// the same. RC_PARAMS="seed=N" picks other cases.
void ForAll(size_t most_size, const std::function<std::string(Random&, size_t size)>& property);

/// The first difference between two lists of lines, or nothing.
std::string Difference(const std::vector<std::string>& expected,
                       const std::vector<std::string>& actual);

}  // namespace riffle::test
