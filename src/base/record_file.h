#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/file.h"

// Small files that must be either whole or absent after a crash; see docs/checkpoint-format.md.

namespace riffle {

/// Replaces the file in one step. With `sync`, the new one outlasts a power cut.
void WriteRecord(const fs::path& path, std::string_view bytes, bool sync = true);

/// Nothing if there is no such file. Fails if it is damaged or has another version of the format.
std::optional<std::string> ReadRecord(const fs::path& path);

/// Makes the names in a folder outlast a power cut, where the file system can.
void SyncFolder(const fs::path& folder);

}  // namespace riffle
