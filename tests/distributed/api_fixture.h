#pragma once

#include <algorithm>
#include <filesystem>
#include <fstream>

#include <gtest/gtest.h>
#include <riffle/riffle.h>
#include <unistd.h>

// The API's tests see riffle as a program does. All ranks run each of them, so none may ASSERT.

namespace api_test {

using Lines = std::vector<std::string>;

/// Each row as "1, a, null", in order.
inline Lines Ordered(const riffle::DataFrame& table) {
  Lines lines = table.selectExpr("cast(struct(*) AS string)").collect<std::string>();
  for (std::string& line : lines) line = line.substr(1, line.size() - 2);
  return lines;
}

inline Lines Sorted(const riffle::DataFrame& table) {
  Lines lines = Ordered(table);
  std::ranges::sort(lines);
  return lines;
}

/// What is wrong unless `action` throws an Error with these words.
inline testing::AssertionResult Fails(const std::string& words,
                                      const std::function<void()>& action) {
  try {
    action();
  } catch (const riffle::Error& error) {
    if (std::string(error.what()).find(words) != std::string::npos) {
      return testing::AssertionSuccess();
    }
    return testing::AssertionFailure() << "another error: " << error.what();
  }
  return testing::AssertionFailure() << "no error";
}

class Api : public testing::Test {
 protected:
  Api() {
    int process = getpid();
    MPI_Bcast(&process, 1, MPI_INT, 0, MPI_COMM_WORLD);
    folder = testing::TempDir() + "riffle-api-" + std::to_string(process) + '/';
    OnRoot([&] { std::filesystem::create_directories(folder); });
  }
  ~Api() override {
    OnRoot([&] { std::filesystem::remove_all(folder); });
  }

  void OnRoot(const std::function<void()>& action) const {
    MPI_Barrier(MPI_COMM_WORLD);
    if (session.rank() == 0) action();
    MPI_Barrier(MPI_COMM_WORLD);
  }

  std::string FileOf(const std::string& name, const std::string& text) const {
    OnRoot([&] { std::ofstream(folder + name) << text; });
    return folder + name;
  }

  riffle::DataFrame Values(const std::string& rows, const std::string& columns) {
    return session.sql("SELECT * FROM VALUES " + rows + " AS t(" + columns + ")").alias("");
  }

  /// This rank's run of the rows.
  template <class T>
  std::vector<T> Share(const std::vector<T>& rows) const {
    return {rows.begin() + rows.size() * session.rank() / session.ranks(),
            rows.begin() + rows.size() * (session.rank() + 1) / session.ranks()};
  }

  riffle::Session session{MPI_COMM_WORLD, {.memory_bytes = 512 << 20, .threads = 2}};
  std::string folder;
};

}  // namespace api_test
