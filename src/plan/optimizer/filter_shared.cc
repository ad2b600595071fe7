// Keeps out of a shared part the rows that all of its readers drop.

#include <map>

#include "expr/call.h"
#include "plan/builders.h"
#include "plan/optimizer/rules.h"
#include "plan/optimizer/simplify.h"
#include "plan/optimizer/terms.h"

namespace riffle::optimizer {
namespace {

/// For each shared part, what each of its readers demands of its rows.
using Demands = std::map<const Shared*, Exprs>;

void AddDemands(const Query& query, const Relation& step, Exprs terms, Demands& demands) {
  if (step.kind == Relation::kShared) {
    Renaming inward;
    for (size_t i = 0; i < step.made.size(); ++i) {
      inward[step.made[i]] = step.shared->columns[step.places[i]];
    }
    std::erase_if(terms, [](const ExprPtr& term) {
      return CanFail(*term) || CountParts(*term) > kMaxGrownParts;
    });
    demands[step.shared].push_back(terms.empty() ? BoolLiteral(true)
                                                 : query.Renamed(Conjunction(terms), inward));
  }
  for (const RelationPtr& input : step.inputs) {
    AddDemands(query, *input, step.kind == Relation::kFilter ? step.exprs : Exprs{}, demands);
  }
}

}  // namespace

void FilterShared(Query& query) {
  std::vector<Shared*> parts = query.SharedParts();
  std::ranges::reverse(parts);
  Demands demands;
  AddDemands(query, *query.root, {}, demands);
  for (Shared* part : parts) {
    const Exprs& wanted = demands.at(part);
    const Exprs terms = TermsOf(wanted.size() == 1 ? wanted[0] : Call("or", wanted));
    if (!terms.empty() && !part->is_pinned) part->body = PushTerms(part->body, terms);
    AddDemands(query, *part->body, {}, demands);
  }
}

}  // namespace riffle::optimizer
