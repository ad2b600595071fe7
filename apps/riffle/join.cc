#include "base/error.h"
#include "column_list.h"
#include "verb.h"

namespace riffle::cli {
namespace {

DataFrame Build(Session& session, const Arguments& arguments) {
  const std::vector<std::string>& inputs = arguments.inputs();
  if (inputs.size() != 2) {
    Fail<UsageError>("join takes two inputs, not {}; put a glob in quotes", inputs.size());
  }
  JoinOptions options{
      .type = static_cast<JoinType>(arguments.Choice("how", kJoinTypeNames)),
      .strategy = static_cast<JoinStrategy>(arguments.Choice("strategy", kJoinStrategyNames))};
  if (arguments.Has("on")) options.on = ParseJoinKeys(arguments.Text("on"));
  const std::vector<std::string> sides = {"left", "right"};
  const DataFrame left = session.read(inputs[0], ReadOptionsOf(arguments, sides[0], sides));
  return left.joinByNames(session.read(inputs[1], ReadOptionsOf(arguments, sides[1], sides)),
                          options);
}

}  // namespace

Verb JoinVerb() {
  return {"join",
          "Join two tables on equal keys, however skewed",
          "LEFT RIGHT --on KEYS [--how TYPE] [-o OUT]",
          {"riffle join events.parquet users.parquet --on user_id=id -o joined",
           "mpirun -n 8 riffle join today yesterday --on site,day --how anti -o new.parquet"},
          {{"on", "KEYS", "left=right pairs; a single name is on both sides and appears once"},
           {"how", "TYPE", "inner (the default), left, right, full, semi, anti or cross", false,
            kJoinTypeNames},
           {"strategy", "S", "auto (the default), broadcast, hash or merge; all give the same rows",
            false, kJoinStrategyNames}},
          Build};
}

}  // namespace riffle::cli
