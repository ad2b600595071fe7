#include "sql/parser/lexer.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <optional>

#include <utf8proc.h>

namespace riffle::sql {
namespace {

constexpr std::array<std::string_view, 12> kLongSymbols = {
    "<=>", "<=", ">=", "<>", "!=", "==", "||", "::", "->", "=>", "<<", ">>"};
constexpr std::array<std::string_view, 3> kWideSpaces = {"\u00A0", "\uFEFF", "\u3000"};

bool IsDigit(char c) { return c >= '0' && c <= '9'; }
bool IsWordByte(unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c >= 0x80; }

std::optional<uint32_t> ParseDigits(std::string_view text, size_t count, int base) {
  uint32_t value = 0;
  if (text.size() < count) return std::nullopt;
  const auto [end, error] = std::from_chars(text.data(), text.data() + count, value, base);
  return error == std::errc() && end == text.data() + count ? std::optional(value) : std::nullopt;
}

/// Appends what the text after a backslash stands for, and returns its length.
size_t Unescape(std::string_view rest, std::string& out) {
  const auto append = [&](uint32_t code_point, size_t length) {
    std::array<utf8proc_uint8_t, 4> bytes{};
    out.append(bytes.begin(), bytes.begin() + utf8proc_encode_char(code_point, bytes.data()));
    return length;
  };
  const char letter = rest[0];
  const size_t digits = letter == 'u' ? 4 : 8;
  if (const auto code = ParseDigits(rest.substr(1), digits, 16);
      code && (letter == 'u' || letter == 'U')) {
    const auto low = rest.substr(5).starts_with("\\u") ? ParseDigits(rest.substr(7), 4, 16) : 0;
    if (*code >> 10 == 0x36 && low && *low >> 10 == 0x37) {
      return append(0x10000 + ((*code & 0x3FF) << 10) + (*low & 0x3FF), 11);
    }
    return append(utf8proc_codepoint_valid(*code) ? *code : '?', digits + 1);
  }
  if (const auto octal = ParseDigits(rest, 3, 8); octal && *octal < 0200) return append(*octal, 3);
  constexpr std::string_view kLetters = "0bnrtZ";
  constexpr std::string_view kMeanings("\0\b\n\r\t\x1A", 6);
  if (letter == '%' || letter == '_') out += '\\';  // They are LIKE's to unescape.
  const size_t known = kLetters.find(letter);
  out += known == std::string_view::npos ? letter : kMeanings[known];
  return 1;
}

class Lexer {
 public:
  explicit Lexer(std::string_view text) : text_(text) {}

  std::vector<Token> Run() {
    while (at_ < text_.size()) {
      begin_ = at_;
      if (!SkipBlank()) Next();
    }
    begin_ = at_ = tokens_.empty() ? 0 : tokens_.back().end;
    Emit(Token::kEnd, "");
    return std::move(tokens_);
  }

 private:
  std::string_view Rest() const { return text_.substr(at_); }
  char Ahead(size_t count) const { return at_ + count < text_.size() ? text_[at_ + count] : '\0'; }
  void Emit(Token::Kind kind, std::string text) {
    tokens_.push_back({kind, std::move(text), begin_, at_});
  }

  bool Accept(std::string_view prefix) {
    const bool found = Rest().starts_with(prefix);
    if (found) at_ += prefix.size();
    return found;
  }

  bool AtWideSpace() const {
    return std::ranges::any_of(kWideSpaces, [&](auto space) { return Rest().starts_with(space); });
  }

  bool SkipBlank() {
    if (std::isspace(static_cast<unsigned char>(Ahead(0))) != 0) {
      ++at_;
    } else if (Accept("--")) {
      at_ = std::min(text_.find_first_of("\r\n", at_), text_.size());
    } else if (!AtHint() && Accept("/*")) {
      SkipComment();
    } else {
      return std::ranges::any_of(kWideSpaces, [&](auto space) { return Accept(space); });
    }
    return true;
  }

  bool AtHint() const {
    return Rest().starts_with("/*+") && !tokens_.empty() &&
           (tokens_.back().text == "select" || tokens_.back().text == "*/");
  }

  void SkipComment() {
    for (int depth = 1; depth > 0;) {
      if (at_ == text_.size()) return Emit(Token::kUnclosed, "comment");
      if (Accept("/*")) {
        ++depth;
      } else if (Accept("*/")) {
        --depth;
      } else {
        ++at_;
      }
    }
  }

  void Next() {
    const char first = Ahead(0);
    if (first == '\'' || first == '"') return Quoted(Token::kString, /*escapes=*/true);
    if (first == '`') return Quoted(Token::kQuoted, /*escapes=*/false);
    if ((first == 'r' || first == 'R') && (Ahead(1) == '\'' || Ahead(1) == '"')) {
      ++at_;
      return Quoted(Token::kString, /*escapes=*/false);
    }
    if ((IsDigit(first) || (first == '.' && IsDigit(Ahead(1)))) && Number()) return;
    if (IsWordByte(first)) {
      while (IsWordByte(Ahead(0)) && !AtWideSpace()) ++at_;
      return Emit(Token::kWord, Lower(text_.substr(begin_, at_ - begin_)));
    }
    if (Accept("/*+")) {
      in_hint_ = true;
    } else if (in_hint_ && Accept("*/")) {
      in_hint_ = false;
    } else if (std::ranges::none_of(kLongSymbols, [&](auto symbol) { return Accept(symbol); })) {
      ++at_;
    }
    Emit(Token::kSymbol, std::string(text_.substr(begin_, at_ - begin_)));
  }

  /// False if the digits begin a name, such as 1st.
  bool Number() {
    const auto skip_digits = [&] {
      while (IsDigit(Ahead(0))) ++at_;
    };
    skip_digits();
    if (Accept(".")) skip_digits();
    const size_t sign = Ahead(1) == '+' || Ahead(1) == '-' ? 1 : 0;
    if ((Ahead(0) == 'e' || Ahead(0) == 'E') && IsDigit(Ahead(1 + sign))) {
      at_ += 1 + sign;
      skip_digits();
    }
    const size_t digits_end = at_;
    while (IsWordByte(Ahead(0)) && !AtWideSpace()) ++at_;
    const std::string suffix = Lower(text_.substr(digits_end, at_ - digits_end));
    if (suffix.empty() || suffix == "bd" ||
        (suffix.size() == 1 && std::string_view("ysldf").contains(suffix))) {
      Emit(Token::kNumber, std::string(text_.substr(begin_, at_ - begin_)));
      return true;
    }
    at_ = begin_;
    return false;
  }

  void Quoted(Token::Kind kind, bool escapes) {
    const char quote = text_[at_++];
    const bool doubles = escapes || kind == Token::kQuoted;
    for (std::string value; at_ < text_.size();) {
      const char next = text_[at_++];
      if (next == '\\' && escapes && at_ < text_.size()) {
        at_ += Unescape(Rest(), value);
      } else if (next != quote || (doubles && Accept({&quote, 1}))) {
        value += next;
      } else {
        return Emit(kind, std::move(value));
      }
    }
    Emit(Token::kUnclosed, kind == Token::kString ? "string" : "name in backticks");
  }

  std::string_view text_;
  size_t at_ = 0;
  size_t begin_ = 0;
  bool in_hint_ = false;
  std::vector<Token> tokens_;
};

}  // namespace

std::vector<Token> Tokenize(std::string_view text) { return Lexer(text).Run(); }

}  // namespace riffle::sql
