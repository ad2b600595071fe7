#include <algorithm>
#include <cmath>
#include <filesystem>

#include "base/error.h"
#include "io/formats.h"
#include "io/generators.h"
#include "io/tpch/tpch.h"
#include "job.h"
#include "verb.h"

namespace riffle::cli {
namespace {

void WriteTable(Session& session, const Arguments& arguments, const std::string& table,
                const WriteOptions& output) {
  const double usual_rows = UsualRows(table);
  if (arguments.Has("rows") == arguments.Has("scale")) {
    Fail<UsageError>("pass either --rows or --scale");
  }
  const double scaled_rows =
      std::clamp(usual_rows * arguments.Number("scale").value_or(0), -1.0, 1e18);
  const DataFrame rows =
      session.generate(table, arguments.Integer("rows", 0).value_or(std::llround(scaled_rows)),
                       arguments.Integer("seed", 0).value_or(0));
  if (arguments.Has("explain")) return rows.explain(output);
  rows.write(output);
}

void Run(Session& session, const Arguments& arguments, const WriteOptions& output) {
  if (arguments.inputs().size() > 1) Fail<UsageError>("gen makes one table at a time");
  const std::string& name = arguments.inputs()[0];
  if (name != "tpch") return WriteTable(session, arguments, name, output);
  if (output.path.empty() || output.path == "-" || FormatByExtension(output.path) != nullptr) {
    Fail<UsageError>("tpch has eight tables: pass -o FOLDER, or name one, such as tpch.orders");
  }
  for (const std::string& table : tpch::TableNames()) {
    WriteOptions own = output;
    own.path = std::filesystem::path(output.path) / table;
    WriteTable(session, arguments, "tpch." + table, own);
  }
}

}  // namespace

Verb GenVerb() {
  return {"gen",
          "Generate a synthetic table, the same on any number of ranks",
          "records|gray|events|users|tpch (--rows N | --scale S) [--seed N] [-o OUT]",
          {"riffle gen events --rows 1000000 -o events.parquet",
           "mpirun -n 8 riffle gen records --scale 20 -o records",
           "riffle gen tpch --scale 10 -o tpch    # tpch/lineitem, tpch/orders and six more"},
          {{"rows", "N", "how many rows; for tpch, about how many lineitem has"},
           {"scale", "S",
            "a multiple of the benchmark's size: 100M records, 10M gray, 30M events, 10M users; "
            "TPC-H's scale factor"},
           {"seed", "N", "another seed gives other rows (default 0)"}},
          nullptr,
          nullptr,
          Run};
}

}  // namespace riffle::cli
