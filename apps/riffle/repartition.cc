#include "column_list.h"
#include "verb.h"

namespace riffle::cli {

Verb RepartitionVerb() {
  return {"repartition",
          "Write a given number of parts, even or by Spark's hash of some columns",
          "IN... -n PARTS [--by COLS] -o OUT",
          {"riffle repartition events.parquet -n 100 --by user_id -o parts",
           "mpirun -n 8 riffle repartition 'raw/*.parquet' -n 16 -o even"},
          {{"parts,n", "PARTS", "how many"},
           {"by", "COLS", "part-00042 then holds Spark's partition 42"}},
          [](Session& session, const Arguments& arguments) {
            arguments.Required("parts");
            const int64_t parts = *arguments.Integer("parts", 1);
            const std::vector<std::string> columns = ParseColumns(arguments.Text("by"));
            return ReadInputs(session, arguments).repartitionByNames(parts, columns);
          }};
}

}  // namespace riffle::cli
