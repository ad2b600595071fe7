#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "base/error.h"

namespace riffle::sql {

struct Script {
  std::string name;  ///< Its file, for messages.
  std::string text;
};

/// A stretch of a script.
struct Place {
  std::shared_ptr<const Script> script;
  size_t begin = 0;
  size_t end = 0;

  std::string_view text() const {
    return std::string_view(script->text).substr(begin, end - begin);
  }
};

/// An error whose message already shows its place.
class PlacedError : public Error {
 public:
  PlacedError(const Place& place, std::string_view message);
};

template <class... Args>
[[noreturn]] void FailAt(const Place& place, fmt::format_string<Args...> format, Args&&... args) {
  throw PlacedError(place, fmt::format(format, std::forward<Args>(args)...));
}

/// Runs `action`, and gives any error without a place this one.
template <class Action>
decltype(auto) At(const Place& place, const Action& action) {
  try {
    return action();
  } catch (const PlacedError&) {
    throw;
  } catch (const Error& error) {
    throw PlacedError(place, error.what());
  }
}

/// Names and keywords compare without regard to case.
std::string Lower(std::string_view name);
std::string Upper(std::string_view name);
bool SameName(std::string_view a, std::string_view b);

}  // namespace riffle::sql
