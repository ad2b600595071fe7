#include "report/doctor/folder_probe.h"

#include <fstream>
#include <optional>
#include <random>
#include <set>
#include <sstream>

#include <fcntl.h>
#include <unistd.h>

#include "base/archive.h"
#include "base/byte_size.h"
#include "base/error.h"
#include "base/file.h"
#include "base/hash.h"
#include "base/litter.h"
#include "comm/communicator.h"
#include "report/doctor/stopwatch.h"

namespace riffle::doctor {
namespace {

/// The type of the last mount that holds `folder`.
std::string FileSystemOf(const fs::path& folder) {
  std::error_code ignored;
  const std::string place = fs::canonical(folder, ignored) / "";
  std::string found;
  size_t longest = 0;
  std::ifstream mounts("/proc/self/mounts");
  for (std::string line; std::getline(mounts, line);) {
    std::string device;
    fs::path point;
    std::string type;
    std::istringstream(line) >> device >> point >> type;
    const std::string prefix = point / "";
    if (prefix.size() < longest || !place.starts_with(prefix)) continue;
    longest = prefix.size();
    found = type;
  }
  return found;
}

Folder Describe(const fs::path& path) {
  static const std::set<std::string> kNetworked = {
      "nfs",  "nfs4", "lustre", "gpfs",   "beegfs", "ceph",           "cifs",
      "smb3", "afs",  "panfs",  "wekafs", "dvs",    "fuse.glusterfs", "fuse.sshfs"};
  Folder folder{.path = path, .file_system = FileSystemOf(path)};
  if (kNetworked.contains(folder.file_system)) folder.medium = Medium::kNetwork;
  if (folder.file_system == "tmpfs" || folder.file_system == "ramfs") {
    folder.medium = Medium::kMemory;
  }
  std::error_code error;
  const fs::space_info space = fs::space(path, error);
  if (!error) folder.free_bytes = static_cast<double>(space.available);
  return folder;
}

/// A job creates the folders that are missing, so what counts is the nearest one that exists.
fs::path NearestFolder(const std::string& path) {
  std::error_code ignored;
  fs::path place = fs::absolute(path, ignored).lexically_normal();
  if (fs::is_regular_file(place, ignored)) return place.parent_path();
  while (place.has_relative_path() && (!place.has_filename() || !fs::exists(place, ignored))) {
    place = place.parent_path();
  }
  return place;
}

}  // namespace

void ProbeScratch(const std::string& folder, Host& host) {
  constexpr double kSeconds = 0.25;
  constexpr int64_t kMostBytes = 128 * kMiB;
  host.scratch = Describe(folder);
  const Buffer block = Buffer::Allocate(kMiB);
  for (size_t i = 0; i < block.size(); i += sizeof(uint64_t)) {
    Store(block.data() + i, RandomWord(0, i));  // Some file systems compress.
  }
  try {
    const File file = File::Scratch(folder);
    const double most_bytes = std::min<double>(kMostBytes, host.scratch.free_bytes / 8);
    int64_t bytes = 0;
    const Stopwatch writing;
    do {
      for (const int64_t end = std::max(kMiB, 2 * bytes); bytes < end; bytes += kMiB) {
        file.Append(block.view());
      }
      file.Sync();
    } while (2.0 * bytes <= most_bytes && writing.seconds() < kSeconds);
    host.write_rate = bytes / writing.seconds();

    posix_fadvise(file.descriptor(), 0, 0, POSIX_FADV_DONTNEED);
    int64_t offset = 0;
    const Stopwatch reading;
    for (; offset < bytes && reading.seconds() < kSeconds; offset += kMiB) {
      file.ReadAt(offset, block.data(), block.size());
    }
    host.read_rate = offset / reading.seconds();
  } catch (const Error& error) {
    host.scratch.fault = error.what();
  }
}

Folder ProbeSharedFolder(Communicator& comm, const std::string& path, bool probes) {
  std::optional<Litter> litter;
  std::string marker;
  std::string fault;
  if (comm.is_root()) {
    marker = NearestFolder(path) / fmt::format(".riffle-doctor-{:08x}", std::random_device()());
    std::error_code error;
    if (fs::create_directory(marker, error)) litter.emplace(marker);
    if (error) fault = error.message();
  }
  const fs::path shared = comm.Broadcast(marker);
  fault = comm.Broadcast(fault);
  Folder folder;
  if (probes) {
    folder = Describe(shared.parent_path());
    folder.fault = fault;
    folder.is_shared = !fault.empty() || access(shared.c_str(), F_OK) == 0;
    if (fault.empty() && folder.is_shared) {
      std::error_code error;
      fs::create_directory(shared / std::to_string(comm.rank()), error);
      if (error) folder.fault = error.message();
    }
  }
  comm.Barrier();
  return folder;
}

}  // namespace riffle::doctor
