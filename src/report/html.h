#pragma once

#include <string>
#include <string_view>
#include <type_traits>

#include <fmt/format.h>

namespace riffle::report {

/// Markup. A string becomes part of it only by being escaped, so users' text stays text.
class Html {
 public:
  Html() = default;

  /// Fit for an element's content and for an attribute in either kind of quotes.
  static Html Text(std::string_view text);

  /// Fills in a literal. Strings are escaped; numbers and other Html go in as they are.
  template <class... Args>
  static Html Of(
      fmt::format_string<std::conditional_t<std::is_arithmetic_v<Args>, Args, std::string>...>
          format,
      const Args&... args) {
    return Html(fmt::format(format, Inserted(args)...));
  }

  template <class... Args>
  void Add(fmt::format_string<std::conditional_t<std::is_arithmetic_v<Args>, Args, std::string>...>
               format,
           const Args&... args) {
    markup_ += Of(format, args...).markup_;
  }

  void operator+=(const Html& more) { markup_ += more.markup_; }
  bool empty() const { return markup_.empty(); }
  const std::string& markup() const { return markup_; }

 private:
  explicit Html(std::string markup) : markup_(std::move(markup)) {}

  template <class T>
  static auto Inserted(const T& value) {
    if constexpr (std::is_arithmetic_v<T>) {
      return value;
    } else if constexpr (std::is_same_v<T, Html>) {
      return value.markup_;
    } else {
      return Text(value).markup_;
    }
  }

  std::string markup_;
};

}  // namespace riffle::report
