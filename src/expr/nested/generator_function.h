#pragma once

#include "expr/generator_call.h"

namespace riffle {

/// How the rows of a generator come from its one argument, to which all others have been reduced.
class GeneratorFunction {
 public:
  enum Form {
    kElements,  ///< A row for each element of an array.
    kMembers,   ///< The same for structs, or the entries of a map, with a column for each member.
    kRepeat,    ///< As many rows without columns as a BIGINT says.
  };

  Form form;
  bool with_position = false;  ///< The first column counts a list's rows from 0.
};

}  // namespace riffle
