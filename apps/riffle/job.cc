#include "job.h"

#include "api/session_state.h"
#include "base/byte_size.h"
#include "base/error.h"
#include "base/file.h"
#include "column_list.h"

namespace riffle::cli {
namespace {

constexpr int kMostThreads = 4096;

const std::vector<Option> kOutputOptions = {
    {"output,o", "OUT",
     "one file (.parquet, .arrow, .orc, .h5, .csv, .tsv, .jsonl; text also with .gz, .zst, "
     ".bz2...), or else "
     "a folder of parts; by default standard output"},
    {"mode", "MODE",
     "if OUT exists: error (the default), overwrite, overwrite-partitions, append or ignore", false,
     kSaveModeNames},
    {"format", "F", "parquet, arrow, orc, hdf5, csv, tsv, jsonl or table, where OUT does not say"},
    {"compression", "C",
     "none, snappy, gzip, zstd, lz4 or brotli, for text also bzip2 or xz, and for HDF5 lzf; by "
     "default Parquet uses "
     "snappy where it pays, ORC zstd and HDF5 gzip"},
    {"write-option", "KEY=VALUE", "a writer's option, by Spark's name, such as sep=;", true},
    {"explain", "", "print the plan and stop"}};

const std::vector<Option> kJobOptions = {
    {"input-format", "F",
     "parquet, arrow, orc, hdf5, csv, tsv or jsonl; by default found from the extension or the "
     "first bytes"},
    {"option", "KEY=VALUE",
     "a reader's option, by Spark's name, such as header=false; NAME.KEY=VALUE for one table",
     true},
    {"schema", "COLUMNS", "the types to read text with, like 'a INT, b STRING'"},
    {"memory", "SIZE",
     "budget for all ranks on one node, like 512MB; by default from Slurm, the cgroup or the "
     "machine"},
    {"threads", "N", "threads per rank; by default its share of the cores"},
    {"scratch", "DIR", "where spills go; by default a temporary folder that is not in RAM"},
    {"checkpoint", "DIR",
     "save finished stages here, for the same command to resume from; removed on success"},
    {"plugin", "FILE", "a shared library of user functions, for SQL", true},
    {"profile", "FILE", "write what each rank did in each stage, as JSON"},
    {"quiet,q", "", "show no progress and no closing line"},
    {"help,h", "", "show this text"}};

constexpr std::array kResourceOptions = {"--memory", "--threads", "--scratch", "--checkpoint",
                                         "--profile"};
constexpr std::array kQuietOptions = {"--quiet", "-q"};

std::vector<Option> OutputOptionsOf(const Verb& verb) {
  std::vector<Option> options = kOutputOptions;
  if (verb.partition_option == "partition-by") {
    options.push_back(
        {"partition-by", "COLS", "write a key=value folder for each key, as split does"});
  }
  return options;
}

WriteOptions WriteOptionsOf(const Verb& verb, const Arguments& arguments) {
  return {.path = arguments.Text("output"),
          .format = arguments.Text("format"),
          .compression = arguments.Text("compression"),
          .mode = static_cast<SaveMode>(arguments.Choice("mode", kSaveModeNames)),
          .partition_by = ParseColumns(arguments.Text(verb.partition_option)),
          .options = arguments.Pairs("write-option")};
}

void RunJob(Session& session, const Verb& verb, const Arguments& arguments,
            const std::string& command) {
  WriteOptions output = WriteOptionsOf(verb, arguments);
  if (verb.run == nullptr) output.options.emplace("keepSpelling", "true");
  const bool only_looks = verb.describe != nullptr || arguments.Has("explain");
  session.configure({.memory_bytes = MemoryOf(arguments),
                     .threads = ThreadsOf(arguments),
                     .scratch = arguments.Text("scratch"),
                     .checkpoint = only_looks ? "" : arguments.Text("checkpoint"),
                     .command = command,
                     .warehouse = arguments.Text("warehouse"),
                     .plugins = arguments.Texts("plugin"),
                     .shows_progress = !arguments.Has("quiet")});
  if (verb.run != nullptr) return verb.run(session, arguments, output);
  StateOf(session).RunOnce(command, [&] {
    if (verb.describe != nullptr) return PrintOnRoot(session, verb.describe(session, arguments));
    const DataFrame table = verb.build(session, arguments);
    if (arguments.Has("explain")) return table.explain(output);
    table.write(output);
  });
}

void RunProfiled(Session& session, std::vector<std::string> command, const std::string& path,
                 const std::function<void()>& job) {
  Profile& profile = StateOf(session).profile;
  profile.Begin(std::move(command), path);
  session.writeProfile(path);  // Finds out now whether it can be written.
  try {
    job();
  } catch (const Error& error) {
    const std::exception_ptr cause = std::current_exception();
    profile.RecordFailure(error, session.rank());
    profile.Finish();
    try {
      session.writeProfile(path);
    } catch (const Error&) {
      std::rethrow_exception(cause);  // A full disk fails both, and the job's message says more.
    }
    throw;
  }
  profile.Finish();
  session.writeProfile(path);
}

}  // namespace

int64_t MemoryOf(const Arguments& arguments) {
  return arguments.Has("memory") ? ParseByteSize(arguments.Text("memory")) : 0;
}

int ThreadsOf(const Arguments& arguments) {
  return static_cast<int>(arguments.Integer("threads", 1, kMostThreads).value_or(0));
}

DataFrame ReadInputs(Session& session, const Arguments& arguments) {
  return session.read(arguments.inputs(), ReadOptionsOf(arguments));
}

void PrintOnRoot(const Session& session, const std::string& text) {
  if (session.rank() == 0) File::StandardOutput().Append(text);
}

const Verb& FindVerb(const std::string& name, const std::vector<Verb>& verbs) {
  std::vector<std::string> names;
  for (const Verb& verb : verbs) {
    if (verb.name == name) return verb;
    names.push_back(verb.name);
  }
  Fail<UsageError>("unknown verb \"{}\"{}", name, Suggest(name, names));
}

std::vector<OptionGroup> SharedOptionsOf(const Verb& verb) {
  if (verb.describe != nullptr) return {{"Job", kJobOptions}};
  if (verb.build == nullptr && verb.run == nullptr) return {};
  return {{"Output", OutputOptionsOf(verb)}, {"Job", kJobOptions}};
}

std::vector<Option> AllOptionsOf(const Verb& verb) {
  std::vector<Option> options = verb.options;
  for (const OptionGroup& group : SharedOptionsOf(verb)) {
    std::ranges::copy(group.options, std::back_inserter(options));
  }
  return options;
}

Arguments ParseArguments(const Verb& verb, const std::vector<std::string>& words) {
  return {words, AllOptionsOf(verb)};
}

std::string CommandOf(const Verb& verb, const std::vector<std::string>& words) {
  std::error_code ignored;
  std::string command =
      fmt::format("{} {:?} {}", RIFFLE_VERSION, fs::current_path(ignored).native(), verb.name);
  for (size_t i = 0; i < words.size(); ++i) {
    const std::string name = words[i].substr(0, words[i].find('='));
    if (std::ranges::contains(kQuietOptions, words[i])) continue;
    if (!std::ranges::contains(kResourceOptions, name)) {
      command += fmt::format(" {:?}", words[i]);
    } else if (name == words[i]) {
      ++i;
    }
  }
  return command;
}

std::string HelpOf(const Verb& verb) {
  std::string help =
      fmt::format("{}.\n\nUsage: riffle {} {}\n\nExamples:\n", verb.summary, verb.name, verb.usage);
  for (const std::string& example : verb.examples) help += "  " + example + '\n';
  help += DescribeOptions("Options", verb.options);
  for (const OptionGroup& group : SharedOptionsOf(verb)) {
    help += DescribeOptions(group.title, group.options);
  }
  return help;
}

void RunVerb(Session& session, const Verb& verb, const std::vector<std::string>& words) {
  const Arguments arguments = ParseArguments(verb, words);
  if (arguments.Has("help")) return PrintOnRoot(session, HelpOf(verb));
  if (verb.tool != nullptr) return verb.tool(session, arguments);
  const auto job = [&] { RunJob(session, verb, arguments, CommandOf(verb, words)); };
  std::vector<std::string> typed = {"riffle", verb.name};
  typed.append_range(words);
  arguments.Has("profile") ? RunProfiled(session, typed, arguments.Text("profile"), job) : job();
  session.finish();
}

}  // namespace riffle::cli
