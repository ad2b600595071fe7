#include "base/error.h"
#include "expr/families.h"

namespace riffle {

std::vector<Family> NestedFamilies() { return {}; }

ExprPtr CastNested(const ExprPtr& value, const TypePtr& type, CastMode /*mode*/) {
  Fail("cannot cast {} to {}", SqlName(*value->type), SqlName(*type));
}

}  // namespace riffle
