// Joins clicks with users, though half of all clicks are one user's. It needs no salting: riffle
// finds the hot key and spreads its rows.
//
//   mpirun -n 4 skewed_join

#include <iostream>

#include <riffle/riffle.h>

using namespace riffle::functions;

struct Total {
  int country;
  int64_t clicks;

  bool operator==(const Total&) const = default;
};

int main() try {
  constexpr int64_t kClicks = 600'000;
  constexpr int64_t kUsers = 30'000;
  riffle::Session session;
  const riffle::Column id = col("id");
  const riffle::DataFrame clicks =
      session.range(kClicks).select(when(id < kClicks / 2, 0).otherwise(id % kUsers).alias("user"));
  const riffle::DataFrame users = session.range(kUsers).withColumn("country", id % 3);

  // Without the hint, a table as small as this one would be copied to every rank.
  const riffle::DataFrame totals =
      clicks.join(users.hint("shuffle_hash"), clicks["user"] == users["id"])
          .groupBy("country")
          .agg(count("*").alias("clicks"))
          .sort("country");
  totals.explain();
  totals.show();

  const std::vector<Total> expected = {
      {0, kClicks / 2 + kClicks / 6}, {1, kClicks / 6}, {2, kClicks / 6}};
  return totals.collect<Total>() == expected ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << '\n';
  return 1;
}
