#pragma once

#include <map>
#include <mutex>

#include "comm/rank_context.h"
#include "io/text/text_sample.h"

namespace riffle {

/// Builds a dataset's TextTable from the samples that the ranks take of its files.
class TextDiscovery {
 public:
  /// Refuses unknown options, whether or not there will be text. `declared` may be null.
  TextDiscovery(RankContext& context, const FormatSettings& settings,
                const std::vector<std::string>& paths, SchemaPtr declared);

  /// Takes the sample of one file. `format` may be empty. Thread-safe.
  void Add(int file, const std::string& format);

  /// Collective. Null if no rank has added a file. Reads all of the text if the options ask for it,
  /// but not in a trial, which also prints no warnings.
  std::shared_ptr<const TextTable> Finish(bool is_on_root_only, bool is_trial);

 private:
  std::string Summarize() const;
  void Adopt(const std::vector<std::string>& summaries, bool is_silent);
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
