// What only a program can do. tests/cli/test_plugins.py has the rest.

#include <atomic>

#include <arrow/array.h>
#include <arrow/record_batch.h>

#include "api_fixture.h"

namespace api_test {

struct Point {
  double x;
  std::optional<std::string> tag;
};

namespace {

using namespace riffle;
using BatchPtr = std::shared_ptr<arrow::RecordBatch>;
using Numbers = std::vector<int64_t>;
using Registered = Api;

int64_t SumOverRanks(int64_t own) {
  MPI_Allreduce(MPI_IN_PLACE, &own, 1, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
  return own;
}

TEST_F(Registered, ServeDataFramesAndSql) {
  const auto scaled =
      session.udf().registerScalar("Scaled", [factor = 10](int64_t x) { return factor * x; });
  const auto glue = session.udf().registerAggregate(
      "glue", "", [](std::string& all, std::string_view text) { all += text; }, std::plus());
  const DataFrame numbers = session.range(1, 5);
  EXPECT_EQ(numbers.select(scaled(col("id") + 1)).collect<int64_t>(), (Numbers{20, 30, 40, 50}));
  EXPECT_EQ(session.sql("SELECT scaled(4)").first<int64_t>(), 40);
  EXPECT_EQ(Sorted(numbers.groupBy(col("id") % 2).agg(glue(scaled("id")))),
            (Lines{"0, 2040", "1, 1030"}));
  EXPECT_EQ(Sorted(numbers.select(glue("id").over(Window::orderBy("id")))),
            (Lines{"1", "12", "123", "1234"}));
}

TEST_F(Registered, TakeAndGiveStructs) {
  session.udf().registerScalar("mirrored", [](const Point& p) { return Point{-p.x, p.tag}; });
  const DataFrame points = Values("(1, 'a'), (2, NULL)", "x, tag");
  EXPECT_EQ(Ordered(points.selectExpr("mirrored(struct(x, tag)) AS p").select("p.x", "p.tag")),
            (Lines{"-1.0, a", "-2.0, null"}));
}

TEST_F(Registered, BelongToOneSession) {
  session.udf().registerScalar("one", [] { return 1; });
  Session other(MPI_COMM_WORLD, {.memory_bytes = 512 << 20, .threads = 1});
  EXPECT_TRUE(Fails("unknown function", [&] { other.sql("SELECT one()"); }));
  EXPECT_TRUE(Fails("built-in", [&] { other.udf().registerScalar("cast", [] { return 1; }); }));
  EXPECT_TRUE(Fails("cannot name", [&] { other.udf().registerScalar("a b", [] { return 1; }); }));
}

TEST_F(Registered, AreReplacedOnlyForLaterQueries) {
  DataFrame table = session.range(1, 2);
  for (const int64_t step : {10, 20}) {
    const auto add = session.udf().registerScalar("add", [step](int64_t x) { return x + step; });
    table = table.withColumn(std::to_string(step), add("id"));
  }
  EXPECT_EQ(Ordered(table), Lines{"1, 11, 21"});
}

TEST_F(Registered, FailOnAllRanksAndLeaveTheSessionUsable) {
  const auto picky = session.udf().registerScalar("picky", [](int64_t x) {
    if (x == 999) throw StoppedEarly("not that one");
    return x;
  });
  EXPECT_TRUE(Fails("the function picky failed: not that one (rank ",
                    [&] { session.range(1000).sort(picky("id")).collect(); }));
  EXPECT_EQ(session.range(999).agg(max(picky("id"))).first<int64_t>(), 998);
}

TEST_F(Registered, TakeArrowArrays) {
  const auto first = session.udf().registerArrow(
      "first_member",
      {.parameters = {arrow::struct_({arrow::field("id", arrow::int64())})},
       .result = arrow::float64(),
       .compute = [](const arrow::ArrayVector& arrays) {
         return static_cast<const arrow::StructArray&>(*arrays[0]).GetFlattenedField(0);
       }});
  const DataFrame table = session.range(3).select(when(col("id") != 1, struct_("id")).alias("s"));
  EXPECT_EQ(Ordered(table.select(first("s"))), (Lines{"0.0", "null", "2.0"}));

  ArrowFunction wrong{.parameters = {arrow::int64()},
                      .result = arrow::int64(),
                      .compute = [](const auto& arrays) { return arrays[0]->Slice(1); }};
  const auto shorter = session.udf().registerArrow("shorter", wrong);
  EXPECT_TRUE(Fails("the function shorter failed: it gave ",
                    [&] { session.range(100).select(shorter("id")).collect(); }));
  ++wrong.arrow_version;
  EXPECT_TRUE(Fails("built with Arrow", [&] { session.udf().registerArrow("later", wrong); }));
}

TEST_F(Registered, MapBatches) {
  const auto if_even = [](const BatchPtr& batch) -> arrow::Result<BatchPtr> {
    arrow::RecordBatchVector kept = {batch->Slice(0, 0)};
    const auto& ids = static_cast<const arrow::Int64Array&>(*batch->column(0));
    for (int64_t row = 0; row < ids.length(); ++row) {
      if (ids.Value(row) % 2 == 0) kept.push_back(batch->Slice(row, 1));
    }
    return arrow::ConcatenateRecordBatches(kept);
  };
  // The subquery needs the optimizer.
  const DataFrame input = session.range(1000).filter("id < (SELECT 7)").withColumn("s", lit("a"));
  const DataFrame even = input.mapInArrow(if_even, "n INT, s STRING");
  EXPECT_EQ(even.schema()[0].type, "INT");
  EXPECT_EQ(Ordered(even.filter("n > 0")), (Lines{"2, a", "4, a", "6, a"}));
  EXPECT_EQ(even.count(), 4);
  const DataFrame widened = even.withColumn("n", col("n").cast("BIGINT"));
  EXPECT_EQ(even.join(widened.mapInArrow(if_even, "n INT, t STRING"), "n").count(), 4);

  const auto map_with = [&](const DataFrame::BatchMap& function, const std::string& schema) {
    return input.mapInArrow(function, schema).count();
  };
  EXPECT_EQ(map_with([](const BatchPtr&) { return BatchPtr(); }, "n INT"), 0);
  EXPECT_TRUE(Fails("it gave 2 column(s)", [&] { map_with(if_even, "n INT"); }));
  EXPECT_TRUE(Fails("it gave \"id\" where", [&] { map_with(if_even, "s STRING, id STRING"); }));
  EXPECT_TRUE(Fails("failed: no good (rank ", [&] {
    map_with([](const BatchPtr&) { return arrow::Status::Invalid("no good"); }, "n INT");
  }));
}

TEST_F(Registered, MapEachBatchOnceUnlessDeterministic) {
  constexpr int64_t kRows = 300'000;
  std::atomic<int64_t> seen = 0;
  const auto note = [&](const BatchPtr& batch) {
    seen += batch->num_rows();
    return batch;
  };
  const DataFrame noted =
      session.range(kRows).mapInArrow(note, "id BIGINT", {.is_deterministic = false});
  const Numbers own = noted.sort(col("id").desc()).collectLocal<int64_t>();
  EXPECT_EQ(SumOverRanks(std::ssize(own)), kRows);
  EXPECT_EQ(SumOverRanks(seen), kRows);
}

}  // namespace
}  // namespace api_test
