#include "verb.h"

namespace riffle::cli {

Verb HeadVerb() {
  return {"head",
          "Show the first rows",
          "IN... [-n ROWS]",
          {"riffle head sorted -n 5", "riffle head events.parquet -n 1000 -o sample.parquet"},
          {{"rows,n", "ROWS", "how many (default 20)"}},
          [](Session& session, const Arguments& arguments) {
            const int64_t rows = arguments.Integer("rows", 0).value_or(20);
            return ReadInputs(session, arguments).limit(rows);
          }};
}

}  // namespace riffle::cli
