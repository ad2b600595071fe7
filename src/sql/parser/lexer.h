#pragma once

#include <string>
#include <vector>

#include "sql/place.h"

namespace riffle::sql {

struct Token {
  enum Kind {
    kWord,    ///< `text` is in lower case.
    kQuoted,  ///< A name in backticks.
    kString,
    kNumber,
    kSymbol,    ///< A hint is its tokens between the symbols /*+ and */.
    kUnclosed,  ///< A string, name or comment that runs to the end; `text` says which.
    kEnd,
  };

  Kind kind;
  std::string text;
  size_t begin;
  size_t end;
};

/// Ends with a kEnd. Never fails: the parser reports what makes no sense.
std::vector<Token> Tokenize(std::string_view text);

}  // namespace riffle::sql
