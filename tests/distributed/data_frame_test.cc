#include "api_fixture.h"

namespace api_test {
namespace {

using namespace riffle;

class Frames : public Api {
 protected:
  DataFrame staff = Values(
      "(1, 'ann', 'lab', 30, NULL), (2, 'bob', 'lab', 20, 1), (3, 'cy', 'shop', 20, 1), "
      "(4, 'di', NULL, 10, 3)",
      "id, name, site, pay, boss");
  DataFrame sites = Values("('lab', 'north'), ('yard', 'south')", "site, side");
};

TEST_F(Frames, SelectsAndNamesColumnsAsSparkDoes) {
  const DataFrame table =
      staff.select("name", col("pay") * 2, (col("id") + 0.5).alias("x"), upper("site"));
  EXPECT_EQ(table.columns(), (Lines{"name", "(pay * 2)", "x", "upper(site)"}));
  EXPECT_EQ(table.schema()[2].type, "DOUBLE");
  EXPECT_EQ(Ordered(table.limit(2)), (Lines{"ann, 60, 1.5, LAB", "bob, 40, 2.5, LAB"}));
  EXPECT_EQ(staff.select(Lines{"PAY", "id"}).columns(), (Lines{"PAY", "id"}));
  EXPECT_EQ(Ordered(staff.selectExpr("id + pay AS n", "name").offset(3)), Lines{"14, di"});
}

TEST_F(Frames, AddsReplacesRenamesAndDropsColumns) {
  const DataFrame table = staff.withColumn("PAY", col("pay") + 1)
                              .withColumn("a b.c", lit("x"))
                              .withColumnRenamed("name", "who")
                              .withColumnRenamed("absent", "y")
                              .drop("site", "absent", staff["boss"]);
  EXPECT_EQ(table.columns(), (Lines{"id", "who", "PAY", "a b.c"}));
  EXPECT_EQ(Ordered(table.filter(col("`a b.c`") == "x").drop("a b.c").limit(1)),
            Lines{"1, ann, 31"});
  EXPECT_EQ(table.toDF("a", "b", "c", "d").columns(), (Lines{"a", "b", "c", "d"}));
  EXPECT_EQ(staff.columns().size(), 5);
}

TEST_F(Frames, Filters) {
  const auto ids = [&](const Column& condition) {
    return staff.filter(condition).select("id").collect<int>();
  };
  using Ids = std::vector<int>;
  EXPECT_EQ(ids(col("pay") >= 20 && !(col("name") == "bob")), (Ids{1, 3}));
  EXPECT_EQ(ids((col("site") != "lab") | col("site").isNull()), (Ids{3, 4}));
  EXPECT_EQ(ids(col("id").isin(2, 4, 9)), (Ids{2, 4}));
  EXPECT_EQ(ids(col("name").isin(Lines{"cy"})), Ids{3});
  EXPECT_EQ(ids(col("name").isin(Lines{})), Ids{});
  EXPECT_EQ(ids(col("pay").between(15, 25) && col("name").like("b%")), Ids{2});
  EXPECT_EQ(ids(col("boss").eqNullSafe(nullptr)), Ids{1});
  EXPECT_EQ(ids(size_t{3} < col("id")), Ids{4});
  EXPECT_EQ(ids(col("name") == "ann' OR 'a' = 'a"), Ids{});
  EXPECT_EQ(ids(expr("pay > (SELECT 25)")), Ids{1});
  EXPECT_EQ(staff.where("id % 2 = 0").count(), 2);
  EXPECT_EQ(staff.dropna().count(), 2);
  EXPECT_EQ(staff.dropna("boss").count(), 3);
  EXPECT_NEAR(session.range(10'000).sample(0.25, 7).count(), 2500, 200);
}

TEST_F(Frames, ComputesCasesCastsAndNestedValues) {
  const Column band = when(col("pay") > 25, "high").when(col("pay") > 15, "mid");
  EXPECT_EQ(Ordered(staff.select(band, band.otherwise("low"))),
            (Lines{"high, high", "mid, mid", "mid, mid", "null, low"}));
  const DataFrame one = staff.limit(1);
  EXPECT_EQ(Ordered(one.select(col("pay").cast("decimal(4,1)"), col("name").try_cast("int"),
                               -col("id"), col("name").substr(2, 2), concat_ws("-", "id", "name"),
                               regexp_replace("name", "n+", "site"), round(col("pay") / 7, 1))),
            Lines{"30.0, null, -1, nn, 1-ann, asite, 4.3"});
  const DataFrame nested = one.select(struct_("id", "name").alias("s"), array("id", "pay").as("a"));
  EXPECT_EQ(Ordered(nested.select("s.name", nested["s.id"], col("s").getField("id"), col("a")[1])),
            Lines{"ann, 1, 1, 30"});
  EXPECT_EQ(Ordered(nested.select(posexplode("a").alias({"at", "n"}))), (Lines{"0, 1", "1, 30"}));
  EXPECT_EQ(nested.withColumn("n", explode("a")).count(), 2);
}

TEST_F(Frames, Aggregates) {
  const DataFrame totals =
      staff.groupBy("site").agg(sum("pay"), count("*").alias("n"), countDistinct("pay"));
  EXPECT_EQ(totals.columns(), (Lines{"site", "sum(pay)", "n", "count(DISTINCT pay)"}));
  EXPECT_EQ(Sorted(totals), (Lines{"lab, 50, 2, 2", "null, 10, 1, 1", "shop, 20, 1, 1"}));
  EXPECT_EQ(Sorted(staff.groupBy((col("id") % 2).alias("odd"), lit(7)).max("pay")),
            (Lines{"0, 7, 20", "1, 7, 30"}));
  EXPECT_EQ(Ordered(staff.agg(avg("pay") + 1, min("name"))), Lines{"21.0, ann"});
  EXPECT_EQ(Sorted(staff.dropna("site").rollup("site", "pay").count()),
            (Lines{"lab, 20, 1", "lab, 30, 1", "lab, null, 2", "null, null, 3", "shop, 20, 1",
                   "shop, null, 1"}));
  EXPECT_EQ(staff.dropna("site").cube("site", "pay").agg(grouping("pay")).count(), 8);
  EXPECT_EQ(Sorted(staff.select("pay").distinct()), (Lines{"10", "20", "30"}));
  EXPECT_EQ(Sorted(staff.dropDuplicates("pay").select("id", "name")),
            (Lines{"1, ann", "2, bob", "4, di"}));
}

TEST_F(Frames, JoinsByNames) {
  EXPECT_EQ(staff.join(sites, "site").columns(),
            (Lines{"site", "id", "name", "pay", "boss", "side"}));
  EXPECT_EQ(Sorted(staff.join(sites, {"site"}, "full_outer").select("site", "id")),
            (Lines{"lab, 1", "lab, 2", "null, 4", "shop, 3", "yard, null"}));
  EXPECT_EQ(Sorted(staff.join(broadcast(sites), "site", "left_anti").select("id")),
            (Lines{"3", "4"}));
  const DataFrame left = staff.join(sites, "site", "left").withColumn("one", lit(1));
  EXPECT_EQ(Sorted(left.filter(sites["site"].isNull()).select(staff["site"])),
            (Lines{"null", "shop"}));
  EXPECT_EQ(staff.crossJoin(sites).count(), 8);
}

TEST_F(Frames, JoinsOnAConditionAndTellsSidesApart) {
  const DataFrame both = staff.join(sites, staff["site"] == sites["site"], "right");
  EXPECT_EQ(Sorted(both.select(staff["name"], sites["*"])),
            (Lines{"ann, lab, north", "bob, lab, north", "null, yard, south"}));
  EXPECT_EQ(both.drop(staff["site"]).select("site").distinct().count(), 2);
  EXPECT_TRUE(Fails("ambiguous", [&] { both.select("site"); }));
  const DataFrame marked = sites.withColumn("one", lit(1));
  EXPECT_EQ(staff.join(marked, "site", "left").filter(col("one").isNull()).count(), 2);
}

TEST_F(Frames, JoinsATableWithItself) {
  const Lines pairs = {"bob, ann", "cy, ann", "di, cy"};
  EXPECT_EQ(Sorted(staff.alias("a")
                       .join(staff.alias("b").select("id", "name"), col("a.boss") == col("b.id"))
                       .select("a.name", "b.name")),
            pairs);
  const DataFrame bosses = staff.filter("id < 4");
  EXPECT_EQ(
      Sorted(
          staff.join(bosses, staff["boss"] == bosses["id"]).select(staff["name"], bosses["name"])),
      pairs);
  const DataFrame best = staff.groupBy("site").agg(max("pay").alias("pay"));
  EXPECT_EQ(Sorted(staff.join(best, staff["site"] == best["site"] && staff["pay"] == best["pay"])
                       .select("name")),
            (Lines{"ann", "cy"}));
  EXPECT_TRUE(Fails("alias()", [&] { staff.join(staff, staff["id"] == staff["boss"]); }));
}

TEST_F(Frames, CombinesSets) {
  const DataFrame a = Values("(1), (1), (1), (2), (NULL)", "x");
  const DataFrame b = Values("(1L), (1L), (3L), (NULL)", "y");
  EXPECT_EQ(a.unionAll(b).schema()[0].type, "BIGINT");
  EXPECT_EQ(a.unionAll(b).filter(a["x"] > 1).count(), 2);
  EXPECT_EQ(Sorted(a.intersect(b)), (Lines{"1", "null"}));
  EXPECT_EQ(Sorted(a.intersectAll(b)), (Lines{"1", "1", "null"}));
  EXPECT_EQ(Sorted(a.except(b)), Lines{"2"});
  EXPECT_EQ(Sorted(a.exceptAll(b)), (Lines{"1", "2"}));
  const DataFrame swapped = Values("('east', 'pit', 5)", "SIDE, site, n");
  EXPECT_EQ(Sorted(sites.unionByName(swapped, true)),
            (Lines{"lab, north, null", "pit, east, 5", "yard, south, null"}));
  EXPECT_TRUE(Fails("no column \"n\"", [&] { sites.unionByName(swapped); }));
  EXPECT_TRUE(Fails("2 column(s)", [&] { sites.unionAll(swapped); }));
}

TEST_F(Frames, SortsAndRepartitions) {
  const auto ids = [](const DataFrame& table) { return table.select("id").collect<int>(); };
  EXPECT_EQ(ids(staff.sort("pay")), (std::vector{4, 2, 3, 1}));
  EXPECT_EQ(ids(staff.orderBy(col("site").desc_nulls_first(), -col("id"))),
            (std::vector{4, 3, 2, 1}));
  EXPECT_EQ(ids(staff.sort({"boss", "name"}).limit(2)), (std::vector{1, 2}));
  EXPECT_EQ(staff.sort(length("name")).columns(), staff.columns());
  EXPECT_EQ(ids(staff.repartition(1).sortWithinPartitions(desc("id"))), (std::vector{4, 3, 2, 1}));
  EXPECT_EQ(staff.repartition(col("id") % 2).count(), 4);
  session.range(100).select((col("id") % 7).alias("k")).repartition(3, "k").write(folder + "parts");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder + "parts"), {}), 3 + 1);
}

TEST_F(Frames, ComputesWindows) {
  const WindowSpec by_id = Window::orderBy("id");
  EXPECT_EQ(
      Sorted(staff.select(
          "id", rank().over(Window::partitionBy("site").orderBy(desc("pay"))),
          sum("pay").over(by_id.rowsBetween(-1, Window::currentRow)),
          lag("name", 1, "none").over(by_id),
          count("*").over(Window::orderBy("pay").rangeBetween(10, Window::unboundedFollowing)))),
      (Lines{"1, 1, 30, none, 0", "2, 2, 50, ann, 1", "3, 1, 40, bob, 1", "4, 1, 30, cy, 3"}));
  EXPECT_EQ(Sorted(staff.withColumn("n", row_number().over(by_id)).filter("n = 2").select("name")),
            Lines{"bob"});
}

TEST_F(Frames, ReportsAMistakeAtItsCall) {
  EXPECT_TRUE(Fails("did you mean \"name\"", [&] { staff.select("names"); }));
  EXPECT_TRUE(Fails("did you mean \"name\"", [&] { staff["names"]; }));
  EXPECT_TRUE(Fails("no column \"x\"", [&] { staff.groupBy("x"); }));
  EXPECT_TRUE(Fails("no column \"x\"", [&] { staff.sort("x"); }));
  EXPECT_TRUE(Fails("needs a BOOLEAN", [&] { staff.filter(col("pay")); }));
  EXPECT_TRUE(Fails("belongs in agg()", [&] { staff.withColumn("x", sum("pay")); }));
  EXPECT_TRUE(Fails("neither in GROUP BY", [&] { staff.groupBy("site").agg("pay"); }));
  EXPECT_TRUE(Fails("another DataFrame", [&] { staff.select(sites["site"]); }));
  EXPECT_TRUE(Fails("only for the keys", [&] { staff.select(desc("id")); }));
  EXPECT_TRUE(Fails("only when()", [&] { col("id").otherwise(1); }));
  EXPECT_TRUE(Fails("no join type", [&] { staff.join(sites, "site", "sideways"); }));
  EXPECT_TRUE(Fails("no save mode", [&] { staff.write().mode("replace"); }));
  EXPECT_TRUE(Fails("\"sqr\"", [&] { staff.select(call_function("sqr", "id")); }));
  EXPECT_TRUE(Fails("integr", [&] { col("id").cast("integr"); }));
  EXPECT_TRUE(Fails("end of the expression", [&] { expr("a b c"); }));
}

TEST_F(Frames, TakesLongChains) {
  const DataFrame three = session.range(3);
  DataFrame replaced = three;
  DataFrame widened = replaced.withColumn("c0", col("id"));
  DataFrame filtered = replaced;
  DataFrame united = replaced;
  Column any = lit(false);
  for (int i = 1; i <= 1000; ++i) {
    const Column id = col("id");
    replaced = replaced.withColumn("id", when(id >= 0 && id + id >= id, id + 1).otherwise(-id));
    widened = widened.withColumn("c" + std::to_string(i), col("c" + std::to_string(i - 1)) + 1);
    if (i % 10 == 0) filtered = filtered.filter(id < i).withColumn("id", id + 10);
    united = united.unionAll(three.withColumn("id", id + i));
    any = any || id == 2 * i;
  }
  const std::vector<int> expected = {1000, 1001, 1002};
  EXPECT_EQ(replaced.collect<int>(), expected);
  EXPECT_EQ(widened.select("c1000").collect<int>(), expected);
  EXPECT_EQ(filtered.collect<int>(), expected);
  EXPECT_EQ(united.count(), 3003);
  EXPECT_EQ(replaced.filter(any).count(), 2);
  DataFrame tallest = three;
  EXPECT_TRUE(Fails("checkpoint()", [&] {
    while (true) tallest = tallest.filter("id > 0");
  }));
  EXPECT_EQ(tallest.checkpoint().filter("id > 1").count(), 1);
}

TEST_F(Frames, MeetsSql) {
  staff.filter("pay > 10").createOrReplaceTempView("paid");
  const DataFrame lab = session.sql("SELECT name FROM paid WHERE site = :site", {{"site", "lab"}});
  sites.createOrReplaceTempView("PAID");
  EXPECT_EQ(Ordered(lab), (Lines{"ann", "bob"}));
  EXPECT_EQ(Ordered(session.table("paid").select("paid.side")), (Lines{"north", "south"}));
  EXPECT_TRUE(Fails("already a table", [&] { staff.createTempView("paid"); }));
  EXPECT_TRUE(session.sql("CREATE TEMP FUNCTION twice(n INT) RETURN 2 * n").columns().empty());
  EXPECT_EQ(staff.select(call_function("twice", "pay")).first<int>(), 60);
  EXPECT_EQ(session.sql("CREATE TEMP VIEW v AS SELECT 1 AS n; DESCRIBE v").count(), 1);
  EXPECT_TRUE(Fails("no table \"nowhere\"", [&] { session.table("nowhere"); }));
  EXPECT_EQ(session.range(10, 0, -4).collect<int>(), (std::vector{10, 6, 2}));
}

TEST_F(Frames, WritesAndReadsFiles) {
  const std::string path = folder + "staff";
  staff.write().option("sep", ';').partitionBy("site").csv(path);
  EXPECT_TRUE(Fails("exists", [&] { staff.write(path); }));
  const DataFrame back = session.read().option("sep", ";").option("header", true).csv(path);
  EXPECT_EQ(Sorted(back.select(staff.columns())), Sorted(staff));
  staff.write().mode("overwrite").parquet(path);
  const std::string query = "SELECT * FROM '" + path + "'";
  EXPECT_EQ(session.sql(query).count(), 4);
  staff.write().mode("append").save(path);
  EXPECT_EQ(session.sql(query).count(), 8);
  EXPECT_EQ(session.read({path, FileOf("one.csv", "id\n9\n")}).count(), 9);
  EXPECT_TRUE(Fails("absent.csv", [&] { session.read(folder + "absent.csv"); }));
}

TEST_F(Frames, HasTheHiddenColumnsOfFiles) {
  const DataFrame read = session.read(FileOf("words.csv", "w\na\nb\nc\n"));
  const DataFrame last = read.filter("_row_index = 2").withColumn("file", input_file_name());
  EXPECT_EQ(last.columns(), (Lines{"w", "file"}));
  EXPECT_EQ(Ordered(last.select("w", col("file").endswith("words.csv"))), Lines{"c, true"});
  EXPECT_EQ(Ordered(read.sort(desc("_row_index"))), (Lines{"c", "b", "a"}));
}

TEST_F(Frames, SavesTables) {
  const SessionOptions options{.warehouse = folder + "warehouse"};
  {
    Session first(MPI_COMM_WORLD, options);
    const DataFrame rows = first.range(4).withColumn("odd", col("id") % 2);
    rows.write().bucketBy(2, "id").saveAsTable("numbers");
    EXPECT_TRUE(Fails("already exists", [&] { rows.write().saveAsTable("numbers"); }));
    rows.filter("id = 2").select("odd", "id").write().mode("append").saveAsTable("numbers");
    rows.filter("id = 3").select("odd", "id").write().insertInto("numbers");
  }
  EXPECT_EQ(Sorted(Session(MPI_COMM_WORLD, options).table("numbers")),
            (Lines{"0, 0", "1, 1", "1, 3", "2, 0", "2, 0", "3, 1"}));
}

TEST_F(Frames, CachesAndCheckpoints) {
  const std::string path = folder + "numbers.parquet";
  session.range(1000).write(path);
  const DataFrame cached = session.read(path).filter("id % 2 = 0");
  const DataFrame kept = cached.checkpoint();
  cached.cache();
  EXPECT_EQ(cached.count(), 500);
  OnRoot([&] { std::filesystem::remove(path); });
  EXPECT_EQ(cached.join(kept, cached["id"] == kept["id"] + 2).count(), 499);
  EXPECT_EQ(kept.take<int>(2), (std::vector{0, 2}));
  cached.unpersist();
  EXPECT_TRUE(Fails("numbers.parquet", [&] { cached.count(); }));
}

TEST_F(Frames, PlansAgainWhenTheSampleOfTextMissesAValue) {
  std::string text = "n\n";
  for (int i = 0; i < 3'000'000; ++i) text += i == 1'234'567 ? "0.5\n" : "1\n";
  const DataFrame read = session.read(FileOf("late.csv", text));
  EXPECT_NE(read.schema()[0].type, "DOUBLE");
  read.select((read["n"] * 2).alias("m")).createOrReplaceTempView("v");
  const DataFrame total = session.sql("SELECT sum(m) FROM v");
  const DataFrame least = read.cache().agg(min("n"));
  session.range(1).createOrReplaceTempView("v");
  EXPECT_EQ(total.first<double>(), 5'999'999);
  EXPECT_EQ(least.first<double>(), 0.5);
  EXPECT_EQ(read.schema()[0].type, "DOUBLE");
}

}  // namespace
}  // namespace api_test
