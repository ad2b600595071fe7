// Writes readings to a folder for each site and month, and reads one of those back.
//
//   mpirun -n 4 split_by_key OUT

#include <iostream>

#include <riffle/riffle.h>

using namespace riffle::functions;
using namespace std::chrono_literals;

int main(int argc, char** argv) try {
  if (argc != 2) throw riffle::UsageError("name the folder to write");
  const std::string out = argv[1];
  constexpr int kSites = 4;
  riffle::Session session;

  // One reading for each site and each day of a leap year.
  const riffle::DataFrame readings =
      session.range(366 * kSites)
          .select(concat(lit("site-"), col("id") % kSites).alias("site"),
                  date_add(lit(2024y / 1 / 1), floor(col("id") / kSites).cast("int")).alias("day"),
                  rand(1).alias("value"));
  readings.withColumn("month", month("day"))
      .write()
      .mode("overwrite")
      .partitionBy("site", "month")
      .parquet(out);

  const riffle::DataFrame february = session.read(out + "/site=site-2/month=2");
  february.show(3);
  return february.count() == 29 && session.read(out).count() == 366 * kSites ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << '\n';
  return 1;
}
