#pragma once

#include <map>
#include <string>
#include <vector>

#include "comm/communicator.h"

namespace riffle {

/// What the ranks that share a file have said of it, in rank order.
struct FileNotes {
  std::vector<std::string> notes;
  size_t own = 0;  ///< The place of this rank's.

  std::span<const std::string> before() const { return std::span(notes).first(own); }
  std::span<const std::string> after() const { return std::span(notes).subspan(own + 1); }
};

/// Collective. Each rank gives a note on some files, by their number, and gets all notes on those.
std::map<int, FileNotes> ExchangeByFile(Communicator& comm, const std::map<int, std::string>& own);

template <class T>
std::string NoteOf(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof(T)};
}

}  // namespace riffle
