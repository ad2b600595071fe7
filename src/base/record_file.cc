#include "base/record_file.h"

#include <cstdio>

#include <unistd.h>

#include "base/bytes.h"
#include "base/error.h"
#include "base/fault_point.h"
#include "base/hash.h"

namespace riffle {
namespace {

constexpr std::string_view kMagic = "riffle record\n";

/// Covers all that a checkpoint holds, and how keys are hashed into its partitions.
constexpr uint16_t kFormatVersion = 1;

}  // namespace

void WriteRecord(const fs::path& path, std::string_view bytes, bool sync) {
  ByteWriter record;
  record.Append(kMagic);
  record.Put(kFormatVersion);
  record.Put(HashText(bytes));
  record.Append(bytes);

  const fs::path draft = path.native() + ".new";
  unlink(draft.c_str());
  File file = File::OpenToWrite(draft, path);
  file.Append(record.view());
  if (sync) file.Sync();
  file.Close();
  FaultPoint("record-drafted");
  if (std::rename(draft.c_str(), path.c_str()) != 0) FailWithErrno("write", path.native());
  if (sync) SyncFolder(path.parent_path());
  FaultPoint("record-written");
}

std::optional<std::string> ReadRecord(const fs::path& path) {
  if (!fs::exists(path)) return std::nullopt;
  const File file = File::OpenToRead(path);
  const Buffer record = file.ReadAt(0, file.Size());
  ByteReader in(record.view());
  if (record.size() >= kMagic.size() + sizeof(kFormatVersion) + sizeof(uint64_t) &&
      in.Take(kMagic.size()) == kMagic) {
    if (const auto version = in.Get<uint16_t>(); version != kFormatVersion) {
      Fail("{} has format version {}, not {}", path.native(), version, kFormatVersion);
    }
    const auto checksum = in.Get<uint64_t>();
    if (checksum == HashText(in.rest())) return std::string(in.rest());
  }
  Fail("{} is damaged", path.native());
}

void SyncFolder(const fs::path& folder) {
  if (access(folder.c_str(), R_OK) == 0) fsync(File::OpenToRead(folder).descriptor());
}

}  // namespace riffle
