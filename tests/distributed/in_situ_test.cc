#include <cfenv>
#include <csignal>
#include <numeric>
#include <random>

#include <arrow/json/from_string.h>
#include <arrow/table.h>
#include <sys/mman.h>

#include "api_fixture.h"

namespace api_test {

using namespace std::chrono;

enum class Kind : int8_t { kGas, kStar };

struct Place {
  double x;
  std::optional<std::string> name;
  bool operator==(const Place&) const = default;
};

struct Everything {
  int64_t id;
  bool flag;
  uint16_t small;
  float ratio;
  Kind kind;
  std::string text;
  std::optional<int> maybe;
  std::vector<std::byte> bytes;
  year_month_day day;
  sys_time<milliseconds> when;
  local_seconds local;
  microseconds took;
  std::array<double, 3> position;
  std::vector<std::optional<std::string>> words;
  std::optional<Place> place;
  std::vector<Place> route;
  bool operator==(const Everything&) const = default;
};

namespace {

using namespace riffle;

struct Keyed {
  int key;
  int64_t id;
  bool operator==(const Keyed&) const = default;
};

std::vector<Everything> RandomRows(int count) {
  std::mt19937 random(count);
  const auto below = [&](int end) { return static_cast<int>(random() % end); };
  const auto word = [&]() -> std::optional<std::string> {
    if (below(4) == 0) return std::nullopt;
    return std::string(below(40), 'a' + below(3)) + (below(2) == 0 ? "é" : "");
  };
  std::vector<Everything> rows;
  for (int id = 0; id < count; ++id) {
    Everything& row = rows.emplace_back(
        id, below(2) == 0, below(65536), below(9) / 8.0F, static_cast<Kind>(below(2)),
        word().value_or(""), below(3) == 0 ? std::nullopt : std::optional(below(9) - 4),
        std::vector(below(3), std::byte{0xFF}), sys_days(days(below(40000) - 20000)),
        sys_time<milliseconds>(milliseconds(random())), local_seconds(seconds(random())),
        microseconds(-below(1000)), std::array{0.5 * id, -1.0, 1e300});
    for (int i = below(3); i > 0; --i) row.words.push_back(word());
    if (below(2) == 0) row.place = Place{0.25 * id, word()};
    for (int i = below(3); i > 0; --i) row.route.push_back({1.0 * i, word()});
  }
  return rows;
}

template <class T>
bool IsSameOnAllRanks(const T& value) {
  std::array<uint64_t, 2> hashes = {std::hash<T>()(value), ~std::hash<T>()(value)};
  MPI_Allreduce(MPI_IN_PLACE, hashes.data(), 2, MPI_UINT64_T, MPI_BAND, MPI_COMM_WORLD);
  return hashes[0] == ~hashes[1];
}

using TypedRows = Api;
using InSitu = Api;

TEST_F(TypedRows, ComeBackThroughASortAndAFile) {
  for (const int count : {0, 2, 1500}) {
    const std::vector<Everything> rows = RandomRows(count);
    const DataFrame table = session.createDataFrame(Share(rows));
    EXPECT_TRUE(table.collectLocal<Everything>() == Share(rows));
    table.sort("text").write().mode("overwrite").save(folder + "rows.arrow");
    EXPECT_TRUE(session.read(folder + "rows.arrow").sort("id").collect<Everything>() == rows);
  }
}

TEST_F(TypedRows, HaveSqlTypes) {
  const DataFrame table = session.createDataFrame(std::vector<Everything>{});
  Lines types;
  for (const auto& column : table.drop("small", "took", "position").schema()) {
    types.push_back(column.type);
  }
  EXPECT_EQ(types,
            (Lines{"BIGINT", "BOOLEAN", "FLOAT", "TINYINT", "STRING", "INT", "BINARY", "DATE",
                   "TIMESTAMP", "TIMESTAMP_NTZ", "ARRAY<STRING>", "STRUCT<x: DOUBLE, name: STRING>",
                   "ARRAY<STRUCT<x: DOUBLE, name: STRING>>"}));
  EXPECT_EQ(Ordered(session.range(1).select(lit(2024y / 2 / 29), lit(sys_seconds(90s)) + 30s,
                                            lit(std::vector{1, 2}), lit(Place{1.5, "a"}))),
            Lines{"2024-02-29, 1970-01-01 00:02:00, [1, 2], {1.5, a}"});
}

TEST_F(TypedRows, AreMatchedByName) {
  const DataFrame table = Values("('unused', 7, 1.5, named_struct('name', 'a', 'y', 0, 'X', 2))",
                                 "other, ID, x, place");
  struct Wanted {
    Place place;
    double x;
    int64_t id;
  };
  const auto row = table.first<Wanted>();
  EXPECT_EQ(row.place, (Place{2, "a"}));
  EXPECT_EQ(row.x, 1.5);
  EXPECT_EQ(row.id, 7);
  using Pair = std::pair<int, std::string>;
  EXPECT_EQ(table.select("id", "other").first<Pair>(), Pair(7, "unused"));
  const Row untyped = table.first();
  EXPECT_EQ(untyped.getAs<int>("id"), 7);
  EXPECT_EQ(untyped.getAs<Place>(3), row.place);
  EXPECT_FALSE(untyped.isNullAt(0));
  EXPECT_TRUE(Fails("column index", [&] { untyped.getAs<int>(4); }));
}

TEST_F(TypedRows, RefuseWhatDoesNotFit) {
  const auto keyed = [&](const std::string& rows) {
    Values(rows, "key, id").collectLocal<Keyed>();
  };
  EXPECT_TRUE(Fails("\"key\": it is NULL", [&] { keyed("(1, 1), (NULL, 2)"); }));
  EXPECT_TRUE(Fails("\"key\": it is STRING", [&] { keyed("('1', 1)"); }));
  EXPECT_TRUE(Fails("\"id\": it is DOUBLE", [&] { keyed("(1, 1e0)"); }));
  EXPECT_TRUE(Fails("5000000000", [&] { keyed("(5000000000, 1)"); }));
  EXPECT_TRUE(Fails("no column \"key\"", [&] { session.range(0).collect<Keyed>(); }));
  EXPECT_TRUE(Fails("2 columns", [&] { Values("(1, 2)", "a, b").collect<int>(); }));
  EXPECT_TRUE(Fails("not 3", [&] { Values("(array(1))", "a").collect<std::array<int, 3>>(); }));
  EXPECT_TRUE(Fails("no row", [&] { session.range(0).first(); }));
  EXPECT_TRUE(Fails("not UTF-8", [&] { session.createDataFrame(Lines{"\xFF"}).collect(); }));
}

TEST_F(InSitu, SortsAndSpillsTheRowsOfUnevenRanks) {
  Session small(MPI_COMM_WORLD, {.memory_bytes = session.ranks() * (8 << 20), .threads = 1});
  std::vector<Keyed> all;
  std::vector<Keyed> own;
  std::mt19937 random(1);
  for (int rank = 0; rank < small.ranks(); ++rank) {
    for (int i = rank % 3 == 1 ? 0 : 400'000 >> rank; i > 0; --i) {
      all.push_back({static_cast<int>(random() % 1000), std::ssize(all)});
      if (rank == small.rank()) own.push_back(all.back());
    }
  }
  std::ranges::stable_sort(all, {}, &Keyed::key);
  const std::vector<Keyed> share = small.fromRows(own).sort("key").collectLocal<Keyed>();
  std::vector<int64_t> sizes(small.ranks());
  const int64_t size = std::ssize(share);
  MPI_Allgather(&size, 1, MPI_INT64_T, sizes.data(), 1, MPI_INT64_T, MPI_COMM_WORLD);
  EXPECT_EQ(std::reduce(sizes.begin(), sizes.end()), all.size());
  const int64_t before = std::reduce(sizes.begin(), sizes.begin() + small.rank());
  EXPECT_TRUE(std::ranges::equal(share, all | std::views::drop(before) | std::views::take(size)));
}

TEST_F(InSitu, ReadsArraysWhereTheyAreAndNoFurther) {
  const size_t bytes = 256 * sysconf(_SC_PAGESIZE);
  auto* pages = static_cast<char*>(
      mmap(nullptr, 2 * bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  mprotect(pages + bytes, bytes, PROT_NONE);
  const std::span values(reinterpret_cast<int8_t*>(pages) + 3, bytes - 3);
  const int64_t rows = std::ssize(values) * session.ranks();
  const DataFrame table = session.fromArrays({{"v", values}});
  const auto before = table.toArrowLocal();
  std::ranges::fill(values, 2);
  mprotect(pages, bytes, PROT_READ);
  EXPECT_EQ(table.sort("v").limit(rows).agg(sum("v")).first<int64_t>(), 2 * rows);
  EXPECT_EQ(table.filter("v > 1").groupBy("v").count().first().getAs<int64_t>("count"), rows);
  munmap(pages, 2 * bytes);
  EXPECT_EQ(session.createDataFrame(before).agg(max("v")).first<int>(), 0);
}

TEST_F(InSitu, TakesColumnsOfAnyTypeAndRanksWithoutRows) {
  const bool is_last = session.rank() == session.ranks() - 1;
  const std::vector<uint64_t> ids(is_last ? 2 : 0, 5);
  const std::vector<std::array<float, 2>> places(ids.size(), {1, 2});
  const Lines names(ids.size(), "a");
  const DataFrame table = session.fromArrays({{"id", ids}, {"at", places}, {"name", names}});
  EXPECT_EQ(Ordered(table.groupBy("name").agg(sum(col("at")[1]), max(col("id") + 1))),
            Lines{"a, 4.0, 6"});
}

TEST_F(InSitu, SharesArrowTables) {
  using arrow::json::ChunkedArrayFromJSONString;
  const auto numbers = *ChunkedArrayFromJSONString(arrow::int64(), {"[3]", "[]", "[null, 1]"});
  const auto coded = arrow::dictionary(arrow::int8(), arrow::utf8());
  const auto words = *ChunkedArrayFromJSONString(coded, {R"(["a", "a"])", R"(["b"])"});
  const auto own =
      arrow::Table::Make(arrow::schema({{"n", arrow::int64()}, {"w", coded}}), {numbers, words});
  const DataFrame table = session.createDataFrame(session.rank() == 0 ? own : nullptr);
  EXPECT_EQ(Ordered(table.sort("n")), (Lines{"null, a", "1, b", "3, a"}));
  EXPECT_TRUE(table.toArrow()->column(0)->Equals(numbers));
  EXPECT_EQ(table.toArrowLocal()->num_rows(), session.rank() == 0 ? 3 : 0);
  EXPECT_TRUE(table.limit(0).toArrow()->schema()->Equals(table.arrowSchema()));
  EXPECT_TRUE(Fails("no rank has", [&] { session.createDataFrame(nullptr); }));
}

TEST_F(InSitu, FailsAlikeOnAllRanksAndGoesOn) {
  const bool is_last = session.rank() == session.ranks() - 1;
  const std::vector<int> divisors(1000, is_last ? 0 : 1);
  const DataFrame table = session.fromArrays({{"d", divisors}});
  for (int round = 0; round < 3; ++round) {
    std::string message;
    try {
      table.sort(1 / col("d")).collectLocal();
    } catch (const Error& error) {
      message = error.what();
    }
    EXPECT_NE(message.find("zero"), std::string::npos);
    EXPECT_TRUE(IsSameOnAllRanks(message));
    EXPECT_EQ(table.count(), 1000 * session.ranks());
  }
  const std::vector<int> shorter(is_last ? 999 : 1000);
  EXPECT_TRUE(Fails("999 values", [&] { session.fromArrays({{"d", divisors}, {"s", shorter}}); }));
  if (session.ranks() == 1) return;
  EXPECT_TRUE(
      Fails("different columns", [&] { session.fromArrays({{is_last ? "a" : "b", shorter}}); }));
  EXPECT_TRUE(Fails("different things", [&] { table.filter(col("d") < session.rank()).count(); }));
  EXPECT_TRUE(Fails("different things", [&] { table.write(folder + std::to_string(is_last)); }));
}

TEST_F(InSitu, RunsOnPartsOfACommunicatorAtOnce) {
  MPI_Comm half = MPI_COMM_NULL;
  const int colour = session.rank() % 2;
  MPI_Comm_split(MPI_COMM_WORLD, colour, -session.rank(), &half);
  Session own(half, {.memory_bytes = 256 << 20});
  MPI_Comm_free(&half);
  const DataFrame ranks = own.createDataFrame(std::vector{session.rank()});
  std::vector<int> expected;
  for (int rank = colour; rank < session.ranks(); rank += 2) expected.push_back(rank);
  for (int round = 0; round <= colour; ++round) {
    EXPECT_EQ(ranks.sort("value").collect<int>(), expected);
  }
  EXPECT_TRUE(Fails("different sessions", [&] { ranks.unionAll(session.range(1)); }));
  EXPECT_TRUE(Fails("MPI_COMM_NULL", [&] { Session{MPI_COMM_NULL}.rank(); }));
  EXPECT_TRUE(Fails("too small", [&] { Session(MPI_COMM_WORLD, {.memory_bytes = 1}).rank(); }));
}

TEST_F(InSitu, LeavesTheProgramsStateAlone) {
  const auto handlers = [] {
    std::vector<void (*)(int)> all;
    for (int number = 1; number < SIGRTMIN; ++number) {
      struct sigaction action{};
      sigaction(number, nullptr, &action);
      all.push_back(action.sa_handler);
    }
    return all;
  };
  const auto before = handlers();
  int message = 0;
  MPI_Request waiting = MPI_REQUEST_NULL;
  MPI_Irecv(&message, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &waiting);
  std::fesetround(FE_UPWARD);
  feenableexcept(FE_INVALID);
  const DataFrame outlives = Session(MPI_COMM_WORLD).range(-1, 1000).sort(desc("id")).cache();
  EXPECT_EQ(outlives.filter(sqrt("id").isNaN()).count(), 1);
  EXPECT_EQ(outlives.filter("id = 3").select(1 / col("id")).first<double>(), 0x1.5555555555555p-2);
  EXPECT_EQ(std::fegetround(), FE_UPWARD);
  EXPECT_EQ(fegetexcept(), FE_INVALID);
  std::fesetenv(FE_DFL_ENV);
  EXPECT_EQ(handlers(), before);
  const int own = 42;
  MPI_Send(&own, 1, MPI_INT, session.rank(), 0, MPI_COMM_WORLD);
  MPI_Wait(&waiting, MPI_STATUS_IGNORE);
  EXPECT_EQ(message, own);
}

/// Each call is a run of one program, which ends without finishing.
TEST_F(InSitu, ResumesOnlyWithTheSameData) {
  const std::string out = folder + "out";
  const auto run = [&](const std::function<void(Session&)>& program) {
    Session again(MPI_COMM_WORLD, {.checkpoint = folder + "checkpoint"});
    program(again);
    return session.read(out).count();
  };
  const auto append = [&](int value) {
    return run([&](Session& again) {
      const DataFrame rows = again.createDataFrame(Share(std::vector{value}));
      EXPECT_EQ(rows.sort("value").checkpoint().first<int>(), value);
      rows.sort("value").write().mode("append").save(out);
    });
  };
  EXPECT_EQ(append(1), 1);
  EXPECT_EQ(append(1), 1);
  EXPECT_EQ(append(2), 2);

  const std::string insert =
      "INSERT OVERWRITE DIRECTORY '" + out + "' USING parquet SELECT * FROM v";
  for (const int value : {3, 4}) {
    run([&](Session& again) {
      again.createDataFrame(Share(std::vector{value})).createOrReplaceTempView("v");
      again.sql(insert);
    });
    EXPECT_EQ(session.read(out).first<int>(), value);
  }

  const std::string text = FileOf("words.csv", "w\na\nb\nb\n");
  for (const auto& [null, rows] : {std::pair("a", 2), std::pair("b", 1)}) {
    EXPECT_EQ(run([&](Session& again) {
                const DataFrame words = again.read().option("nullValue", null).csv(text);
                words.dropna().write().mode("overwrite").save(out);
              }),
              rows);
  }
}

TEST_F(InSitu, CheckpointsArraysAsTheyAreNow) {
  Session saving(MPI_COMM_WORLD, {.checkpoint = folder + "checkpoint"});
  std::vector<int> values = {1};
  const DataFrame table = saving.fromRows(values);
  const DataFrame first = table.checkpoint();
  values[0] = 2;
  EXPECT_EQ(table.checkpoint().first<int>(), 2);
  EXPECT_EQ(first.first<int>(), 1);
  saving.finish();
}

}  // namespace
}  // namespace api_test
