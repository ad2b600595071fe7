#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace riffle {

struct ListedFile {
  std::string path;
  size_t root_length;  ///< The path's folders after this many bytes may name columns.
};

/// The data files that files, folders and globs stand for: inputs in the order given, and the
/// files of each in natural order. Fails on an input that yields none. A stream is copied to
/// `scratch` when it is first listed.
std::vector<ListedFile> ListFiles(const std::vector<std::string>& inputs,
                                  const std::filesystem::path& scratch = {});

}  // namespace riffle
