#include "base/whole_file.h"

#include <filesystem>
#include <fstream>
#include <iostream>
#include <iterator>

#include "base/error.h"

namespace riffle {

std::string ReadWholeFile(const std::string& path) {
  std::ifstream file;
  if (path != "-") file.open(path, std::ios::binary);
  if (path != "-" && (!file || std::filesystem::is_directory(path))) {
    if (file) errno = EISDIR;
    FailWithErrno("read", path);
  }
  return {std::istreambuf_iterator<char>(path == "-" ? std::cin : file), {}};
}

void WriteWholeFile(const std::string& path, std::string_view bytes) {
  std::ofstream file(path, std::ios::binary);
  if (!file) FailWithErrno("create", path);
  file << bytes;
  file.close();
  if (!file) FailWithErrno("write", path);
}

}  // namespace riffle
