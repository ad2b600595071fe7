#include "io/settings.h"

#include <charconv>
#include <cmath>

#include <arrow/util/string.h>

#include "base/error.h"

namespace riffle {

using arrow::internal::AsciiEqualsCaseInsensitive;

std::optional<std::string> Settings::Text(const std::string& name, const std::string& alias) {
  known_.push_back(name);
  std::optional<std::string> found;
  std::erase_if(left_, [&](const auto& setting) {
    const auto& [key, value] = setting;
    if (!AsciiEqualsCaseInsensitive(key, name) &&
        (alias.empty() || !AsciiEqualsCaseInsensitive(key, alias))) {
      return false;
    }
    if (found && found != value) Fail<UsageError>("the option {} is given twice", name);
    found = value;
    return true;
  });
  return found;
}

std::optional<bool> Settings::Flag(const std::string& name) {
  const std::optional<size_t> choice = Choice(name, {"false", "true"});
  return choice ? std::optional(*choice == 1) : std::nullopt;
}

std::optional<double> Settings::Number(const std::string& name) {
  const std::optional<std::string> text = Text(name);
  if (!text) return std::nullopt;
  double number = 0;
  const auto [end, error] = std::from_chars(text->data(), text->data() + text->size(), number);
  if (error != std::errc() || *end != '\0' || !(number >= 0 && number < 1e15)) {
    Fail<UsageError>("the option {} takes a number from 0 up, not \"{}\"", name, *text);
  }
  return number;
}

std::optional<std::string> Settings::Letters(const std::string& name, const std::string& alias) {
  std::optional<std::string> text = Text(name, alias);
  for (size_t at = 0; text && (at = text->find('\\', at)) != std::string::npos; ++at) {
    constexpr std::string_view kNames = "tnr\\";
    constexpr std::string_view kLetters = "\t\n\r\\";
    const std::string_view rest = std::string_view(*text).substr(at + 1);
    uint8_t code = 0;
    if (!rest.empty() && kNames.contains(rest[0])) {
      text->replace(at, 2, 1, kLetters[kNames.find(rest[0])]);
    } else if (rest.size() >= 5 && rest.starts_with("u00") &&
               std::from_chars(&rest[3], &rest[3] + 2, code, 16).ptr == &rest[3] + 2) {
      text->replace(at, 6, 1, static_cast<char>(code));
    }
  }
  return text;
}

std::optional<char> Settings::Letter(const std::string& name) {
  const std::optional<std::string> text = Letters(name);
  if (text && text->size() > 1) {
    Fail<UsageError>("the option {} takes one ASCII character or none, not \"{}\"", name, *text);
  }
  return text ? std::optional((*text)[0]) : std::nullopt;
}

std::optional<size_t> Settings::Choice(const std::string& name,
                                       const std::vector<std::string>& choices) {
  const std::optional<std::string> text = Text(name);
  if (!text) return std::nullopt;
  for (size_t i = 0; i < choices.size(); ++i) {
    if (AsciiEqualsCaseInsensitive(*text, choices[i])) return i;
  }
  Fail<UsageError>("the option {} cannot be \"{}\"{}", name, *text, Suggest(*text, choices));
}

void Settings::RefuseOthers(std::string_view whose) const {
  if (left_.empty()) return;
  const std::string& name = left_.begin()->first;
  Fail<UsageError>("unknown {} option \"{}\"{}", whose, name, Suggest(name, known_));
}

}  // namespace riffle
