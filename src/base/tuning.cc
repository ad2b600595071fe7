#include "base/tuning.h"

#include <algorithm>
#include <map>
#include <string>

#include <arrow/util/string.h>

#include "base/error.h"

namespace riffle {

Tuning Tuning::For(int64_t rank_bytes, int threads) {
  Tuning tuning{};
  tuning.work_bytes = std::min(rank_bytes * 3 / 8 / threads, 512 * kMiB);
  tuning.idle_bytes = std::min(rank_bytes / 8, 48 * kMiB * threads);
  tuning.store_bytes = rank_bytes - tuning.idle_bytes - tuning.work_bytes * threads;
  tuning.batch_bytes = std::clamp(tuning.work_bytes / 12, 256 * kKiB, 4 * kMiB);
  tuning.most_partitions = tuning.batch_bytes / (4 * kKiB);
  tuning.dictionary_bytes = std::min(tuning.work_bytes / 32, 4 * kMiB);
  tuning.row_group_bytes = std::min(tuning.work_bytes / 6, 16 * kMiB);
  return tuning;
}

void Tuning::Override(std::string_view settings) {
  const std::map<std::string_view, int64_t*> fields = {
      {"work_bytes", &work_bytes},           {"store_bytes", &store_bytes},
      {"batch_rows", &batch_rows},           {"split_bytes", &split_bytes},
      {"message_bytes", &message_bytes},     {"partition_bytes", &partition_bytes},
      {"most_partitions", &most_partitions}, {"dictionary_bytes", &dictionary_bytes},
      {"row_group_rows", &row_group_rows},   {"part_bytes", &part_bytes}};
  for (const std::string_view setting : arrow::internal::SplitString(settings, ',')) {
    if (setting.empty()) continue;
    const size_t equals = setting.find('=');
    const auto field = fields.find(setting.substr(0, equals));
    if (field == fields.end()) Fail<UsageError>("unknown test setting \"{}\"", setting);
    *field->second = ParseByteSize(setting.substr(equals + 1));
  }
}

}  // namespace riffle
