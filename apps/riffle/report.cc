#include <unistd.h>

#include "api/session_state.h"
#include "base/error.h"
#include "base/whole_file.h"
#include "comm/terminal.h"
#include "job.h"
#include "report/page.h"

namespace riffle::cli {
namespace {

void Report(Session& session, const Arguments& arguments) {
  if (arguments.inputs().size() > 1) Fail<UsageError>("report takes one profile");
  const std::string& profile = arguments.inputs()[0];
  const std::string output = arguments.Text("output", "-");
  if (!arguments.Has("output") && terminal::Columns(STDOUT_FILENO)) {
    Fail<UsageError>("name the page to write, as in -o report.html");
  }
  StateOf(session).comm.RunTogether([&] {
    if (session.rank() != 0) return;
    report::CheckPageName(output);
    const std::string page = report::RenderPage(report::JobProfile::Parse(
        ReadWholeFile(profile), profile == "-" ? "standard input" : profile));
    output == "-" ? PrintOnRoot(session, page) : WriteWholeFile(output, page);
  });
}

}  // namespace

Verb ReportVerb() {
  return {.name = "report",
          .summary = "Draw a job's profile as one web page, with what it shows in words",
          .usage = "PROFILE.json -o PAGE.html",
          .examples = {"riffle report profile.json -o report.html    # after a job with --profile "
                       "profile.json"},
          .options = {{"output,o", "PAGE.html", "the page to write; by default standard output"},
                      {"help,h", "", "show this text"}},
          .tool = Report};
}

}  // namespace riffle::cli
