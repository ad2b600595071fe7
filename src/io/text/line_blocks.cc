#include "io/text/line_blocks.h"

#include "base/byte_size.h"
#include "base/bytes.h"

namespace riffle {
namespace {

constexpr size_t kNone = std::string_view::npos;

/// What to read at first when only the rest of a line is wanted.
constexpr size_t kLineBytes = 4 * kKiB;

}  // namespace

void LineBlocks::SkipLine() {
  for (size_t bytes = kLineBytes;; bytes = std::min(2 * bytes, block_bytes_)) {
    const Buffer piece = Buffer::Allocate(bytes);
    const size_t count = stream_.Read(piece.data(), bytes);
    const size_t end = piece.view().substr(0, count).find(*newline_);
    if (end != kNone) rest_ = piece.Slice(end + 1, count - end - 1);
    has_own_lines_ = end != kNone;
    if (has_own_lines_ || count < bytes) return;
  }
}

Buffer LineBlocks::Next(std::string_view kept) {
  ByteWriter text;
  text.Reserve(kept.size() + rest_.size() + block_bytes_ + 2 * kLineBytes);
  text.Append(kept);
  text.Append(rest_.view());
  size_t end = kNone;
  size_t range_end = 0;
  while (end == kNone) {
    // Once the range has ended, the text may also hold whole lines from before its last.
    const size_t unfinished = kept.empty() && range_end > 0 ? text.size() - range_end : text.size();
    if (unfinished > most_bytes_ + kLineBytes) throw RecordTooLong();
    // Doubling keeps the work on a long record linear.
    const size_t least = is_extended_ ? std::max(kLineBytes, text.size() - range_end)
                                      : std::max(block_bytes_, text.size());
    const size_t wanted = std::min(least, most_bytes_ + kLineBytes + 1 - unfinished);
    char* out = text.Reserve(wanted + 1);
    const size_t count = at_end_of_file_ ? 0 : stream_.Read(out, wanted);
    text.Commit(out + count);
    if (count < wanted && !is_extended_) {
      stream_.Extend();
      is_extended_ = true;
      range_end = text.size();
      continue;
    }
    at_end_of_file_ = count < wanted;
    const char newline = newline_.value_or('\n');
    const bool is_line_open = text.size() > 0 && text.view().back() != newline;
    if (at_end_of_file_ && is_line_open) text.Append(newline);
    if (is_extended_ && has_own_lines_) {
      end = text.view().find(newline, range_end);
    } else {
      end = newline_ ? text.view().rfind(newline) : text.size() - 1;
      if (end < kept.size()) end = kNone;
    }
    if (end != kNone) ++end;
    if (end == kNone && at_end_of_file_) end = text.size();
  }
  has_own_lines_ = !is_extended_;
  const Buffer all = text.Finish();
  rest_ = all.Slice(end, all.size() - end);
  return all.Slice(0, end);
}

}  // namespace riffle
