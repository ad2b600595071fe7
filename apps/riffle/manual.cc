#include "manual.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "job.h"

namespace riffle::cli {
namespace {

/// "--output", then "-o".
std::vector<std::string> FlagsOf(const Option& option) {
  const size_t comma = option.names.find(',');
  std::vector<std::string> flags = {"--" + option.names.substr(0, comma)};
  if (comma != std::string::npos) flags.push_back('-' + option.names.substr(comma + 1));
  return flags;
}

/// One line of text, whose hyphens and quotes can be pasted into a shell.
std::string Roff(std::string_view text) {
  std::string line = "\\&";
  for (const char letter : text) {
    // clang-format off
    switch (letter) {
      case '\\': line += "\\e"; break;
      case '-': line += "\\-"; break;
      case '\'': line += "\\(aq"; break;
      case '`': line += "\\(ga"; break;
      default: line += letter;
    }
    // clang-format on
  }
  return line;
}

std::string RoffOf(const std::vector<Option>& options) {
  std::string text;
  for (const Option& option : options) {
    text += fmt::format(".TP\n\\fB{}\\fR \\fI{}\\fR\n{}{}\n",
                        Roff(fmt::to_string(fmt::join(FlagsOf(option), ", "))), option.value_name,
                        Roff(option.help), option.repeats ? " (may be repeated)" : "");
  }
  return text;
}

constexpr const char* kManStart = ".TH RIFFLE 1 \"\" \"riffle " RIFFLE_VERSION R"("
.nh
.ad l
.SH NAME
riffle \- sort, join, split and query tables of any size, on MPI
.SH SYNOPSIS
[\fBmpirun \-n\fR \fIRANKS\fR] \fBriffle\fR \fIVERB\fR [\fIIN\fR]... [\fIOPTION\fR]...
.br
\fBriffle\fR [\fIVERB\fR] \fB\-\-help\fR
.br
\fBriffle \-\-version\fR
.SH DESCRIPTION
Without a launcher riffle is one process that uses every core.
Under \fBmpirun\fR or \fBsrun\fR the ranks share the work, and the result is the same.
\fIIN\fR is a file, a folder, a glob, or \- for standard input.
.SH VERBS
)";

constexpr const char* kManEnd = R"(.SH EXIT STATUS
0 if the job is done, 1 if it failed, 2 for wrong usage,
and 75 if it stopped early with its checkpoints kept.
.SH SEE ALSO
\fBmpirun\fR(1), \fBsrun\fR(1), \fBsbatch\fR(1), and the manual in share/doc/riffle.
)";

// The verb is the first word, or the one after the -- of run and submit. Where COMPREPLY stays
// empty, bash offers file names.
constexpr const char* kCompletion = R"(# shellcheck shell=bash
_riffle() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} before=${{COMP_WORDS[COMP_CWORD - 1]}} first=1 at words=
  for ((at = 2; at < COMP_CWORD; at++)); do
    [[ ${{COMP_WORDS[at]}} != -- || first -gt 1 ]] || first=$((at + 1))
  done
  # bash makes three words of --mode=append.
  [[ $before != = ]] || before=${{COMP_WORDS[COMP_CWORD - 2]}}
  [[ $word != = ]] || word=
  if ((COMP_CWORD == first)); then
    words='{} --help --version'
  else
    case "${{COMP_WORDS[first]}} $before $word" in
{}    esac
  fi
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}}
complete -o default -F _riffle riffle
)";

}  // namespace

std::string ManPage(const std::vector<Verb>& verbs) {
  std::string page = kManStart;
  // The verbs that share a group have much the same options in it; the longest list has all.
  std::map<std::string, std::vector<Option>> shared;
  for (const Verb& verb : verbs) {
    page += fmt::format(".SS {0}\n\\fBriffle {0}\\fR {1}\n.PP\n{2}.\n", verb.name, Roff(verb.usage),
                        Roff(verb.summary));
    std::vector<std::string> titles;
    for (const OptionGroup& group : SharedOptionsOf(verb)) {
      titles.push_back(group.title);
      if (group.options.size() > shared[group.title].size()) shared[group.title] = group.options;
    }
    if (!titles.empty()) {
      page += fmt::format("It takes the {} options.\n", fmt::join(titles, " and "));
    }
    page += RoffOf(verb.options);
    for (const std::string& example : verb.examples) {
      page += fmt::format(".IP $ 2\n{}\n", Roff(example));
    }
  }
  page += ".SH OPTIONS\n";
  for (const auto& [title, options] : shared) {
    page += fmt::format(".SS {} options\n{}", title, RoffOf(options));
  }
  return page + kManEnd;
}

std::string BashCompletion(const std::vector<Verb>& verbs) {
  std::vector<std::string> names;
  std::string cases;
  for (const Verb& verb : verbs) {
    names.push_back(verb.name);
    std::vector<std::string> flags;
    for (const Option& option : AllOptionsOf(verb)) {
      flags.push_back(FlagsOf(option)[0]);
      if (option.choices.empty()) continue;
      cases += fmt::format("      '{} {} '*) words='{}' ;;\n", verb.name, flags.back(),
                           fmt::join(option.choices, " "));
    }
    cases += fmt::format("      '{} '*' -'*) words='{}' ;;\n", verb.name, fmt::join(flags, " "));
  }
  return fmt::format(fmt::runtime(kCompletion), fmt::join(names, " "), cases);
}

}  // namespace riffle::cli
