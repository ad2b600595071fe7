#include "io/file_exchange.h"

#include "base/bytes.h"

namespace riffle {

std::map<int, FileNotes> ExchangeByFile(Communicator& comm, const std::map<int, std::string>& own) {
  ByteWriter out;
  for (const auto& [file, note] : own) {
    out.Put(file);
    out.PutString(note);
  }
  const std::vector<std::string> all = comm.AllGather(out.view());
  std::map<int, FileNotes> by_file;
  for (int rank = 0; rank < comm.size(); ++rank) {
    for (ByteReader in(all[rank]); !in.done();) {
      const int file = in.Get<int>();
      const std::string_view note = in.GetString();
      if (!own.contains(file)) continue;
      FileNotes& notes = by_file[file];
      if (rank == comm.rank()) notes.own = notes.notes.size();
      notes.notes.emplace_back(note);
    }
  }
  return by_file;
}

}  // namespace riffle
