#include "io/hdf5/pickle.h"

#include <charconv>
#include <map>
#include <utility>

#include <arrow/util/utf8.h>

#include "base/error.h"

namespace riffle::hdf5 {
namespace {

using Value = Pickle::Value;

const Value kNoValue;

[[noreturn]] void FailAsInvalid() { Fail("one of the attributes that pandas writes is damaged"); }

/// Takes `digits` hexadecimal ones from the start of `text`.
uint32_t TakeHex(std::string_view& text, size_t digits) {
  uint32_t value = 0;
  if (text.size() < digits ||
      std::from_chars(text.data(), text.data() + digits, value, 16).ptr != text.data() + digits) {
    FailAsInvalid();
  }
  text.remove_prefix(digits);
  return value;
}

/// From Latin-1 in which \u and \U give other characters.
std::string Unicode(std::string_view text) {
  std::wstring characters;
  while (!text.empty()) {
    const size_t digits = text.starts_with("\\u") ? 4 : text.starts_with("\\U") ? 8 : 0;
    const auto byte = static_cast<uint8_t>(text[0]);
    text.remove_prefix(digits > 0 ? 2 : 1);
    characters += static_cast<wchar_t>(digits > 0 ? TakeHex(text, digits) : byte);
  }
  return Check(arrow::util::WideStringToUTF8(characters));
}

/// From a string of Python 2, in quotes.
std::string Unquoted(std::string_view text) {
  if (text.size() < 2) FailAsInvalid();
  text = text.substr(1, text.size() - 2);
  std::string bytes;
  while (!text.empty()) {
    const bool is_escape = text[0] == '\\' && text.size() > 1;
    char byte = text[is_escape ? 1 : 0];
    text.remove_prefix(is_escape ? 2 : 1);
    if (is_escape && byte == 'x') {
      byte = static_cast<char>(TakeHex(text, 2));
    } else if (is_escape) {
      byte = byte == 'n' ? '\n' : byte == 'r' ? '\r' : byte == 't' ? '\t' : byte;
    }
    bytes += byte;
  }
  return bytes;
}

class Parser {
 public:
  Parser(std::string_view bytes, std::deque<Value>& values) : rest_(bytes), values_(values) {}

  const Value* Parse() {
    while (!rest_.starts_with('.')) {
      if (rest_.empty()) FailAsInvalid();
      const char operation = rest_[0];
      rest_.remove_prefix(1);
      Apply(operation);
    }
    return Top();
  }

 private:
  void Apply(char operation) {
    switch (operation) {
      case 'N':
        return Push({});
      case 'I':
      case 'L':
      case 'F':
        return Push({Value::kNumber, Number(Line())});
      case 'V':
        return Push({Value::kText, Unicode(Line())});
      case 'S':
        return Push({Value::kText, Unquoted(Line())});
      case '(':
        return marks_.push_back(stack_.size());
      case 'l':
      case 't':
        return Push({.kind = Value::kList, .items = PopToMark()});
      case 'd':
        return Push({.kind = Value::kDictionary, .items = PopToMark()});
      case 'a':
        return AddToTop(1);
      case 's':
        return AddToTop(2);
      case 'p':
        memo_[Line()] = Top();
        return;
      case 'g':
        return stack_.push_back(memo_[Line()]);
      case 'i':
        PopToMark();
        [[fallthrough]];
      case 'c':  // The names of a module and of something in it.
        Line();
        Line();
        return Push({Value::kObject});
      case 'R':  // A call.
        Pop();
        Pop();
        return Push({Value::kObject});
      case 'b':  // An object's state.
      case '0':
        Pop();
        return;
      default:
        FailAsInvalid();
    }
  }

  static std::string Number(std::string_view text) {
    if (text == "00" || text == "01") return text == "01" ? "True" : "False";
    return std::string(text.substr(0, text.find('L')));
  }

  std::string_view Line() {
    const size_t end = rest_.find('\n');
    if (end == std::string_view::npos) FailAsInvalid();
    return std::exchange(rest_, rest_.substr(end + 1)).substr(0, end);
  }

  void Push(Value value) { stack_.push_back(&values_.emplace_back(std::move(value))); }

  Value* Top() const {
    if (stack_.empty() || stack_.back() == nullptr) FailAsInvalid();
    return stack_.back();
  }

  Value* Pop() {
    Value* top = Top();
    stack_.pop_back();
    return top;
  }

  std::vector<const Value*> PopMany(size_t count) {
    std::vector<const Value*> items(count);
    while (count > 0) items[--count] = Pop();
    return items;
  }

  std::vector<const Value*> PopToMark() {
    if (marks_.empty() || marks_.back() > stack_.size()) FailAsInvalid();
    const size_t count = stack_.size() - marks_.back();
    marks_.pop_back();
    return PopMany(count);
  }

  void AddToTop(size_t count) {
    for (const Value* item : PopMany(count)) Top()->items.push_back(item);
  }

  std::string_view rest_;
  std::deque<Value>& values_;
  std::vector<Value*> stack_;
  std::vector<size_t> marks_;
  std::map<std::string_view, Value*> memo_;
};

}  // namespace

const Value& Value::At(size_t index) const {
  return kind == kList && index < items.size() ? *items[index] : kNoValue;
}

const Value& Value::At(std::string_view key) const {
  for (size_t i = 0; kind == kDictionary && i + 1 < items.size(); i += 2) {
    if (items[i]->text == key) return *items[i + 1];
  }
  return kNoValue;
}

Pickle::Pickle(std::string_view bytes) : result_(Parser(bytes, values_).Parse()) {}

}  // namespace riffle::hdf5
