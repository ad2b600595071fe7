#include "base/status_line.h"

#include <cstdio>
#include <mutex>
#include <string>
#include <thread>

namespace riffle::status_line {
namespace {

using Clock = std::chrono::steady_clock;

/// What a launcher is given to pass on one stream, before the other is written.
constexpr std::chrono::milliseconds kRelayTime(20);

std::mutex mutex;
Style style;
bool is_visible = false;
Clock::time_point last_rows;

void Write(std::string_view bytes) { std::fwrite(bytes.data(), 1, bytes.size(), stderr); }

/// Leaves the cursor at the line's start, so that what other programs print does not run on from
/// it. Wrapping is off meanwhile, as the window may have shrunk. For a launcher, which waits for a
/// line break, the cursor first goes up a line.
void Draw(std::string_view text) {
  const std::string unwrapped = text.empty() ? "" : "\x1b[?7l" + std::string(text) + "\x1b[?7h";
  Write("\r\x1b[K" + unwrapped + (style.is_relayed ? "\r\x1bM\n" : "\r"));
  is_visible = !text.empty();
}

}  // namespace

void SetStyle(const Style& new_style) {
  const std::lock_guard lock(mutex);
  style = new_style;
}

void Show(std::string_view text, Clock::time_point since) {
  const std::lock_guard lock(mutex);
  if (last_rows >= since) return;
  style.is_drawn ? Draw(text) : Write(std::string(text) + '\n');
}

void Erase() {
  const std::lock_guard lock(mutex);
  if (is_visible) Draw("");
}

void EraseLeftover() {
  const std::lock_guard lock(mutex);
  Draw("");
}

void Print(std::string_view lines) {
  const std::lock_guard lock(mutex);
  if (is_visible) Draw("");
  if (style.is_relayed) std::this_thread::sleep_until(last_rows + kRelayTime);
  Write(lines);
}

void YieldToRows() {
  const std::lock_guard lock(mutex);
  if (!style.yields_to_rows) return;
  if (is_visible) {
    Draw("");
    if (style.is_relayed) std::this_thread::sleep_for(kRelayTime);
  }
  last_rows = Clock::now();
}

}  // namespace riffle::status_line
