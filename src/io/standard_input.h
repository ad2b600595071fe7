#pragma once

#include <filesystem>
#include <string>

// Standard input and pipes are copied to a nameless scratch file, once for each process. They can
// then be sampled, split among threads and read again like any file, by the process that has them.

namespace riffle {

/// Whether the input is "-" or names a pipe, as <(command) does.
bool IsStream(const std::string& input);

/// A path to the stream's bytes.
std::string SpoolStream(const std::string& input, const std::filesystem::path& scratch);

/// Whether only this process can open the path.
bool IsSpooled(const std::string& path);

/// What messages call a path.
std::string NameOfInput(const std::string& path);

}  // namespace riffle
