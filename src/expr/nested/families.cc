#include "expr/families.h"

#include "expr/nested/nested_families.h"
#include "expr/window/window_functions.h"

namespace riffle {

std::vector<Family> NestedFamilies() {
  return {ArrayFamily(), ArraySearchFamily(), AccessFamily(),
          MapFamily(),   StructFamily(),      HigherOrderFamily(),
          JsonFamily(),  GeneratorFamily(),   WindowFamily()};
}

}  // namespace riffle
