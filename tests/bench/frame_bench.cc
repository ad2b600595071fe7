// The workloads of workloads.py as a Spark user would write them; frames.py times this.
//
//   frame_bench WORKLOAD OUT IN...
//   frame_bench sql OUT QUERY FORMAT COMPRESSION [NAME PATH]...     for wide.py

#include <chrono>
#include <iostream>

#include <riffle/riffle.h>

namespace {

/// Prints the seconds that a query takes in a session that is running, as the peers are timed.
void TimeQuery(riffle::Session& session, const std::vector<std::string>& words) {
  const auto begin = std::chrono::steady_clock::now();
  for (size_t i = 5; i < words.size(); i += 2) session.addTable(words[i], words.at(i + 1));
  auto writer = session.sql(words.at(2)).write().format(words.at(3));
  if (!words.at(4).empty()) writer = writer.option("compression", words[4]);
  writer.save(words[1]);
  const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - begin;
  if (session.rank() == 0) std::cout << seconds.count() << '\n';
}

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> words(argv + 1, argv + argc);
  const std::string& name = words.at(0);
  const std::string& out = words.at(1);
  riffle::Session session({.memory_bytes = name.ends_with("-512MB") ? 512 << 20 : 0});
  if (name == "sql") {
    TimeQuery(session, words);
    return 0;
  }
  const riffle::DataFrame table = session.read(words.at(2));
  if (name.starts_with("sort-records")) {
    table.sort("time").write(out);
  } else if (name == "sort-events") {
    table.sort("site", "hot_id", "at_time").write(out);
  } else if (name == "sort-gray") {
    table.sort("k").write(out);
  } else if (name == "join-inner") {
    const riffle::DataFrame users = session.read(words.at(3));
    table.join(users, table["user_id"] == users["id"]).write(out);
  } else if (name == "join-skewed") {
    const riffle::DataFrame users = session.read(words.at(3));
    table.join(users, table["hot_id"] == users["id"], "left").write(out);
  } else if (name == "split-events") {
    table.write().partitionBy("site").save(out);
  } else {
    throw riffle::UsageError("there is no workload " + name);
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << '\n';
  return 1;
}
