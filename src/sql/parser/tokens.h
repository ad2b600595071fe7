#pragma once

#include <initializer_list>

#include "sql/ast.h"
#include "sql/nesting_limits.h"
#include "sql/parser/lexer.h"

namespace riffle::sql {

/// A script's tokens, and how far they have been read. A "phrase" is keywords and symbols in lower
/// case, separated by single spaces.
class Tokens {
 public:
  explicit Tokens(std::shared_ptr<const Script> script);

  const Token& Peek(size_t ahead = 0) const;
  const Token& Next();

  bool Is(std::string_view phrase, size_t ahead = 0) const;
  bool IsAny(std::initializer_list<std::string_view> phrases, size_t ahead = 0) const;
  bool IsName(size_t ahead = 0) const;

  /// What is tried in vain is remembered, as what an error may suggest.
  bool Accept(std::string_view phrase);
  bool AcceptAny(std::initializer_list<std::string_view> phrases);
  void Expect(std::string_view phrase);

  /// As it is written, in its own letter case.
  std::string Name();
  ast::Names DottedName();

  /// (a, b, c)
  ast::Names NameList();

  /// Strings that follow one another are one.
  std::string String();
  TypePtr Type();

  /// The text up to the next of these symbols, or the statement's end.
  std::string TextUntil(std::string_view symbol);

  /// Calls `parse` for each element of a list with commas.
  template <class Parse>
  auto List(const Parse& parse) {
    std::vector<decltype(parse())> elements;
    do {
      elements.push_back(parse());
    } while (Accept(","));
    return elements;
  }

  /// How far ahead the partner of the "(" at `ahead` is.
  size_t ClosingOf(size_t ahead) const;

  Place Here() const { return {script_, Peek().begin, Peek().end}; }

  /// From the start of `first` to the last token read.
  Place Since(const Place& first) const;

  [[nodiscard]] Nesting Nest() { return {depth_, Here()}; }

  [[noreturn]] void Unexpected(std::string_view wanted) const;
  [[noreturn]] void Unsupported(std::string_view what) const;

 private:
  std::shared_ptr<const Script> script_;
  std::vector<Token> tokens_;
  std::vector<size_t> closings_;
  std::string without_comments_;
  size_t next_ = 0;
  int depth_ = 0;
  std::vector<std::string_view> tried_;
};

}  // namespace riffle::sql
