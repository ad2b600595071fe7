#include "sql_shell.h"

#include <set>

#include <arrow/util/string.h>
#include <unistd.h>

#include "api/session_state.h"
#include "base/error.h"
#include "comm/terminal.h"
#include "line_editor.h"
#include "sql/parser/parser.h"

namespace riffle::cli {
namespace {

bool AsksToLeave(std::string line) {
  std::erase(line, ';');
  std::erase(line, '\n');
  static const std::set<std::string> kWords = {"quit", "exit", "\\q", ".quit", ".exit"};
  return kWords.contains(sql::Lower(arrow::internal::TrimString(std::move(line))));
}

/// Lines up to one that ends a statement; empty once the user leaves.
std::string ReadStatements(LineEditor& editor) {
  std::string text;
  while (const std::optional<std::string> line =
             editor.Read(text.empty() ? "riffle> " : "     -> ")) {
    if (text.empty() && AsksToLeave(*line)) break;
    text += *line;
    if (line->empty() || text.find_first_not_of(" \t\r\n") == std::string::npos) text.clear();
    if (text.empty() || !sql::IsComplete(text)) continue;
    editor.Remember(text);
    return text;
  }
  return "";
}

}  // namespace

bool HasTerminal(Session& session) {
  return !StateOf(session).FromRoot([] { return terminal::PathOf(STDIN_FILENO); }).empty();
}

void RunShell(Session& session, SqlOptions options) {
  options.script_name = "line";
  options.starts_afresh = true;
  std::optional<LineEditor> editor;
  while (true) {
    const std::string text = StateOf(session).FromRoot([&] {
      if (!editor) {
        fmt::print(stderr, "riffle on {} rank(s). End a statement with ; and leave with Ctrl-D.\n",
                   session.ranks());
        editor.emplace();
      }
      return ReadStatements(*editor);
    });
    if (text.empty()) return;
    try {
      session.runScript(text, options);
    } catch (const Error& error) {
      if (session.rank() == 0) PrintError(error.what());
    }
  }
}

}  // namespace riffle::cli
