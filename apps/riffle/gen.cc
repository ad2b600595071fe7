#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "io/generators.h"
#include "verb.h"

namespace riffle::cli {
namespace {

DataFrame Build(Session& session, const Arguments& arguments) {
  if (arguments.inputs().size() > 1) Fail<UsageError>("gen makes one table at a time");
  const std::string& table = arguments.inputs()[0];
  const double usual_rows = UsualRows(table);
  if (arguments.Has("rows") == arguments.Has("scale")) {
    Fail<UsageError>("pass either --rows or --scale");
  }
  const double scaled_rows =
      std::clamp(usual_rows * arguments.Number("scale").value_or(0), -1.0, 1e18);
  return session.Generate(table, arguments.Integer("rows", 0).value_or(std::llround(scaled_rows)),
                          arguments.Integer("seed", 0).value_or(0));
}

}  // namespace

Verb GenVerb() {
  return {"gen",
          "Generate a synthetic table, the same on any number of ranks",
          "records|gray|events|users (--rows N | --scale S) [--seed N] [-o OUT]",
          {"riffle gen events --rows 1000000 -o events.parquet",
           "mpirun -n 8 riffle gen records --scale 20 -o records"},
          {{"rows", "N", "how many rows"},
           {"scale", "S",
            "a multiple of the benchmark's size: 100M records, 10M gray, 30M events, 10M users"},
           {"seed", "N", "another seed gives other rows (default 0)"}},
          Build};
}

}  // namespace riffle::cli
