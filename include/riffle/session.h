#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include <mpi.h>

#include "riffle/data_frame.h"
#include "riffle/named_array.h"
#include "riffle/options.h"
#include "riffle/reader_writer.h"

namespace riffle::api {

/// One rank's part in a job. It lasts until its last DataFrame goes, and serves one thread at a
/// time. Constructors, destruction and all calls but rank(), ranks() and read() are collective, and
/// throw the same Error on every rank, after which the session can still be used.
class RIFFLE_API Session {
 public:
  /// On all ranks of the program. If a launcher started it and it has not initialised MPI, the
  /// session initialises and finalises MPI; with no launcher either, it runs alone.
  Session();
  explicit Session(const SessionOptions& options);

  /// On a duplicate of the program's communicator. MPI is never finalised or aborted.
  explicit Session(MPI_Comm comm, const SessionOptions& options = {});

  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

  int rank() const;
  int ranks() const;

  /// Gives a session that was made without options its own, before it is first used.
  void configure(const SessionOptions& options);

  /// A table from files, folders and globs. It looks at them now, and reads the rows in actions.
  DataFrame read(const Strings& paths, const ReadOptions& options = {});

  /// The start of read().option("sep", ";").csv(path) and its like.
  DataFrameReader read() const { return {state_, {}}; }

  /// A view, or a table in the warehouse.
  DataFrame table(const std::string& name);

  /// Runs statements, and gives the rows of the last; a query runs only in an action.
  /// `parameters` are the values of :name.
  DataFrame sql(const std::string& text, const std::map<std::string, std::string>& parameters = {});

  /// One BIGINT column, "id".
  DataFrame range(int64_t end) { return range(0, end); }
  DataFrame range(int64_t start, int64_t end, int64_t step = 1);

  /// One of the synthetic tables of `riffle gen`.
  DataFrame generate(const std::string& table, int64_t rows, uint64_t seed = 0);

  // Each rank hands in its own rows, or none; the table is all of them in rank order. All ranks
  // must have the same columns.

  /// Keeps the rows. A struct's members are the columns; another type gives one, "value".
  template <detail::ColumnValue T>
  DataFrame createDataFrame(std::vector<T> rows) {
    const auto kept = std::make_shared<const std::vector<T>>(std::move(rows));
    return FromArrays(NamedArray::OfRows<T>(*kept), kept);
  }

  /// Shares the table. A rank without rows may pass null.
  DataFrame createDataFrame(const std::shared_ptr<arrow::Table>& table);

  /// These two copy nothing: each action reads what the arrays hold at that time, so they must stay
  /// where they are until the last one.
  DataFrame fromArrays(const std::vector<NamedArray>& columns) { return FromArrays(columns, {}); }
  template <LastingArray R>
  DataFrame fromRows(R&& rows) {
    return fromArrays(NamedArray::OfRows<std::ranges::range_value_t<R>>(rows));
  }

  /// Takes the session's user functions. All ranks register the same ones, each by itself.
  FunctionRegistry& udf();

  /// Lets SQL read files by this name. They are not looked at until a query needs them.
  void addTable(const std::string& name, const Strings& paths, const ReadOptions& options = {});

  /// Runs statements as `riffle sql` does, printing or writing their rows.
  void runScript(const std::string& text, const SqlOptions& options = {});

  /// Saves what each rank did in each stage so far, as JSON.
  void writeProfile(const std::string& path);

  /// Says that all has succeeded, which removes the checkpoint.
  void finish();

 private:
  friend SessionState& StateOf(const Session& session);
  DataFrame FromArrays(const std::vector<NamedArray>& columns,
                       const std::shared_ptr<const void>& owner);

  std::shared_ptr<SessionState> state_;
};

}  // namespace riffle::api

namespace riffle {
using api::Session;
}
