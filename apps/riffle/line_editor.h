#pragma once

#include <cstdio>
#include <memory>
#include <optional>
#include <string>

struct editline;
struct history;

namespace riffle::cli {

/// Lines from a terminal, with libedit's editing and a history in ~/.riffle_history.
///
/// Under mpirun, standard input is a pipe that passes on the keys. So they are read from there,
/// while the modes are set on mpirun's own terminal.
class LineEditor {
 public:
  LineEditor();

  /// A line with its line break; an empty one after Ctrl-C; none after Ctrl-D.
  std::optional<std::string> Read(const char* prompt);
  void Remember(std::string text);

 private:
  static char* Prompt(editline* editor);

  std::unique_ptr<FILE, int (*)(FILE*)> terminal_;
  std::unique_ptr<struct history, void (*)(struct history*)> history_;
  std::unique_ptr<editline, void (*)(editline*)> editor_;
  std::string history_path_;
  std::string prompt_;
};

}  // namespace riffle::cli
