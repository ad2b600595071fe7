#pragma once

#include "io/text/text_table.h"

namespace riffle {

struct TextSample {
  TextFile file;
  Shape shape;
  int64_t rows = 0;  ///< Those that `shape` has seen.
  std::string warning;
};

/// Finds a file's codec and layout, and learns from about `bytes` of its start and a little of its
/// end. `format` is a text format's name, or empty to go by the content.
TextSample SampleText(const std::string& path, const std::string& format, const TextTable& table,
                      int64_t bytes);

/// The message for a byte that is not UTF-8.
std::string NotUtf8(char byte);

}  // namespace riffle
