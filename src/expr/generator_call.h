#pragma once

#include "expr/expression.h"

namespace riffle {

class GeneratorFunction;

/// A use of a function, such as explode, that gives rows. `args` may be rewritten, keeping types.
struct GeneratorCall {
  std::string name;
  Exprs args;
  bool outer = false;  ///< A row that gives none gives one of NULLs.
  SchemaPtr schema;    ///< Of the columns that it adds.
  std::shared_ptr<const GeneratorFunction> function;
};

/// Besides Spark's there is repeat_row(BIGINT), which adds no column, for INTERSECT and EXCEPT ALL.
bool IsGeneratorFunction(const std::string& name);

GeneratorCall ResolveGenerator(const std::string& name, Exprs args, bool outer);

}  // namespace riffle
