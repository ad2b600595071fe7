#include "sql/parser/tokens.h"

#include <algorithm>

#include "columns/type_parser.h"

namespace riffle::sql {
namespace {

std::string_view FirstWord(std::string_view phrase) { return phrase.substr(0, phrase.find(' ')); }

std::string_view AfterFirstWord(std::string_view phrase) {
  return phrase.substr(std::min(phrase.size(), FirstWord(phrase).size() + 1));
}

}  // namespace

Tokens::Tokens(std::shared_ptr<const Script> script)
    : script_(std::move(script)),
      tokens_(Tokenize(script_->text)),
      closings_(tokens_.size(), tokens_.size() - 1),
      without_comments_(script_->text.size(), ' ') {
  std::vector<size_t> open;
  for (size_t i = 0; i < tokens_.size(); ++i) {
    const auto& [kind, text, begin, end] = tokens_[i];
    if (kind == Token::kUnclosed) FailAt({script_, begin, begin + 1}, "this {} never ends", text);
    script_->text.copy(&without_comments_[begin], end - begin, begin);
    if (Is("(", i)) open.push_back(i);
    if (Is(")", i) && !open.empty()) {
      closings_[open.back()] = i;
      open.pop_back();
    }
  }
}

const Token& Tokens::Peek(size_t ahead) const {
  return tokens_[std::min(next_ + ahead, tokens_.size() - 1)];
}

const Token& Tokens::Next() {
  const Token& token = Peek();
  if (token.kind != Token::kEnd) ++next_;
  tried_.clear();
  return token;
}

bool Tokens::Is(std::string_view phrase, size_t ahead) const {
  for (; !phrase.empty(); phrase = AfterFirstWord(phrase)) {
    const Token& token = Peek(ahead++);
    if (token.kind != Token::kWord && token.kind != Token::kSymbol) return false;
    if (token.text != FirstWord(phrase)) return false;
  }
  return true;
}

bool Tokens::IsAny(std::initializer_list<std::string_view> phrases, size_t ahead) const {
  return std::ranges::any_of(phrases, [&](std::string_view phrase) { return Is(phrase, ahead); });
}

bool Tokens::IsName(size_t ahead) const {
  return Peek(ahead).kind == Token::kWord || Peek(ahead).kind == Token::kQuoted;
}

bool Tokens::Accept(std::string_view phrase) {
  if (!Is(phrase)) {
    tried_.push_back(phrase);
    return false;
  }
  for (; !phrase.empty(); phrase = AfterFirstWord(phrase)) Next();
  return true;
}

bool Tokens::AcceptAny(std::initializer_list<std::string_view> phrases) {
  return std::ranges::any_of(phrases, [&](std::string_view phrase) { return Accept(phrase); });
}

void Tokens::Expect(std::string_view phrase) {
  for (; !phrase.empty(); phrase = AfterFirstWord(phrase)) {
    if (!Accept(FirstWord(phrase))) Unexpected(fmt::format("\"{}\"", Upper(FirstWord(phrase))));
  }
}

std::string Tokens::Name() {
  if (!IsName()) Unexpected("a name");
  std::string name = Peek().kind == Token::kWord ? std::string(Here().text()) : Peek().text;
  Next();
  return name;
}

ast::Names Tokens::DottedName() {
  ast::Names names = {Name()};
  while (Is(".") && IsName(1)) {
    Next();
    names.push_back(Name());
  }
  return names;
}

ast::Names Tokens::NameList() {
  Expect("(");
  ast::Names names = List([&] {
    std::string name = Name();
    if (Accept("comment")) String();
    return name;
  });
  Expect(")");
  return names;
}

std::string Tokens::String() {
  if (Peek().kind != Token::kString) Unexpected("a string in quotes");
  std::string text;
  while (Peek().kind == Token::kString) text += Next().text;
  return text;
}

TypePtr Tokens::Type() {
  std::string_view rest = std::string_view(without_comments_).substr(Peek().begin);
  TypePtr type = At(Here(), [&] { return ConsumeType(rest); });
  const size_t end = without_comments_.size() - rest.size();
  while (Peek().kind != Token::kEnd && Peek().end <= end) Next();
  if (Token& cut = tokens_[next_]; cut.kind == Token::kSymbol && cut.begin < end) {
    cut.text.erase(0, end - std::exchange(cut.begin, end));  // As in ARRAY<INT>=x.
  }
  return type;
}

std::string Tokens::TextUntil(std::string_view symbol) {
  const auto is_end = [&](size_t ahead) {
    return Peek(ahead).kind == Token::kEnd || IsAny({";", symbol}, ahead);
  };
  if (is_end(0)) return "";
  if (Peek().kind == Token::kQuoted && is_end(1)) return Next().text;
  const Place first = Here();
  while (!is_end(0)) Next();
  return std::string(Since(first).text());
}

size_t Tokens::ClosingOf(size_t ahead) const {
  return closings_[std::min(next_ + ahead, tokens_.size() - 1)] - next_;
}

Place Tokens::Since(const Place& first) const {
  return {script_, first.begin,
          next_ == 0 ? first.end : std::max(first.begin, tokens_[next_ - 1].end)};
}

void Tokens::Unexpected(std::string_view wanted) const {
  if (Peek().kind == Token::kEnd) FailAt(Here(), "the text ends where {} should follow", wanted);
  std::vector<std::string> keywords;
  for (const std::string_view phrase : tried_) {
    if (std::isalpha(phrase[0]) != 0) keywords.push_back(Upper(FirstWord(phrase)));
  }
  std::ranges::sort(keywords);
  keywords.erase(std::ranges::unique(keywords).begin(), keywords.end());
  // A misspelt keyword is often taken for an alias, and the error comes a word later.
  std::string hint;
  for (const size_t index : {next_ - 1, next_}) {
    if (!hint.empty() || index >= tokens_.size() || tokens_[index].kind != Token::kWord) continue;
    const std::string word = Upper(tokens_[index].text);
    const std::vector<std::string> clauses = {"FROM",  "WHERE", "GROUP", "HAVING",
                                              "ORDER", "LIMIT", "UNION"};
    const std::vector<std::string>& candidates = index == next_ ? keywords : clauses;
    if (word.size() < 4 || std::ranges::contains(candidates, word)) continue;
    const auto jumbled = std::ranges::find_if(candidates, [&](const std::string& keyword) {
      return std::ranges::is_permutation(keyword, word);
    });
    const std::string suggestion =
        Suggest(jumbled == candidates.end() ? word : *jumbled, candidates);
    if (suggestion.contains("did you mean")) hint = suggestion;
  }
  FailAt(Here(), "expected {}, not \"{}\"{}", wanted, Here().text().substr(0, 40), hint);
}

void Tokens::Unsupported(std::string_view what) const {
  FailAt(Here(), "{} is not supported", what);
}

}  // namespace riffle::sql
