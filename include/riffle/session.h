#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "riffle/data_frame.h"
#include "riffle/options.h"

namespace riffle {

namespace sql {
class Catalog;
}

/// One rank's part in a job. Under a launcher it initialises and finalises MPI, so a process has
/// one. All methods but the accessors are collective, and throw the same Error on every rank.
class Session {
 public:
  Session();
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

  int rank() const;
  int ranks() const;

  /// Replaces the default options, and refuses ones that cannot work.
  void Configure(const SessionOptions& options);

  /// A table from files, folders and globs. Reads only their footers.
  DataFrame Read(const std::vector<std::string>& inputs, const ReadOptions& options = {});

  /// One of the synthetic tables: records, gray, events or users.
  DataFrame Generate(const std::string& table, int64_t rows, uint64_t seed = 0);

  /// Lets SQL read files by this name. They are not looked at until a query needs them.
  void AddTable(const std::string& name, const std::vector<std::string>& inputs,
                const ReadOptions& options = {});

  /// Runs statements that semicolons separate. What they define lasts as long as the session.
  void RunSql(const std::string& text, const SqlOptions& options = {});

  /// Calls `make` on rank 0 alone, and gives its text, or its error, to all ranks.
  std::string FromRoot(const std::function<std::string()>& make);

  /// Saves what each rank did in each stage so far, as JSON.
  void WriteProfile(const std::string& path);

  /// Says that all has succeeded, which removes the checkpoint.
  void Finish();

  /// For riffle's own program.
  SessionState& state() { return *state_; }

 private:
  std::unique_ptr<SessionState> state_;
  std::unique_ptr<sql::Catalog> catalog_;
};

}  // namespace riffle
