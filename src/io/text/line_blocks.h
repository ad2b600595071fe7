#pragma once

#include <exception>
#include <optional>

#include "io/codecs/byte_stream.h"

namespace riffle {

struct RecordTooLong : std::exception {};

/// Reads the lines that belong to a stream's range: those that follow a newline within it, and at
/// the start of a file the first. So ranges that tile a file give each of its lines once.
class LineBlocks {
 public:
  /// Without a `newline`, blocks end anywhere.
  LineBlocks(ByteStream& stream, std::optional<char> newline, size_t block_bytes, size_t most_bytes)
      : stream_(stream),
        newline_(newline),
        block_bytes_(std::min(block_bytes, most_bytes)),
        most_bytes_(most_bytes) {}

  /// Drops the end of the line that an earlier range owns.
  void SkipLine();

  /// `kept`, an unfinished record, and then more whole lines: the range's own until there are none,
  /// and then later ones. The file's last line gets a newline if it has none.
  /// Throws RecordTooLong rather than let a record outgrow the limit.
  Buffer Next(std::string_view kept);

  bool has_own_lines() const { return has_own_lines_; }
  bool at_end_of_file() const { return at_end_of_file_ && rest_.size() == 0; }

 private:
  ByteStream& stream_;
  std::optional<char> newline_;
  size_t block_bytes_;
  size_t most_bytes_;
  Buffer rest_;  // Read, but not handed out.
  bool is_extended_ = false;
  bool has_own_lines_ = true;
  bool at_end_of_file_ = false;
};

}  // namespace riffle
