#pragma once

#include "expr/function.h"

namespace riffle {

Family AccessFamily();
Family ArrayFamily();
Family ArraySearchFamily();
Family MapFamily();
Family StructFamily();
Family HigherOrderFamily();
Family JsonFamily();
Family GeneratorFamily();

/// Of the array family.
ExprPtr ResolveSequence(Request& call);

}  // namespace riffle
