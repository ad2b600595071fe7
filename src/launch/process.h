#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <sys/types.h>

namespace riffle {

/// A program and its arguments, which no shell sees.
struct Command {
  std::vector<std::string> words;
  std::map<std::string, std::optional<std::string>> variables;  ///< Set, or else unset.
};

/// A child without standard input, in a process group of its own, so that Ctrl-C passes it by.
class Process {
 public:
  static constexpr int kInherit = -1;

  explicit Process(const Command& command, int output = kInherit, int errors = kInherit);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();  ///< Asks it to end, and soon after kills it.

  /// Its exit status, as a shell gives it, if it ends within `patience`.
  std::optional<int> Wait(std::chrono::milliseconds patience = {});

  void AskToEnd() const;

 private:
  pid_t id_ = 0;
  std::optional<int> status_;
};

/// What a command prints, without the last line break, if it succeeds in time.
std::optional<std::string> OutputOf(const Command& command, std::chrono::seconds patience);

/// Replaces this process with a program that reads `input`.
[[noreturn]] void Become(const std::vector<std::string>& words, std::string_view input);

bool IsOnPath(const std::string& program);
std::string OwnExecutable();

}  // namespace riffle
