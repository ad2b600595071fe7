#include <charconv>

#include "base/error.h"
#include "expr/families.h"
#include "expr/row_wise.h"
#include "expr/scalar/utf8.h"

namespace riffle {
namespace {

using MaybeText = std::optional<Text>;

bool IsAlphanumeric(char letter) { return std::isalnum(static_cast<uint8_t>(letter)) != 0; }

/// The byte of the escape, such as %2F, that `text` begins with.
std::optional<char> EscapedByte(Text text) {
  uint8_t byte = 0;
  if (text.size() < 3 ||
      std::from_chars(&text[1], text.data() + 3, byte, 16).ptr != text.data() + 3) {
    return std::nullopt;
  }
  return static_cast<char>(byte);
}

void Encode(ByteWriter& out, Text text) {
  constexpr Text kDigits = "0123456789ABCDEF";
  for (const char letter : text) {
    if (IsAlphanumeric(letter) || Text(".-*_ ").contains(letter)) {
      out.Append(letter == ' ' ? '+' : letter);
    } else {
      out.Put(std::array{'%', kDigits[(letter >> 4) & 15], kDigits[letter & 15]});
    }
  }
}

bool Decode(ByteWriter& out, Text text) {
  std::string bytes;
  for (; !text.empty(); text.remove_prefix(text[0] == '%' ? 3 : 1)) {
    const std::optional<char> byte = text[0] == '%'   ? EscapedByte(text)
                                     : text[0] == '+' ? ' '
                                                      : text[0];
    if (!byte) return false;
    bytes += *byte;
  }
  AppendValid(bytes, out);
  return true;
}

/// Removes and gives what follows the first `mark`.
MaybeText CutAfter(Text& text, char mark) {
  const size_t place = text.find(mark);
  if (place == Text::npos) return std::nullopt;
  return std::exchange(text, text.substr(0, place)).substr(place + 1);
}

/// Whether it holds only letters, digits, escapes, what any part of a URL may, and `marks`.
bool IsLegal(MaybeText part, Text marks) {
  const Text text = part.value_or("");
  for (size_t i = 0; i < text.size(); ++i) {
    const char letter = text[i];
    const bool is_plain = IsAlphanumeric(letter) || (letter & 0x80) != 0 ||
                          Text("_-!.~'()*;:@&=+$,/").contains(letter) || marks.contains(letter);
    if (!is_plain && (letter != '%' || !EscapedByte(text.substr(i)))) return false;
  }
  return true;
}

bool IsHost(Text host) {
  if (host.starts_with('[')) return host.ends_with(']');
  const bool is_address =
      std::ranges::count(host, '.') == 3 && host.find_first_not_of("0123456789.") == Text::npos;
  if (host.ends_with('.')) host.remove_suffix(1);
  for (MaybeText rest = host; rest;) {
    Text label = *rest;
    rest = CutAfter(label, '.');
    if (label.empty() || label.front() == '-' || label.back() == '-' ||
        !std::ranges::all_of(label,
                             [](char letter) { return IsAlphanumeric(letter) || letter == '-'; })) {
      return false;
    }
    if (!rest && label.size() < host.size() && label[0] <= '9' && !is_address) return false;
  }
  return true;
}

/// The parts as Java's URI has them.
struct Url {
  static std::optional<Url> Parse(Text text) {
    Url url;
    url.fragment = CutAfter(text, '#');
    if (!IsLegal(url.fragment, "?[]")) return std::nullopt;
    if (const size_t colon = text.find_first_of(":/?"); colon != Text::npos && text[colon] == ':') {
      url.scheme = text.substr(0, colon);
      text.remove_prefix(colon + 1);
      const auto suits_scheme = [](char letter) {
        return IsAlphanumeric(letter) || Text("+-.").contains(letter);
      };
      if (colon == 0 || url.scheme->front() < 'A' ||
          !std::ranges::all_of(*url.scheme, suits_scheme) || text.empty()) {
        return std::nullopt;
      }
      if (!text.starts_with('/')) return IsLegal(text, "?[]") ? std::optional(url) : std::nullopt;
    }
    if (text == "//" && !url.fragment) return std::nullopt;
    url.query = CutAfter(text, '?');
    if (text.starts_with("//")) {
      const Text authority = text.substr(2, text.find('/', 2) - 2);
      text.remove_prefix(2 + authority.size());
      if (!authority.empty()) url.SetAuthority(authority);
    }
    url.path = text;
    url.file = Text(text.begin(), url.query.value_or(text).end());
    const bool is_legal = IsLegal(url.authority, url.host ? "[]" : "") && IsLegal(url.path, "") &&
                          IsLegal(url.query, "?[]");
    return is_legal ? std::optional(url) : std::nullopt;
  }

  void SetAuthority(Text text) {
    authority = text;
    const MaybeText after_user = CutAfter(text, '@');
    const Text server = after_user.value_or(text);
    const size_t colon =
        std::min(server.find(':', server.starts_with('[') ? server.find(']') : 0), server.size());
    if (!IsHost(server.substr(0, colon)) ||
        server.find_first_not_of("0123456789", colon + 1) != Text::npos) {
      return;
    }
    host = server.substr(0, colon);
    if (after_user) user = text;
  }

  MaybeText Part(Text name) const {
    if (name == "HOST") return host;
    if (name == "PATH") return path;
    if (name == "QUERY") return query;
    if (name == "REF") return fragment;
    if (name == "PROTOCOL") return scheme;
    if (name == "FILE") return file;
    if (name == "AUTHORITY") return authority;
    return name == "USERINFO" ? user : std::nullopt;
  }

  MaybeText scheme, authority, user, host, path, query, file, fragment;
};

MaybeText ValueOfKey(MaybeText query, Text key) {
  while (query) {
    Text pair = *query;
    query = CutAfter(pair, '&');
    if (pair.starts_with(key) && pair.substr(key.size()).starts_with('=')) {
      return pair.substr(key.size() + 1);
    }
  }
  return std::nullopt;
}

Resolver UrlPart(CastMode mode) {
  return [mode](Request& call) {
    const auto part_of = [mode](Text text, Text name) {
      const std::optional<Url> url = Url::Parse(text);
      if (!url && mode == CastMode::kAnsi) {
        Fail("'{}' is not a URL; try_parse_url gives NULL instead", Printable(text));
      }
      return url ? url->Part(name) : std::nullopt;
    };
    const auto value_of = [part_of](Text text, Text name, Text key) {
      return name == "QUERY" ? ValueOfKey(part_of(text, name), key) : std::nullopt;
    };
    const RowWiseOptions options{.can_fail = mode == CastMode::kAnsi};
    return call.args.size() == 2 ? RowWise(part_of, options)(call)
                                 : RowWise(value_of, options)(call);
  };
}

}  // namespace

Family UrlFamily() {
  // clang-format off
  return {"URLs", {
    {"parse_url", {2, 3}, "url, part [, key]",
     "Its HOST, PATH, QUERY, REF, PROTOCOL, FILE, AUTHORITY or USERINFO, or the value of a key "
     "of its QUERY.", UrlPart(CastMode::kAnsi)},
    {"try_parse_url", {2, 3}, "url, part [, key]",
     "The same as `parse_url`, but NULL for what is no URL.", UrlPart(CastMode::kTry)},
    {"url_encode", {1}, "text", "The text as a web form encodes it.", RowWise(Encode)},
    {"url_decode", {1}, "text", "The reverse of `url_encode`.",
     RowWise(Decode, {.null_is_error = Message(
                          "{0} has a broken % escape; try_url_decode gives NULL instead")})},
    {"try_url_decode", {1}, "text", "The same as `url_decode`, but NULL for a broken escape.",
     RowWise(Decode)},
  }};
  // clang-format on
}

}  // namespace riffle
