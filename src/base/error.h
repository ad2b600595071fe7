#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <arrow/result.h>
#include <fmt/format.h>

#include "riffle/error.h"

namespace riffle {

template <class Kind = Error, class... Args>
[[noreturn]] void Fail(fmt::format_string<Args...> format, Args&&... args) {
  throw Kind(fmt::format(format, std::forward<Args>(args)...));
}

/// Fails with "could not ACTION PATH: " and what errno means.
[[noreturn]] void FailWithErrno(std::string_view action, std::string_view path);

void Check(const arrow::Status& status);

template <class T>
T Check(arrow::Result<T> result) {
  Check(result.status());
  return result.MoveValueUnsafe();
}

/// The end of a message about an unknown name: the nearest of `known`, or else a list of them.
std::string Suggest(std::string_view unknown, const std::vector<std::string>& known);

/// Makes text safe for a terminal: control characters and invalid UTF-8 become escapes.
std::string Printable(std::string_view text);

/// Prints "error: ..." on standard error. Only a line break before two spaces stays one.
void PrintError(std::string_view message);

/// Prints "warning: ..." on standard error.
void Warn(std::string_view message);

}  // namespace riffle
