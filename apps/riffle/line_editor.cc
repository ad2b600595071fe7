#include "line_editor.h"

#include <clocale>
#include <csignal>
#include <cwchar>

#include <histedit.h>
#include <unistd.h>

#include "base/error.h"
#include "comm/terminal.h"

namespace riffle::cli {
namespace {

constexpr int kRememberedStatements = 1000;
constexpr char kInterrupt = '\3';

int ReadKey(EditLine* /*editor*/, wchar_t* key) {
  std::mbstate_t state{};
  for (char byte = 0; read(STDIN_FILENO, &byte, 1) == 1;) {
    const auto length = static_cast<ssize_t>(std::mbrtowc(key, &byte, 1, &state));
    if (length >= 0) return 1;
    if (length == -1) state = {};
  }
  return 0;
}

unsigned char Abandon(EditLine* editor, int /*key*/) {
  el_insertstr(editor, std::string(1, kInterrupt).c_str());
  return CC_NEWLINE;
}

}  // namespace

LineEditor::LineEditor()
    : terminal_(std::fopen(terminal::PathOf(STDIN_FILENO).c_str(), "r+e"), std::fclose),
      history_(history_init(), history_end),
      editor_(nullptr, el_end) {
  if (!terminal_) FailWithErrno("open", "the terminal");
  std::setlocale(LC_CTYPE, "C.UTF-8");
  std::signal(SIGTTOU, SIG_IGN);  // mpirun's ranks are not the terminal's foreground job.
  // mpirun passes on only whole lines, and late, so a prompt would overtake the results.
  if (terminal::IsRelayed() && terminal::Columns(STDOUT_FILENO)) {
    terminal::Bypass(fileno(terminal_.get()));
  }
  editor_.reset(el_init("riffle", terminal_.get(), terminal_.get(), stderr));
  EditLine* editor = editor_.get();
  HistEvent event;
  ::history(history_.get(), &event, H_SETSIZE, kRememberedStatements);
  if (const char* home = std::getenv("HOME")) {
    history_path_ = std::string(home) + "/.riffle_history";
  }
  ::history(history_.get(), &event, H_LOAD, history_path_.c_str());
  el_set(editor, EL_CLIENTDATA, this);
  el_set(editor, EL_PROMPT, Prompt);
  el_set(editor, EL_EDITOR, "emacs");
  el_set(editor, EL_HIST, ::history, history_.get());
  el_set(editor, EL_GETCFN, ReadKey);
  el_set(editor, EL_SETTY, "-d", "-isig", nullptr);
  el_set(editor, EL_ADDFN, "abandon", "Forget the statement", Abandon);
  el_set(editor, EL_BIND, "^C", "abandon", nullptr);
  el_set(editor, EL_BIND, "^R", "em-inc-search-prev", nullptr);
  el_source(editor, nullptr);
}

char* LineEditor::Prompt(editline* editor) {
  void* self = nullptr;
  el_get(editor, EL_CLIENTDATA, &self);
  return static_cast<LineEditor*>(self)->prompt_.data();
}

std::optional<std::string> LineEditor::Read(const char* prompt) {
  prompt_ = prompt;
  el_set(editor_.get(), EL_PREP_TERM, 1);  // Before the prompt shows, or a quick Ctrl-D is lost.
  int length = 0;
  const char* typed = el_gets(editor_.get(), &length);
  std::optional<std::string> line =
      typed == nullptr ? std::nullopt : std::optional<std::string>(typed);
  if (line && !line->contains(kInterrupt)) return line;
  std::fputs("\n", terminal_.get());
  std::fflush(terminal_.get());
  return line ? std::optional<std::string>("") : std::nullopt;
}

void LineEditor::Remember(std::string text) {
  text.erase(text.find_last_not_of('\n') + 1);
  HistEvent event;
  ::history(history_.get(), &event, H_ENTER, text.c_str());
  ::history(history_.get(), &event, H_SAVE, history_path_.c_str());
}

}  // namespace riffle::cli
