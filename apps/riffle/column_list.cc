#include "column_list.h"

#include <arrow/util/string.h>

#include "base/error.h"

namespace riffle::cli {
namespace {

class ListReader {
 public:
  explicit ListReader(const std::string& text) : text_(text) {}

  /// Reads items with `read_item` up to the end of the text.
  template <class ReadItem>
  auto ReadAll(ReadItem read_item) {
    std::vector<decltype(read_item())> items;
    do {
      items.push_back(read_item());
    } while (Accept(","));
    if (!NextWord().empty()) Reject("a comma");
    return items;
  }

  std::string Name() {
    if (!Accept("`")) {
      const std::string_view word = NextWord();
      if (word.empty() || kPunctuation.contains(word[0])) {
        Reject("a column name");
      }
      position_ += word.size();
      return std::string(word);
    }
    std::string name;
    for (; position_ < text_.size(); name += text_[position_++]) {
      // Two backticks stand for one.
      if (text_[position_] != '`') continue;
      if (text_[++position_] != '`') return name;
    }
    Reject("a closing backtick");
  }

  bool Accept(std::string_view word) {
    const bool is_next = arrow::internal::AsciiEqualsCaseInsensitive(NextWord(), word);
    if (is_next) position_ += word.size();
    return is_next;
  }

  [[noreturn]] void Reject(std::string_view expected) const {
    Fail<UsageError>(
        "expected {} at character {} of \"{}\"; a name with odd characters goes in backticks",
        expected, position_ + 1, text_);
  }

 private:
  static constexpr std::string_view kPunctuation = ",=`";

  std::string_view NextWord() {
    position_ = std::min(text_.find_first_not_of(" \t\n", position_), text_.size());
    const size_t end = std::min(text_.find_first_of(",=` \t\n", position_), text_.size());
    return std::string_view(text_).substr(position_, std::max<size_t>(end - position_, 1));
  }

  const std::string& text_;
  size_t position_ = 0;
};

}  // namespace

std::vector<std::string> ParseColumns(const std::string& text) {
  if (text.empty()) return {};
  ListReader in(text);
  return in.ReadAll([&] { return in.Name(); });
}

std::vector<JoinKey> ParseJoinKeys(const std::string& text) {
  ListReader in(text);
  return in.ReadAll([&] {
    const std::string left = in.Name();
    return JoinKey{left, in.Accept("=") ? in.Name() : left};
  });
}

std::vector<SortOrder> ParseSortKeys(const std::string& text) {
  ListReader in(text);
  return in.ReadAll([&] {
    SortOrder key{in.Name()};
    key.descending = !in.Accept("asc") && in.Accept("desc");
    key.nulls_first = !key.descending;
    if (in.Accept("nulls")) {
      key.nulls_first = in.Accept("first");
      if (!key.nulls_first && !in.Accept("last")) in.Reject("\"first\" or \"last\"");
    }
    return key;
  });
}

}  // namespace riffle::cli
