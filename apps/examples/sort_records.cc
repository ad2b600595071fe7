// Sorts typed records that the ranks hold in memory, by DataFrame and by SQL.
//
//   mpirun -n 4 sort_records

#include <algorithm>
#include <iostream>
#include <optional>
#include <random>

#include <riffle/riffle.h>

struct Record {
  double time;
  std::string id;
  std::optional<int> detector;  // NULL where it is unknown.

  bool operator==(const Record&) const = default;
};

static std::vector<Record> RecordsOf(int rank) {
  std::mt19937 random(rank);
  std::vector<Record> records;
  for (int i = 0; i < 10'000; ++i) {
    records.push_back({random() % 5000 / 8.0, std::to_string(rank) + '/' + std::to_string(i),
                       i % 10 == 0 ? std::nullopt : std::optional(i % 4)});
  }
  return records;
}

int main() try {
  riffle::Session session;
  const riffle::DataFrame records = session.createDataFrame(RecordsOf(session.rank()));

  const riffle::DataFrame by_frame = records.sort(riffle::desc("time"), "id");
  records.createOrReplaceTempView("records");
  const riffle::DataFrame by_sql = session.sql("SELECT * FROM records ORDER BY time DESC, id");
  by_frame.show(5);

  std::vector<Record> expected;
  for (int rank = 0; rank < session.ranks(); ++rank) {
    std::ranges::move(RecordsOf(rank), std::back_inserter(expected));
  }
  std::ranges::sort(expected, {}, [](const Record& one) { return std::pair(-one.time, one.id); });
  return by_frame.collect<Record>() == expected && by_sql.collect<Record>() == expected ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << '\n';
  return 1;
}
