#pragma once

#include <optional>
#include <string>
#include <vector>

#include "riffle/options.h"

namespace riffle {

/// Reads a reader's or writer's options, whose names may be in any letter case, and notes which
/// names were asked for. Wrong values are UsageErrors.
class Settings {
 public:
  explicit Settings(FormatSettings settings) : left_(std::move(settings)) {}

  /// The value under `name`, or else under `alias`.
  std::optional<std::string> Text(const std::string& name, const std::string& alias = "");
  std::optional<bool> Flag(const std::string& name);
  std::optional<double> Number(const std::string& name);

  /// Text in which \t, \n, \r and \u0001 stand for those characters.
  std::optional<std::string> Letters(const std::string& name, const std::string& alias = "");

  /// One byte, or 0 for an empty value.
  std::optional<char> Letter(const std::string& name);

  /// The place of the value, in any letter case, among `choices`.
  std::optional<size_t> Choice(const std::string& name, const std::vector<std::string>& choices);

  /// The options that have not been asked for.
  const FormatSettings& left() const { return left_; }

  /// Refuses any option that was not asked for. `whose` is "reader's" or the like.
  void RefuseOthers(std::string_view whose) const;

 private:
  FormatSettings left_;
  std::vector<std::string> known_;
};

}  // namespace riffle
