#include "verb.h"

namespace riffle::cli {

Verb SplitVerb() {
  return {.name = "split",
          .summary = "Write a key=value folder for each key, in one pass",
          .usage = "IN... --by COLS -o OUT",
          .examples = {"riffle split events.parquet --by site -o sites",
                       "mpirun -n 8 riffle split logs --by site,year --format csv -o out"},
          .options = {{"by", "COLS", "gives OUT/site=a/year=2020/part-*; rows keep their order"}},
          .build =
              [](Session& session, const Arguments& arguments) {
                arguments.Required("by");
                return ReadInputs(session, arguments);
              },
          .partition_option = "by"};
}

}  // namespace riffle::cli
