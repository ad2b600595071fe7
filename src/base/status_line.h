#pragma once

#include <chrono>
#include <string_view>

/// Standard error, where a line that is drawn again and again must give way to messages and rows.
/// Thread-safe.
namespace riffle::status_line {

struct Style {
  bool is_drawn = false;        ///< In place, on a terminal. Otherwise each status is a new line.
  bool is_relayed = false;      ///< A launcher passes on whole lines, and each stream on its own.
  bool yields_to_rows = false;  ///< Standard output may end up in the same place.
};

void SetStyle(const Style& style);

/// Shows Printable text that fits the line, unless it yields to rows that were printed after
/// `since`.
void Show(std::string_view text, std::chrono::steady_clock::time_point since);
void Erase();

/// Erases the line of a process that was killed.
void EraseLeftover();

/// Prints whole lines, in the status line's place. A failure to write them is ignored.
void Print(std::string_view lines);

/// Makes room for a write to standard output.
void YieldToRows();

}  // namespace riffle::status_line
