#include <boost/regex.hpp>
#include <boost/regex/pending/unicode_iterator.hpp>

#include "base/error.h"
#include "expr/scalar/regex.h"

namespace riffle {
namespace {

using Characters = boost::u8_to_u32_iterator<const char*, wchar_t>;

Characters At(std::string_view text, size_t offset) {
  return {text.data() + offset, text.data(), text.data() + text.size()};
}

boost::wregex Compile(const std::string& pattern) {
  try {
    return {At(pattern, 0), At(pattern, pattern.size()),
            boost::regex::perl | boost::regex::no_mod_m | boost::regex::no_mod_s};
  } catch (const std::exception& error) {
    // The rest of the message quotes the respelled pattern.
    const std::string_view message = error.what();
    Fail("{}", message.substr(0, message.find('.')));
  }
}

}  // namespace

Regex::Finder BacktrackingFinder(const std::string& pattern) {
  return [regex = Compile(pattern)](std::string_view text, size_t from,
                                    std::span<std::string_view> groups) {
    boost::match_results<Characters> match;
    try {
      const auto flags = from > 0 ? boost::match_prev_avail : boost::match_default;
      if (!boost::regex_search(At(text, from), At(text, text.size()), match, regex, flags,
                               At(text, 0))) {
        return false;
      }
    } catch (const std::out_of_range&) {
      Fail("a regular expression met text that is not UTF-8");
    } catch (const std::runtime_error&) {
      Fail("a regular expression backtracks too much on a text of {} bytes", text.size());
    }
    for (int i = 0; i < std::ssize(groups); ++i) {
      groups[i] = match[i].matched ? std::string_view(match[i].first.base(), match[i].second.base())
                                   : std::string_view();
    }
    return true;
  };
}

}  // namespace riffle
