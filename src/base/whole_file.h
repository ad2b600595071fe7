#pragma once

#include <string>
#include <string_view>

namespace riffle {

/// All of a file or pipe, or of standard input for "-".
std::string ReadWholeFile(const std::string& path);

/// Writes over the file in place, so that it may be a link or a device.
void WriteWholeFile(const std::string& path, std::string_view bytes);

}  // namespace riffle
