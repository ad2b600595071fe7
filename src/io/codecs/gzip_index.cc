#include "io/codecs/gzip_index.h"

#include "base/bytes.h"
#include "io/codecs/deflate_tracer.h"
#include "io/file_exchange.h"

namespace riffle {
namespace {

/// The start of a block, with text and window counted from the start of its trace.
struct Mark {
  int64_t bit;
  int64_t text_bytes;
  TracedWindow window;
};

/// One thread's part of a share.
struct Trace {
  int file;
  int64_t begin;  // In bits: at first where to look for a block, then the block's start.
  int64_t end;
  std::vector<Mark> marks;  // Both ends included; none unless a block ends exactly at `end`.
};

/// Moves the trace's start to the first block within it, or else to kToTheEnd.
void FindStart(const GzipShare& share, Trace& trace) {
  DeflateTracer tracer(share.path);
  const int64_t first = tracer.FindFirstBlock();
  trace.begin =
      trace.begin == 0
          ? first
          : tracer.FindBlock(std::max(trace.begin, first + 1), trace.end).value_or(kToTheEnd);
}

void Follow(RankContext& context, const GzipShare& share, Trace& trace, bool is_first) {
  DeflateTracer tracer(share.path);
  tracer.Start(trace.begin);
  const int64_t least_text = is_first ? share.least_first : 0;
  std::vector<Mark> marks = {{trace.begin, 0, UnknownWindow()}};
  while (!tracer.at_end() && tracer.bit() < trace.end) {
    context.comm.ThrowIfStopped();
    if (tracer.bit() >= marks.back().bit + share.spacing * 8 && tracer.text_bytes() >= least_text) {
      marks.push_back({tracer.bit(), tracer.text_bytes(), tracer.window()});
    }
    if (!tracer.TraceBlock()) return;
  }
  context.counters[kBytesInflated] += tracer.text_bytes();
  if (tracer.at_end() ? trace.end != kToTheEnd : tracer.bit() != trace.end) return;
  if (tracer.text_bytes() < least_text) return;
  marks.push_back({trace.end, tracer.text_bytes(), tracer.window()});
  trace.marks = std::move(marks);
}

/// Collective. Makes each trace end where the next of its file starts, on whichever rank that is.
void LinkTraces(Communicator& comm, const std::map<int, GzipShare>& shares,
                std::vector<Trace>& traces) {
  std::erase_if(traces, [](const Trace& trace) { return trace.begin == kToTheEnd; });
  std::map<int, std::string> firsts;
  for (const Trace& trace : traces) firsts.try_emplace(trace.file, NoteOf(trace.begin));
  for (const auto& [file, share] : shares) firsts.try_emplace(file, NoteOf(kToTheEnd));
  const std::map<int, FileNotes> notes = ExchangeByFile(comm, firsts);
  for (size_t i = 0; i < traces.size(); ++i) {
    Trace& trace = traces[i];
    const bool is_last = i + 1 == traces.size() || traces[i + 1].file != trace.file;
    trace.end = is_last ? kToTheEnd : traces[i + 1].begin;
    for (const std::string& first : notes.at(trace.file).after()) {
      trace.end = std::min(trace.end, Load<int64_t>(first.data()));
    }
  }
}

/// Counts a mark from the start of the trace that ends with `before`.
void Rebase(Mark& mark, const Mark& before) {
  mark.text_bytes += before.text_bytes;
  ResolveWindow(mark.window, before.window);
}

/// Joins a file's traces into one that starts where the first does. Empty if any has failed.
std::vector<Mark> Join(std::vector<Trace>& traces, int file) {
  std::vector<Mark> joined = {{0, 0, UnknownWindow()}};
  for (Trace& trace : traces) {
    if (trace.file != file) continue;
    if (trace.marks.empty()) return {};
    const Mark before = std::move(joined.back());
    joined.pop_back();
    for (Mark& mark : trace.marks) Rebase(joined.emplace_back(std::move(mark)), before);
  }
  return joined;
}

std::vector<GzipStretch> ToStretches(std::vector<Mark> marks, const FileNotes& rank_ends) {
  Mark before{0, 0, TracedWindow(kDeflateWindowBytes, 0)};
  for (const std::string& note : rank_ends.before()) {
    ByteReader in(note);
    Mark end{0, in.Get<int64_t>(), in.GetArray<uint16_t>()};
    Rebase(end, before);
    before = std::move(end);
  }
  for (Mark& mark : marks) Rebase(mark, before);
  std::vector<GzipStretch> stretches;
  for (size_t i = 0; i + 1 < marks.size(); ++i) {
    GzipStretch stretch{{}, marks[i].text_bytes, marks[i + 1].text_bytes};
    if (stretch.text_end == stretch.text_begin) continue;
    if (stretch.text_begin > 0) {
      stretch.start = {marks[i].bit, Buffer::Allocate(kDeflateWindowBytes)};
      std::ranges::copy(marks[i].window, stretch.start.window.as<uint8_t>());
    }
    stretches.push_back(std::move(stretch));
  }
  return stretches;
}

}  // namespace

std::map<int, std::vector<GzipStretch>> IndexGzipFiles(RankContext& context,
                                                       const std::map<int, GzipShare>& shares) {
  std::vector<Trace> traces;
  for (const auto& [file, share] : shares) {
    const int64_t bytes = share.end - share.begin;
    const int64_t parts = std::min<int64_t>(context.threads, bytes);
    for (int64_t part = 0; part < parts; ++part) {
      traces.push_back({file, 8 * (share.begin + ShareBegin(bytes, parts, part)),
                        8 * (share.begin + ShareBegin(bytes, parts, part + 1))});
    }
  }
  context.ForEachTask(traces.size(),
                      [&](int64_t i) { FindStart(shares.at(traces[i].file), traces[i]); });
  LinkTraces(context.comm, shares, traces);
  context.ForEachTask(traces.size(), [&](int64_t i) {
    const GzipShare& share = shares.at(traces[i].file);
    const bool is_first = share.begin == 0 && (i == 0 || traces[i - 1].file != traces[i].file);
    Follow(context, share, traces[i], is_first);
  });

  std::map<int, std::vector<Mark>> marks;
  std::map<int, std::string> ends;
  for (const auto& [file, share] : shares) {
    const std::vector<Mark>& joined = marks[file] = Join(traces, file);
    ByteWriter end;
    if (!joined.empty()) {
      end.Put(joined.back().text_bytes);
      end.PutArray(joined.back().window);
    }
    ends[file] = end.view();
  }
  std::map<int, std::vector<GzipStretch>> stretches;
  for (const auto& [file, notes] : ExchangeByFile(context.comm, ends)) {
    if (std::ranges::any_of(notes.notes, &std::string::empty)) continue;
    stretches[file] = ToStretches(std::move(marks[file]), notes);
  }
  return stretches;
}

}  // namespace riffle
