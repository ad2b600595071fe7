#include "base/file.h"

#include <cerrno>
#include <cstdlib>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/activity.h"
#include "base/error.h"
#include "base/status_line.h"

namespace riffle {
namespace {
constexpr const char* kStandardOutputName = "standard output";
}

File File::OpenToRead(const fs::path& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) FailWithErrno("open", path.native());
  return {descriptor, path};
}

File File::OpenToWrite(const fs::path& path, std::string name) {
  const int descriptor = open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
  if (descriptor < 0) FailWithErrno("create", name);
  return {descriptor, std::move(name)};
}

File File::Scratch(const fs::path& folder) {
  std::string path = folder / ".riffle-spill-XXXXXX";
  const int descriptor = mkostemp(path.data(), O_CLOEXEC);
  if (descriptor < 0) FailWithErrno("use the scratch folder", folder.native());
  unlink(path.c_str());
  return {descriptor, "a spill file in " + folder.native(), ". Free space or set --scratch"};
}

File File::StandardOutput() { return {dup(STDOUT_FILENO), kStandardOutputName}; }

File::File(File&& other) noexcept
    : descriptor_(std::exchange(other.descriptor_, -1)),
      name_(std::move(other.name_)),
      advice_(std::move(other.advice_)) {}

File::~File() {
  if (descriptor_ >= 0) close(descriptor_);
}

int64_t File::Size() const {
  struct stat status{};
  if (fstat(descriptor_, &status) != 0) FailWithErrno("examine", name_);
  return status.st_size;
}

void File::ReadAt(int64_t offset, char* out, size_t bytes) const {
  const activity::Scope io(activity::kIo);
  for (size_t done = 0; done < bytes;) {
    const ssize_t count = pread(descriptor_, out + done, bytes - done, offset + done);
    if (count == 0) Fail("{} is cut off at byte {}", name_, offset + done);
    if (count < 0 && errno != EINTR) FailWithErrno("read", name_);
    done += std::max<ssize_t>(count, 0);
  }
}

Buffer File::ReadAt(int64_t offset, size_t bytes) const {
  Buffer buffer = Buffer::Allocate(bytes);
  ReadAt(offset, buffer.data(), bytes);
  return buffer;
}

template <class Write>
void File::WriteAll(std::string_view bytes, Write write) const {
  const activity::Scope io(activity::kIo);
  try {
    for (size_t done = 0; done < bytes.size();) {
      const ssize_t count = write(bytes.substr(done), done);
      if (count < 0 && errno != EINTR) FailWithErrno("write", name_);
      done += std::max<ssize_t>(count, 0);
    }
  } catch (const Error& error) {
    throw Error(error.what() + advice_);
  }
}

void File::WriteAt(int64_t offset, std::string_view bytes) const {
  WriteAll(bytes, [&](std::string_view rest, size_t done) {
    return pwrite(descriptor_, rest.data(), rest.size(), offset + done);
  });
}

void File::Append(std::string_view bytes) const {
  if (name_ == kStandardOutputName) status_line::YieldToRows();
  WriteAll(bytes, [&](std::string_view rest, size_t /*done*/) {
    return write(descriptor_, rest.data(), rest.size());
  });
}

void File::LockRange(int64_t offset, int64_t bytes) const {
  const flock range{.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = offset, .l_len = bytes};
  fcntl(descriptor_, F_OFD_SETLKW, &range);
}

void File::Discard(int64_t offset, int64_t bytes) const {
  const activity::Scope io(activity::kIo);
  fallocate(descriptor_, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, offset, bytes);
}

void File::StartSync(int64_t offset, int64_t bytes) const {
  const activity::Scope io(activity::kIo);
  sync_file_range(descriptor_, offset, bytes, SYNC_FILE_RANGE_WRITE);
}

void File::Sync() const {
  const activity::Scope io(activity::kIo);
  if (fdatasync(descriptor_) != 0 && errno != EINVAL) FailWithErrno("write", name_);
}

void File::Close() {
  const activity::Scope io(activity::kIo);
  if (close(std::exchange(descriptor_, -1)) != 0) FailWithErrno("write", name_);
}

}  // namespace riffle
