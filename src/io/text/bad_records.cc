#include "io/text/bad_records.h"

#include "base/error.h"
#include "base/hash.h"
#include "io/output_format.h"
#include "io/standard_input.h"
#include "io/text/section_plan.h"

namespace riffle {
namespace {

/// The lines that a rank has to save, kept on disk in the order of its sections.
class SavedLines {
 public:
  SavedLines(const fs::path& scratch, size_t sections)
      : file_(File::Scratch(scratch)), pieces_(sections) {}

  void Add(size_t section, std::string_view lines) {
    const int64_t offset = size_.fetch_add(lines.size());
    file_.WriteAt(offset, lines);
    pieces_[section].emplace_back(offset, lines.size());
  }

  int64_t size() const { return size_; }

  void CopyTo(File target, int64_t offset) const {
    target.LockRange(offset, size_);
    for (const auto& of_section : pieces_) {
      for (const auto& [begin, bytes] : of_section) {
        target.WriteAt(std::exchange(offset, offset + bytes), file_.ReadAt(begin, bytes).view());
      }
    }
    target.Close();
  }

 private:
  File file_;
  std::atomic<int64_t> size_ = 0;
  std::vector<std::vector<std::pair<int64_t, int64_t>>> pieces_;
};

std::string OnOneLine(std::string_view text) {
  std::string line;
  for (const char letter : text) {
    line += letter == '\n' ? "\\n" : letter == '\r' ? "\\r" : std::string(1, letter);
  }
  return line;
}

/// The same for the same files, and another once any has changed.
std::string FileNameFor(const TextTable& table) {
  uint64_t hash = 0;
  for (const auto& [index, file] : table.files) {
    std::error_code ignored;
    const auto changed = fs::last_write_time(file.path, ignored).time_since_epoch().count();
    hash = HashText(fs::absolute(file.path).lexically_normal().native(),
                    Mix(hash + file.facts.size) + changed);
  }
  return fmt::format("bad-records-{:016x}.txt", hash);
}

/// Collective. Returns the file's path, on the root.
std::string Save(Communicator& comm, const TextTable& table, const SavedLines& lines) {
  const fs::path folder = table.options.bad_records_path;
  const std::string name = comm.Broadcast(comm.is_root() ? FileNameFor(table) : "");
  const fs::path path = folder / name;
  const fs::path unfinished = folder / ('.' + name);
  if (comm.is_root()) {
    std::error_code error;
    fs::create_directories(folder, error);
    if (error) Fail("could not create {}: {}", folder.native(), error.message());
    fs::remove(unfinished, error);
    File::OpenToWrite(unfinished, path).Close();
  }
  const int64_t offset = comm.PrefixSum(lines.size()).before;
  if (lines.size() > 0) lines.CopyTo(File::OpenToWrite(unfinished, path), offset);
  comm.Barrier();
  if (comm.is_root() && rename(unfinished.c_str(), path.c_str()) != 0) {
    FailWithErrno("write", path.native());
  }
  return path;
}

}  // namespace

void ReportBadRecords(RankContext& context, const TextTable& table,
                      const std::vector<TextSection>& sections) {
  const TextOptions& options = table.options;
  std::optional<SavedLines> saved;
  if (!options.bad_records_path.empty()) saved.emplace(context.scratch, sections.size());
  std::atomic<int64_t> count = 0;
  ForEachSection(context, table, sections, [&](int64_t i) {
    const std::string name = OnOneLine(NameOfInput(table.files.at(sections[i].file).path));
    OutputStream out([&](std::string_view lines) { saved->Add(i, lines); });
    SectionReader(context, table, sections[i])
        .Read(
            {}, [](const Batch&) {},
            [&](const BadRecord& record, int64_t line) {
              ++count;
              if (saved) {
                out.Write(fmt::format("{}\tline {}\t{}\t{}\n", name, line, Printable(record.reason),
                                      OnOneLine(record.text)));
              }
            });
    out.Flush();
  });
  const int64_t total = context.comm.PrefixSum(count).total;
  if (total == 0) return;
  const std::string saved_as = saved ? "; saved in " + Save(context.comm, table, *saved) : "";
  if (!context.comm.is_root()) return;
  Warn(fmt::format(
      "{} bad record{} of {}{} {}{}", total, total == 1 ? "" : "s",
      NameOfInput(table.files.begin()->second.path),
      table.files.size() > 1 ? " and the other files" : "",
      options.mode == TextOptions::kDrop ? "dropped" : "kept in " + options.corrupt_column,
      saved_as));
}

}  // namespace riffle
