#include "expr/scalar/like_pattern.h"

#include "base/error.h"
#include "expr/scalar/utf8.h"

namespace riffle {

LikePattern::LikePattern(std::string_view pattern, std::string_view escape) : runs_{Run(1)} {
  for (std::string_view rest = pattern; !rest.empty();) {
    std::string_view character = PopFirst(rest);
    if (character == escape) {
      character = rest.empty() ? "" : PopFirst(rest);
      if (character != "%" && character != "_" && character != escape) {
        Fail("in the LIKE pattern '{}', {} may stand only before %, _ and itself",
             Printable(pattern), escape);
      }
      runs_.back().back() += character;
    } else if (character == "%") {
      runs_.emplace_back(1);
    } else if (character == "_") {
      runs_.back().emplace_back();
    } else {
      runs_.back().back() += character;
    }
  }
}

bool LikePattern::Matches(std::string_view text) const {
  if (!RemovePrefix(runs_.front(), text)) return false;
  if (runs_.size() == 1) return text.empty();
  if (!RemoveSuffix(runs_.back(), text)) return false;
  for (size_t i = 1; i + 1 < runs_.size(); ++i) {
    if (!RemoveThrough(runs_[i], text)) return false;
  }
  return true;
}

inline bool LikePattern::RemovePrefix(const Run& run, std::string_view& text) {
  for (auto piece = run.begin();; PopFirst(text)) {
    if (!piece->empty() &&
        (text.empty() || text[0] != piece->front() || !text.starts_with(*piece))) {
      return false;
    }
    text.remove_prefix(piece->size());
    if (++piece == run.end()) return true;
    if (text.empty()) return false;
  }
}

inline bool LikePattern::RemoveSuffix(const Run& run, std::string_view& text) {
  for (auto piece = run.rbegin();; PopLast(text)) {
    if (!piece->empty() && !text.ends_with(*piece)) return false;
    text.remove_suffix(piece->size());
    if (++piece == run.rend()) return true;
    if (text.empty()) return false;
  }
}

inline bool LikePattern::RemoveThrough(const Run& run, std::string_view& text) {
  for (;; PopFirst(text)) {
    const size_t found = FindText(text, run.front());
    if (found == std::string_view::npos) return false;
    text.remove_prefix(found);
    if (run.size() == 1) {
      text.remove_prefix(run.front().size());
      return true;
    }
    if (std::string_view rest = text; RemovePrefix(run, rest)) {
      text = rest;
      return true;
    }
    if (text.empty()) return false;
  }
}

}  // namespace riffle
