#pragma once

#include <map>
#include <mutex>

#include "comm/rank_context.h"
#include "io/text/text_sample.h"

namespace riffle {

/// Builds a dataset's TextTable from the samples that the ranks take of its files.
class TextDiscovery {
 public:
  /// Refuses unknown options, whether or not there will be text.
  TextDiscovery(RankContext& context, const FormatSettings& settings,
                const std::vector<std::string>& paths);

  /// Takes the sample of one file. `format` may be empty. Thread-safe.
  void Add(int file, const std::string& format);

  /// Collective. Null if no rank has added a file. Reads all of the text if the options ask for it.
  std::shared_ptr<const TextTable> Finish(bool is_on_root_only);

 private:
  std::string Summarize() const;
  void Adopt(const std::vector<std::string>& summaries);
  void ReadAll(bool is_on_root_only);

  RankContext& context_;
  const std::vector<std::string>& paths_;
  std::shared_ptr<TextTable> table_;
  std::mutex mutex_;
  std::map<int, TextSample> samples_;
};

/// How each kind of file in the table is written, a line each.
std::vector<std::string> DescribeLayouts(const TextTable& table);

}  // namespace riffle
