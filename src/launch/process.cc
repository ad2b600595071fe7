#include "launch/process.h"

#include <csignal>
#include <thread>

#include <arrow/util/string.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "base/file.h"
#include "launch/descriptor.h"

namespace riffle {
namespace {

using namespace std::chrono_literals;

std::vector<char*> PointersTo(const std::vector<std::string>& words) {
  std::vector<char*> pointers(words.size() + 1);
  std::ranges::transform(words, pointers.begin(),
                         [](const std::string& word) { return const_cast<char*>(word.c_str()); });
  return pointers;
}

std::vector<std::string> EnvironmentOf(const Command& command) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string text = *entry;
    if (!command.variables.contains(text.substr(0, text.find('=')))) entries.push_back(text);
  }
  for (const auto& [name, value] : command.variables) {
    if (value) entries.push_back(name + '=' + *value);
  }
  return entries;
}

File FileInMemory() {
  const Descriptor memory(memfd_create("riffle", MFD_CLOEXEC), "a file in memory");
  return File::OpenToWrite(fmt::format("/proc/self/fd/{}", memory.get()), "a file in memory");
}

}  // namespace

Process::Process(const Command& command, int output, int errors) {
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  if (output != kInherit) posix_spawn_file_actions_adddup2(&files, output, STDOUT_FILENO);
  if (errors != kInherit) posix_spawn_file_actions_adddup2(&files, errors, STDERR_FILENO);
  sigset_t none;
  sigemptyset(&none);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);
  const int error =
      posix_spawnp(&id_, command.words[0].c_str(), &files, &attributes,
                   PointersTo(command.words).data(), PointersTo(EnvironmentOf(command)).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  errno = error;
  if (error != 0) FailWithErrno("start", command.words[0]);
}

Process::~Process() {
  if (Wait()) return;
  AskToEnd();
  if (Wait(3s)) return;
  kill(-id_, SIGKILL);
  Wait(3s);
}

void Process::AskToEnd() const {
  if (!status_) kill(id_, SIGTERM);
}

std::optional<int> Process::Wait(std::chrono::milliseconds patience) {
  constexpr int kSignalled = 128;
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (!status_) {
    int status = 0;
    if (waitpid(id_, &status, WNOHANG) != 0) {
      status_ = WIFSIGNALED(status) ? kSignalled + WTERMSIG(status) : WEXITSTATUS(status);
    } else if (std::chrono::steady_clock::now() < deadline) {
      std::this_thread::sleep_for(5ms);
    } else {
      break;
    }
  }
  return status_;
}

std::optional<std::string> OutputOf(const Command& command, std::chrono::seconds patience) {
  const File output = FileInMemory();
  if (Process(command, output.descriptor()).Wait(patience) != 0) return std::nullopt;
  std::string text(output.ReadAt(0, output.Size()).view());
  if (text.ends_with('\n')) text.pop_back();
  return text;
}

void Become(const std::vector<std::string>& words, std::string_view input) {
  const File file = FileInMemory();
  file.WriteAt(0, input);
  dup2(file.descriptor(), STDIN_FILENO);
  execvp(words[0].c_str(), PointersTo(words).data());
  FailWithErrno("start", words[0]);
}

bool IsOnPath(const std::string& program) {
  const char* path = std::getenv("PATH");
  return path != nullptr &&
         std::ranges::any_of(arrow::internal::SplitString(path, ':'), [&](std::string_view folder) {
           return access((fs::path(folder) / program).c_str(), X_OK) == 0;
         });
}

std::string OwnExecutable() { return fs::read_symlink("/proc/self/exe"); }

}  // namespace riffle
