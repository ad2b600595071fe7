#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "riffle/session.h"

namespace riffle::cli {

/// An option that takes a value, unless `value_name` is empty.
struct Option {
  std::string names;  ///< "output,o"
  std::string value_name;
  std::string help;
  bool repeats = false;
  std::span<const char* const> choices;  ///< For completion.
};

/// A verb's command line once it has been parsed. Wrong values are UsageErrors.
class Arguments {
 public:
  Arguments(const std::vector<std::string>& words, const std::vector<Option>& options);

  bool Has(const std::string& name) const;
  std::string Text(const std::string& name, const std::string& fallback = "") const;
  std::string Required(const std::string& name) const;

  /// The values of a repeating option.
  std::vector<std::string> Texts(const std::string& name) const;

  /// The same, each KEY=VALUE.
  std::map<std::string, std::string> Pairs(const std::string& name) const;
  std::optional<double> Number(const std::string& name) const;

  /// Takes 1e6 as well as 1000000.
  std::optional<int64_t> Integer(const std::string& name, int64_t least,
                                 int64_t most = INT64_MAX) const;

  /// The place of the option's word, in any letter case, among `choices`; 0 if it is not given.
  size_t Choice(const std::string& name, std::span<const char* const> choices) const;

  /// The words that are not options; at least one.
  const std::vector<std::string>& inputs() const;
  bool has_inputs() const { return !inputs_.empty(); }

 private:
  std::vector<std::pair<std::string, std::string>> values_;
  std::vector<std::string> inputs_;
};

std::string DescribeOptions(const std::string& title, const std::vector<Option>& options);

struct Verb {
  std::string name;
  std::string summary;
  std::string usage;
  std::vector<std::string> examples;
  std::vector<Option> options;

  /// Builds the verb's table, which is then written or explained.
  DataFrame (*build)(Session& session, const Arguments& arguments);

  /// If set, the root prints this instead.
  std::string (*describe)(Session& session, const Arguments& arguments) = nullptr;

  /// If set, runs the whole job instead, with the options for the output.
  void (*run)(Session& session, const Arguments& arguments, const WriteOptions& output) = nullptr;

  /// If set, the verb is no job: it takes only its own options, and all ranks run this.
  void (*tool)(Session& session, const Arguments& arguments) = nullptr;

  /// The option that names the columns for key=value folders.
  std::string partition_option = "partition-by";
};

/// The table that the verb's IN arguments name.
DataFrame ReadInputs(Session& session, const Arguments& arguments);

/// How to read the table `name`, one of `all_names`: NAME.KEY=VALUE counts only for NAME.
ReadOptions ReadOptionsOf(const Arguments& arguments, const std::string& name = "",
                          const std::vector<std::string>& all_names = {});

Verb ConvertVerb();
Verb DoctorVerb();
Verb GenVerb();
Verb HeadVerb();
Verb JoinVerb();
Verb RepartitionVerb();
Verb ReportVerb();
Verb SchemaVerb();
Verb SortVerb();
Verb SplitVerb();
Verb SqlVerb();

}  // namespace riffle::cli
