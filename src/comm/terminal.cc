#include "comm/terminal.h"

#include <cstdlib>
#include <fstream>

#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/error.h"
#include "base/file.h"
#include "base/machine.h"
#include "comm/launcher.h"
#include "comm/mpi_family.h"

namespace riffle::terminal {
namespace {

constexpr int kNoTerminal = -1;

bool is_bypassed = false;

const char* VariableOf(int stream) {
  return stream == STDOUT_FILENO ? "RIFFLE_OUTPUT_COLUMNS" : "RIFFLE_ERROR_COLUMNS";
}

int ColumnsAt(int descriptor) {
  winsize size{};
  ioctl(descriptor, TIOCGWINSZ, &size);
  return size.ws_col;
}

/// Whether the descriptor itself is the terminal.
bool IsDirect(int stream) {
  return isatty(stream) != 0 && (stream != STDOUT_FILENO || !IsRelayed());
}

/// mpirun, if it has started this process itself. MPICH's does that through a proxy.
pid_t Mpirun() {
  if (IsOpenMpi()) return getppid();
  std::string id;
  std::string name;
  std::string state;
  pid_t parent = 0;
  std::ifstream(fmt::format("/proc/{}/stat", getppid())) >> id >> name >> state >> parent;
  return name == "(hydra_pmi_proxy)" ? parent : 0;
}

}  // namespace

std::string PathOf(int stream) {
  std::string own = fmt::format("/proc/self/fd/{}", stream);
  if (IsDirect(stream)) return own;
  std::error_code ignored;
  const bool is_launchers =
      stream == STDOUT_FILENO && IsOpenMpi() ? isatty(stream) != 0 : fs::is_fifo(own, ignored);
  if (!IsRelayed() || !is_launchers) return "";
  std::string parents = fs::read_symlink(fmt::format("/proc/{}/fd/{}", Mpirun(), stream), ignored);
  const bool is_inherited = parents == fs::read_symlink(own, ignored);
  const bool is_terminal = parents.starts_with("/dev/pts/") || parents.starts_with("/dev/tty");
  return is_terminal && !is_inherited ? parents : "";
}

std::optional<int> Columns(int stream) {
  if (launcher::IsSupervised()) {
    const int64_t columns = machine::IntegerVariable(VariableOf(stream)).value_or(kNoTerminal);
    return columns < 0 ? std::nullopt : std::optional<int>(columns);
  }
  if (IsDirect(stream)) return ColumnsAt(stream);
  const std::string path = PathOf(stream);
  if (path.empty()) return std::nullopt;
  const int descriptor = open(path.c_str(), O_WRONLY | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
  const int columns = ColumnsAt(descriptor);
  close(descriptor);
  return columns;
}

bool DrawsProgress() {
  const char* kind = std::getenv("TERM");
  return Columns(STDERR_FILENO) && (kind == nullptr || std::string_view(kind) != "dumb");
}

bool IsRelayed() { return launcher::IsPresent() && !is_bypassed; }

void Bypass(int terminal) {
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) {
    // The old ones stay open, or mpirun would close standard input.
    if (dup(stream) < 0 || dup2(terminal, stream) < 0) FailWithErrno("write to", "the terminal");
  }
  is_bypassed = true;
}

std::map<std::string, std::string> VariablesForRanks() {
  std::map<std::string, std::string> variables;
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) {
    variables[VariableOf(stream)] = std::to_string(Columns(stream).value_or(kNoTerminal));
  }
  return variables;
}

}  // namespace riffle::terminal
