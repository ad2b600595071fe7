#include "io/standard_input.h"

#include <cerrno>
#include <cstdlib>
#include <map>
#include <mutex>

#include <unistd.h>

#include "base/byte_size.h"
#include "base/error.h"
#include "base/file.h"

namespace riffle {
namespace {

constexpr std::string_view kSpoolFolder = "/proc/self/fd/";
constexpr const char* kStandardInputName = "standard input";

/// A supervisor that may start the job again has made the copy, where all ranks can read it.
const char* SupervisorsCopy() { return std::getenv("RIFFLE_STANDARD_INPUT"); }

struct Spools {
  std::mutex mutex;
  std::map<std::string, File> by_input;
};

Spools& AllSpools() {
  static Spools spools;
  return spools;
}

std::string PathOf(const File& spool) {
  return fmt::format("{}{}", kSpoolFolder, spool.descriptor());
}

File Copy(int descriptor, const std::string& name, const fs::path& scratch) {
  File spool = File::Scratch(scratch);
  const Buffer buffer = Buffer::Allocate(256 * kKiB);
  for (;;) {
    const ssize_t count = read(descriptor, buffer.data(), buffer.size());
    if (count == 0) return spool;
    if (count < 0 && errno != EINTR) FailWithErrno("read", name);
    if (count > 0) spool.Append(buffer.view().substr(0, count));
  }
}

}  // namespace

bool IsStream(const std::string& input) {
  std::error_code ignored;
  return input == "-" || input == "/dev/stdin" || fs::is_fifo(input, ignored);
}

std::string SpoolStream(const std::string& input, const fs::path& scratch) {
  const bool is_standard = input == "-" || input == "/dev/stdin";
  if (is_standard && SupervisorsCopy() != nullptr) return SupervisorsCopy();
  const std::string name = is_standard ? kStandardInputName : input;
  Spools& spools = AllSpools();
  const std::lock_guard lock(spools.mutex);
  if (!spools.by_input.contains(name)) {
    spools.by_input.emplace(name, is_standard
                                      ? Copy(STDIN_FILENO, name, scratch)
                                      : Copy(File::OpenToRead(input).descriptor(), name, scratch));
  }
  return PathOf(spools.by_input.at(name));
}

bool IsSpooled(const std::string& path) { return path.starts_with(kSpoolFolder); }

std::string NameOfInput(const std::string& path) {
  if (SupervisorsCopy() != nullptr && path == SupervisorsCopy()) return kStandardInputName;
  if (!IsSpooled(path)) return path;
  Spools& spools = AllSpools();
  const std::lock_guard lock(spools.mutex);
  for (const auto& [name, spool] : spools.by_input) {
    if (PathOf(spool) == path) return name;
  }
  return kStandardInputName;  // This is another rank than the one that has it.
}

}  // namespace riffle
