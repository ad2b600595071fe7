#include "column_list.h"
#include "verb.h"

namespace riffle::cli {

Verb SortVerb() {
  return {"sort",
          "Sort rows by one or more columns; equal keys keep their order",
          "IN... --by KEYS [-o OUT]",
          {"riffle sort events.parquet --by site,at_time -o sorted.parquet",
           "mpirun -n 8 riffle sort 'logs/*.parquet' --by 'site,time desc nulls last' -o sorted"},
          {{"by", "KEYS",
            "columns, each with an optional asc or desc and nulls first or nulls last; ascending "
            "puts NULL first and NaN last"}},
          [](Session& session, const Arguments& arguments) {
            const std::vector<SortOrder> keys = ParseSortKeys(arguments.Required("by"));
            return ReadInputs(session, arguments).sortByNames(keys);
          }};
}

}  // namespace riffle::cli
