#include "api/session_state.h"
#include "base/error.h"
#include "base/file.h"
#include "base/whole_file.h"
#include "sql_shell.h"
#include "verb.h"

namespace riffle::cli {
namespace {

void Run(Session& session, const Arguments& arguments, const WriteOptions& output) {
  if (arguments.has_inputs()) {
    Fail<UsageError>("sql takes a query with -e, a file with -f, and tables with --table NAME=IN");
  }
  if (arguments.Has("execute") && arguments.Has("file")) {
    Fail<UsageError>("pass -e or -f, not both");
  }
  const std::map<std::string, std::string> tables = arguments.Pairs("table");
  std::vector<std::string> names;
  names.reserve(tables.size());
  for (const auto& [name, input] : tables) names.push_back(name);
  for (const auto& [name, input] : tables) {
    session.addTable(name, input, ReadOptionsOf(arguments, name, names));
  }
  SqlOptions options{
      .script_name = arguments.Has("execute") ? "query" : arguments.Text("file", "stdin"),
      .parameters = arguments.Pairs("param"),
      .read = ReadOptionsOf(arguments, "", names),
      .output = output,
      .only_explains = arguments.Has("explain")};
  if (arguments.Has("execute")) return session.runScript(arguments.Text("execute"), options);
  if (!arguments.Has("file") && HasTerminal(session)) {
    if (!output.path.empty()) Fail<UsageError>("-o needs a query, from -e or -f");
    return RunShell(session, options);
  }
  session.runScript(
      StateOf(session).FromRoot([&] { return ReadWholeFile(arguments.Text("file", "-")); }),
      options);
}

}  // namespace

Verb SqlVerb() {
  return {
      .name = "sql",
      .summary = "Run Spark SQL: a query, a script or a shell",
      .usage =
          "[-e TEXT | -f FILE] [--table NAME=IN]... [--param NAME=VALUE]... [--warehouse DIR] [-o "
          "OUT]",
      .examples =
          {"riffle sql -e \"SELECT site, count(*) FROM 'events.parquet' GROUP BY site\"",
           "mpirun -n 8 riffle sql -f etl.sql --table events=days/ --param day=2024-03-01 -o out"},
      .options = {{"execute,e", "TEXT", "statements, separated by semicolons"},
                  {"file,f", "FILE", "a script; without -e or -f, a shell or standard input"},
                  {"table", "NAME=IN", "lets queries read a file, folder or glob as NAME", true},
                  {"param", "NAME=VALUE", "the value of :NAME", true},
                  {"warehouse", "DIR", "the folder of saved tables and views"}},
      .run = Run};
}

}  // namespace riffle::cli
