#include <charconv>
#include <cmath>
#include <sstream>

#include <arrow/util/string.h>
#include <boost/program_options/options_description.hpp>
#include <boost/program_options/parsers.hpp>

#include "base/error.h"
#include "verb.h"

namespace riffle::cli {
namespace {

namespace po = boost::program_options;

po::options_description ToBoost(const std::string& title, const std::vector<Option>& options) {
  constexpr int kLineLength = 100;
  po::options_description description(title, kLineLength);
  for (const Option& option : options) {
    if (option.value_name.empty()) {
      description.add_options()(option.names.c_str(), option.help.c_str());
    } else {
      description.add_options()(option.names.c_str(),
                                po::value<std::string>()->value_name(option.value_name),
                                option.help.c_str());
    }
  }
  return description;
}

template <class T>
std::optional<T> Parse(const std::string& text) {
  T value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(value)
                                                                  : std::nullopt;
}

}  // namespace

Arguments::Arguments(const std::vector<std::string>& words, const std::vector<Option>& options) {
  const po::options_description description = ToBoost("", options);
  // An abbreviation that works today would break when an option is added.
  constexpr int kStyle =
      po::command_line_style::default_style & ~po::command_line_style::allow_guessing;
  try {
    for (const po::option& word :
         po::command_line_parser(words).options(description).style(kStyle).run().options) {
      const std::string value = word.value.empty() ? "" : word.value[0];
      if (word.position_key >= 0) {
        inputs_.push_back(value);
        continue;
      }
      const bool repeats = std::ranges::any_of(options, [&](const Option& option) {
        return option.repeats && option.names == word.string_key;
      });
      if (!repeats && Has(word.string_key)) {
        Fail<UsageError>("--{} is given twice", word.string_key);
      }
      if (!word.value.empty() && value.empty()) Fail<UsageError>("--{} is empty", word.string_key);
      values_.emplace_back(word.string_key, value);
    }
  } catch (const po::unknown_option& error) {
    std::vector<std::string> names;
    for (const auto& option : description.options()) names.push_back("--" + option->long_name());
    Fail<UsageError>("unknown option {}{}", error.get_option_name(),
                     Suggest(error.get_option_name(), names));
  } catch (const po::error& error) {
    throw UsageError(error.what());
  }
}

bool Arguments::Has(const std::string& name) const {
  return std::ranges::any_of(values_, [&](const auto& value) { return value.first == name; });
}

std::string Arguments::Text(const std::string& name, const std::string& fallback) const {
  const auto found =
      std::ranges::find_if(values_, [&](const auto& value) { return value.first == name; });
  return found == values_.end() ? fallback : found->second;
}

std::string Arguments::Required(const std::string& name) const {
  if (!Has(name)) Fail<UsageError>("--{} is required", name);
  return Text(name);
}

std::vector<std::string> Arguments::Texts(const std::string& name) const {
  std::vector<std::string> texts;
  for (const auto& [option, value] : values_) {
    if (option == name) texts.push_back(value);
  }
  return texts;
}

std::map<std::string, std::string> Arguments::Pairs(const std::string& name) const {
  std::map<std::string, std::string> pairs;
  for (const std::string& value : Texts(name)) {
    const size_t equals = value.find('=');
    if (equals == 0 || equals == std::string::npos) {
      Fail<UsageError>("--{} takes NAME=VALUE, not \"{}\"", name, value);
    }
    if (!pairs.emplace(value.substr(0, equals), value.substr(equals + 1)).second) {
      Fail<UsageError>("--{} {} is given twice", name, value.substr(0, equals));
    }
  }
  return pairs;
}

ReadOptions ReadOptionsOf(const Arguments& arguments, const std::string& name,
                          const std::vector<std::string>& all_names) {
  ReadOptions read{.format = arguments.Text("input-format")};
  if (arguments.Has("schema")) read.options["schema"] = arguments.Text("schema");
  for (const auto& [key, value] : arguments.Pairs("option")) {
    const size_t dot = key.rfind('.');
    if (dot == std::string::npos) {
      read.options.emplace(key, value);
      continue;
    }
    const std::string table = key.substr(0, dot);
    if (!std::ranges::contains(all_names, table)) {
      Fail<UsageError>("--option {} is for no table of this job{}", key, Suggest(table, all_names));
    }
    if (table == name) read.options[key.substr(dot + 1)] = value;
  }
  return read;
}

std::optional<double> Arguments::Number(const std::string& name) const {
  if (!Has(name)) return std::nullopt;
  const std::optional<double> number = Parse<double>(Text(name));
  if (!number || !std::isfinite(*number)) {
    Fail<UsageError>("--{} takes a number, not \"{}\"", name, Text(name));
  }
  return number;
}

std::optional<int64_t> Arguments::Integer(const std::string& name, int64_t least,
                                          int64_t most) const {
  const std::optional<double> number = Number(name);
  if (!number) return std::nullopt;
  std::optional<int64_t> integer = Parse<int64_t>(Text(name));
  if (!integer && std::abs(*number) < 0x1p53 && *number == std::trunc(*number)) integer = *number;
  if (!integer || *integer < least || *integer > most) {
    Fail<UsageError>("--{} takes a whole number from {}{}, not \"{}\"", name, least,
                     most == INT64_MAX ? " up" : fmt::format(" to {}", most), Text(name));
  }
  return integer;
}

size_t Arguments::Choice(const std::string& name, std::span<const char* const> choices) const {
  const std::vector<std::string> words(choices.begin(), choices.end());
  const std::string word = arrow::internal::AsciiToLower(Text(name, words[0]));
  const auto found = std::ranges::find(words, word);
  if (found == words.end()) {
    Fail<UsageError>("unknown --{} \"{}\"{}", name, Text(name), Suggest(word, words));
  }
  return found - words.begin();
}

const std::vector<std::string>& Arguments::inputs() const {
  if (inputs_.empty()) Fail<UsageError>("no input is named; see --help");
  return inputs_;
}

std::string DescribeOptions(const std::string& title, const std::vector<Option>& options) {
  std::ostringstream text;
  if (!options.empty()) text << '\n' << ToBoost(title, options);
  return text.str();
}

}  // namespace riffle::cli
