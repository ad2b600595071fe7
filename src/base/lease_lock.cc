#include "base/lease_lock.h"

#include <cerrno>
#include <condition_variable>
#include <csignal>
#include <fstream>
#include <mutex>
#include <random>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/hash.h"

namespace riffle {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::seconds kLongestSilence(30);

/// Equal for processes that can see one another.
std::string HostPrefix() {
  std::string boot;
  std::ifstream("/proc/sys/kernel/random/boot_id") >> boot;
  std::error_code ignored;
  const std::string processes = fs::read_symlink("/proc/self/ns/pid", ignored);
  return fmt::format("{:016x}-",
                     boot.empty() ? std::random_device()() : HashText(boot + processes));
}

bool HasEnded(const std::string& holder) {
  const std::string prefix = HostPrefix();
  if (!holder.starts_with(prefix)) return false;
  const auto process = static_cast<pid_t>(std::strtol(&holder[prefix.size()], nullptr, 10));
  return kill(process, 0) != 0 && errno == ESRCH;
}

/// Changes with the holder, and with each of its beats. Opening gets past an NFS client's cache.
std::string SignOfLife(const fs::path& holder) {
  struct stat status{};
  const int descriptor = open(holder.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor >= 0) {
    fstat(descriptor, &status);
    close(descriptor);
  } else {
    stat(holder.c_str(), &status);
  }
  return fmt::format("{} {}.{}", holder.native(), status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
}

bool Touch(const fs::path& path) { return utimensat(AT_FDCWD, path.c_str(), nullptr, 0) == 0; }

}  // namespace

LeaseLock::LeaseLock(fs::path path)
    : path_(std::move(path)),
      holder_(fmt::format("{}{}-{:08x}", HostPrefix(), getpid(), std::random_device()())) {
  // Clocks differ between hosts, so silence is timed by this one's.
  std::string last_sign;
  Clock::time_point last_heard = Clock::now();
  while (!TryLock()) {
    std::error_code error;
    const fs::directory_iterator holders(path_, error);
    const fs::path holder = holders == fs::directory_iterator() ? path_ : holders->path();
    const std::string sign = SignOfLife(holder);
    if (std::exchange(last_sign, sign) != sign) last_heard = Clock::now();
    if (HasEnded(holder.filename()) || Clock::now() - last_heard > kLongestSilence) {
      // Only that holder's file goes, even if another has taken the lock meanwhile.
      fs::remove(holder, error);
      if (error) Fail("could not clear the abandoned lock {}: {}", path_.native(), error.message());
    } else {
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
    }
  }
  heartbeat_ = std::jthread([this](const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any pause;
    while (!pause.wait_for(lock, stop, std::chrono::seconds(1),
                           [&] { return stop.stop_requested(); })) {
      Touch(path_ / holder_);
    }
  });
}

LeaseLock::~LeaseLock() {
  unlink((path_ / holder_).c_str());
  rmdir(path_.c_str());
}

/// A folder can be renamed onto another only if that is empty.
bool LeaseLock::TryLock() const {
  std::error_code error;
  if (!fs::is_empty(path_, error) && !error) return false;
  const fs::path draft = path_.native() + '-' + holder_;
  if (mkdir(draft.c_str(), 0777) != 0) FailWithErrno("create", path_.native());
  // Whoever may write beside the lock may clear it.
  fs::permissions(draft, fs::status(path_.parent_path()).permissions(), fs::perm_options::add,
                  error);
  File::OpenToWrite(draft / holder_, path_).Close();
  fs::rename(draft, path_, error);
  // NFS may report a failure for a request that it has carried out and then got again.
  if (!error || fs::exists(path_ / holder_)) return true;
  fs::remove_all(draft);
  if (error != std::errc::directory_not_empty && error != std::errc::file_exists) {
    Fail("could not create {}: {}", path_.native(), error.message());
  }
  return false;
}

void LeaseLock::Confirm() const {
  if (!Touch(path_ / holder_)) {
    Fail("another job took the lock {} while this one was suspended", path_.native());
  }
}

}  // namespace riffle
