#include "io/text/text_discovery.h"

#include <set>

#include <arrow/type.h>

#include "base/error.h"
#include "io/dataset.h"
#include "io/schema_merge.h"
#include "io/standard_input.h"
#include "io/text/bad_records.h"
#include "io/text/section_plan.h"

namespace riffle {
namespace {

constexpr int64_t kMostSampleBytes = 2 * kMiB;
constexpr int64_t kLeastSampleBytes = 64 * kKiB;
constexpr int64_t kSampleBytesOfAllFiles = 16 * kMiB;

/// What the options do not settle.
std::string Serialize(const TextLayout& layout) {
  ByteWriter out;
  out.Put(layout.kind);
  out.Put(layout.dialect.newline);
  out.Put(layout.dialect.quote);
  out.PutString(layout.dialect.separator);
  for (const std::string& name : layout.names) out.PutString(name);
  return std::string(out.view());
}

/// Its names are spelt as in the earlier layouts' `columns`, to which the new ones are added.
std::shared_ptr<const TextLayout> LayoutFrom(std::string_view bytes, const TextOptions& options,
                                             arrow::FieldVector& columns) {
  ByteReader in(bytes);
  auto layout = std::make_shared<TextLayout>(in.Get<TextLayout::Kind>(), options.dialect);
  layout->dialect.newline = in.Get<char>();
  layout->dialect.quote = in.Get<char>();
  layout->dialect.separator = in.GetString();
  arrow::FieldVector own;
  while (!in.done()) own.push_back(arrow::field(std::string(in.GetString()), arrow::utf8()));
  for (const int place : MatchFields(own, columns)) {
    if (place < 0) columns.push_back(own[layout->names.size()]);
    layout->names.push_back((place < 0 ? columns.back() : columns[place])->name());
  }
  return layout;
}

/// Collective. Replaces the table's shape by the merge of all ranks'.
void GatherShapes(Communicator& comm, const Shape& own, int64_t own_rows, TextTable& table) {
  ByteWriter out;
  own.Write(out);
  table.shape = std::make_shared<Shape>();
  for (const std::string& bytes : comm.AllGather(out.view())) {
    ByteReader in(bytes);
    table.shape->Merge(Shape::Read(in));
  }
  table.rows_seen = comm.PrefixSum(own_rows).total;
}

std::vector<ByteShare> EvenShare(const TextTable& table, int rank, int ranks) {
  int64_t total = 0;
  for (const auto& [index, file] : table.files) total += file.facts.size;
  std::vector<ByteShare> shares;
  int64_t before = 0;
  for (const auto& [index, file] : table.files) {
    const auto bound = [&](int owner) {
      return std::clamp<int64_t>(ShareBegin(total, ranks, owner) - before, 0, file.facts.size);
    };
    if (file.facts.rows > 0 && bound(rank) < bound(rank + 1)) {
      shares.push_back({index, bound(rank), bound(rank + 1)});
    }
    before += file.facts.size;
  }
  return shares;
}

std::string Describe(const TextFile& file, const TextTable& table) {
  const TextLayout& layout = *file.layout;
  const TextOptions& options = table.options;
  std::string text =
      layout.kind == TextLayout::kJsonLines ? "JSON Lines" : "JSON values that span lines";
  if (layout.kind == TextLayout::kDelimited) {
    const std::string& separator = layout.dialect.separator;
    const bool has_header = options.header != false;
    text = fmt::format("delimited text: sep={} header={} quote={}",
                       separator == "\t" ? "\\t" : separator, has_header,
                       std::string(layout.dialect.quote == 0 ? 0 : 1, layout.dialect.quote));
    const int64_t skipped = file.facts.lines_before - (has_header ? 1 : 0);
    if (skipped > 0) text += fmt::format(" skipRows={}", skipped);
    if (layout.dialect.newline == '\r') text += " lineSep=\\r";
    if (std::ranges::contains(table.shape->members, kCommaDouble, &Shape::reading)) {
      text += " decimal=,";
    }
  }
  if (file.codec != nullptr) text += ", compressed with " + file.codec->name;
  return text;
}

}  // namespace

TextDiscovery::TextDiscovery(RankContext& context, const FormatSettings& settings,
                             const std::vector<std::string>& paths, SchemaPtr declared)
    : context_(context), paths_(paths), table_(std::make_shared<TextTable>(settings)) {
  table_->is_declared = declared != nullptr;
  if (declared) table_->options.schema = std::move(declared);
}

void TextDiscovery::Add(int file, const std::string& format) {
  const int64_t bytes = std::clamp<int64_t>(kSampleBytesOfAllFiles / paths_.size(),
                                            kLeastSampleBytes, kMostSampleBytes);
  TextSample sample = SampleText(paths_[file], format, *table_, bytes);
  const std::lock_guard lock(mutex_);
  samples_.emplace(file, std::move(sample));
}

/// Neighbouring files mostly have one layout, which is then written once.
std::string TextDiscovery::Summarize() const {
  ByteWriter out;
  std::string previous;
  for (const auto& [index, sample] : samples_) {
    const std::string layout = Serialize(*sample.file.layout);
    out.Put(index);
    out.Put(sample.file.facts);
    out.PutString(sample.file.codec != nullptr ? sample.file.codec->name : "none");
    out.PutString(layout == std::exchange(previous, layout) ? "" : layout);
    out.PutString(sample.warning);
  }
  return std::string(out.view());
}

void TextDiscovery::Adopt(const std::vector<std::string>& summaries, bool is_silent) {
  std::map<std::string_view, std::shared_ptr<const TextLayout>> layouts;
  std::shared_ptr<const TextLayout> layout;
  arrow::FieldVector columns;
  for (const std::string& summary : summaries) {
    for (ByteReader in(summary); !in.done();) {
      const int index = in.Get<int>();
      const auto facts = in.Get<TextFile::Facts>();
      const Codec* codec = CodecNamed(std::string(in.GetString()));
      if (const std::string_view bytes = in.GetString(); !bytes.empty()) {
        if (!layouts.contains(bytes)) layouts[bytes] = LayoutFrom(bytes, table_->options, columns);
        layout = layouts[bytes];
      }
      table_->files[index] = {paths_[index], codec, facts, layout};
      const std::string_view warning = in.GetString();
      if (!warning.empty() && !std::exchange(is_silent, true)) {
        Warn(fmt::format("{}: {}", NameOfInput(paths_[index]), warning));
      }
    }
  }
}

void TextDiscovery::ReadAll(bool is_on_root_only) {
  Communicator& comm = context_.comm;
  const std::vector<TextSection> sections = PlanSections(
      context_, *table_, EvenShare(*table_, comm.rank(), is_on_root_only ? 1 : comm.size()));
  if (std::ranges::any_of(table_->columns, &TextColumn::shape) || !table_->options.schema) {
    // Each thread's shapes are merged in order, which keeps columns in the order they appear in.
    const int64_t runs = std::min<int64_t>(sections.size(), 8 * context_.threads);
    std::vector<Shape> shapes(runs);
    std::atomic<int64_t> rows = 0;
    context_.ForEachTask(runs, [&](int64_t run) {
      for (int64_t i = ShareBegin(sections.size(), runs, run);
           i < ShareBegin(sections.size(), runs, run + 1); ++i) {
        ReadingFile(paths_[sections[i].file], [&] {
          rows += SectionReader(context_, *table_, sections[i]).Learn(shapes[run]);
        });
      }
    });
    Shape own;
    for (const auto& [index, file] : table_->files) {
      for (const std::string& name : file.layout->names) own.PlaceOf(name);
    }
    for (const Shape& shape : shapes) own.Merge(shape);
    GatherShapes(comm, own, rows, *table_);
    table_->Settle();
  }
  if (table_->options.mode != TextOptions::kFail || table_->columns.empty()) {
    ReportBadRecords(context_, *table_, sections);
  }
}

std::shared_ptr<const TextTable> TextDiscovery::Finish(bool is_on_root_only, bool is_trial) {
  Adopt(context_.comm.AllGather(Summarize()), is_trial || !context_.comm.is_root());
  if (table_->files.empty()) return nullptr;
  Shape own;
  int64_t rows = 0;
  for (auto& [index, sample] : samples_) {
    const std::vector<std::string>& respelt = table_->files.at(index).layout->names;
    std::copy_n(respelt.begin(), std::min(respelt.size(), sample.shape.names.size()),
                sample.shape.names.begin());
    own.Merge(sample.shape);
    rows += sample.rows;
  }
  GatherShapes(context_.comm, own, rows, *table_);
  table_->Settle();
  // With no good record in the sample, only reading on can say what is wrong.
  if (!is_trial && (table_->options.reads_all || table_->columns.empty())) ReadAll(is_on_root_only);
  return table_;
}

std::vector<std::string> DescribeLayouts(const TextTable& table) {
  std::vector<std::string> lines;
  std::set<std::string> seen;
  for (const auto& [index, file] : table.files) {
    const std::string text = Describe(file, table);
    if (seen.insert(text).second) lines.push_back(NameOfInput(file.path) + ": " + text);
  }
  return lines;
}

}  // namespace riffle
