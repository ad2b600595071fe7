#include "expr/nested/json_path.h"

#include <charconv>
#include <span>

#include <fmt/format.h>

#include "columns/scalar_text.h"
#include "columns/value_text.h"

namespace riffle {
namespace {

using Steps = std::span<const JsonPath::Step>;

/// How a value that is found is written.
enum class Style { kBare, kQuoted, kFlattened };

/// Writes the matches in one document.
class Selection {
 public:
  Selection(JsonCursor& cursor, ByteWriter& out) : cursor_(cursor), out_(out), start_(out.size()) {}

  bool Follow(Steps steps, Style style, int depth) {
    const char next = cursor_.Peek();
    if (depth > JsonCursor::kDeepestNesting) cursor_.Fail("it is nested too deeply");
    if (steps.empty()) return Write(style, depth);
    if (next != (steps[0].kind == JsonPath::Step::kMember ? '{' : '[')) {
      cursor_.SkipValue(depth);
      return false;
    }
    if (steps[0].kind == JsonPath::Step::kAllElements) return FollowAll(steps, style, depth);

    bool found = false;
    const auto visit = [&](bool is_wanted) {
      if (is_wanted) {
        found = Follow(steps.subspan(1), style, depth + 1);
      } else {
        cursor_.SkipValue(depth + 1);
      }
    };
    if (next == '{') {
      ForEachJsonMember(cursor_, [&](std::string_view name) {
        visit(!found && name == steps[0].name && cursor_.Peek() != 'n');
      });
    } else {
      if (StartsWithAll(steps.subspan(1))) style = Style::kQuoted;
      ForEachJsonElement(cursor_, [&, i = int64_t{0}]() mutable { visit(i++ == steps[0].index); });
    }
    return found;
  }

 private:
  static bool StartsWithAll(Steps steps) {
    return !steps.empty() && steps[0].kind == JsonPath::Step::kAllElements;
  }

  /// As in Spark, [*][*] flattens, and the outermost [*] puts no brackets around a single match.
  bool FollowAll(Steps steps, Style style, int depth) {
    const bool flattens = StartsWithAll(steps.subspan(1));
    const Style inner = flattens || style == Style::kFlattened ? Style::kFlattened : Style::kQuoted;
    const size_t before = out_.size();
    Separate();
    const size_t bracket = out_.size();
    out_.Append('[');
    int matches = 0;
    ForEachJsonElement(cursor_, [&] {
      matches += Follow(steps.subspan(flattens ? 2 : 1), inner, depth + 1) ? 1 : 0;
    });
    if (flattens || style == Style::kQuoted || matches > 1) {
      out_.Append(']');
    } else if (matches == 1) {
      out_.Commit(std::shift_left(out_.data() + bracket, out_.data() + out_.size(), 1));
    } else {
      out_.Commit(out_.data() + before);
    }
    return matches > 0;
  }

  bool Write(Style style, int depth) {
    const char next = cursor_.Peek();
    bool found = true;
    if (next == '"' && style == Style::kBare) {
      out_.Append(Unescaped(cursor_.TakeString(), scratch_));
    } else if (next == '[' && style == Style::kFlattened) {
      found = false;
      ForEachJsonElement(cursor_, [&] { found = Follow({}, style, depth + 1) || found; });
    } else {
      Copy(next, depth);
    }
    return found;
  }

  void Copy(char next, int depth) {
    Separate();
    if (next == '"') {
      WriteString(Unescaped(cursor_.TakeString(), scratch_));
    } else if (next == '[') {
      out_.Append('[');
      ForEachJsonElement(cursor_, [&] { Follow({}, Style::kQuoted, depth + 1); });
      out_.Append(']');
    } else if (next == '{') {
      out_.Append('{');
      ForEachJsonMember(cursor_, [&](std::string_view name) {
        Separate();
        WriteString(name);
        out_.Append(':');
        Follow({}, Style::kQuoted, depth + 1);
      });
      out_.Append('}');
    } else {
      WriteToken(cursor_.SkipValue(depth));
    }
  }

  void Separate() {
    const char last = out_.size() == start_ ? '[' : out_.view().back();
    if (last != '[' && last != '{' && last != ':') out_.Append(',');
  }

  /// Spark escapes the characters that take four bytes.
  void WriteString(std::string_view text) {
    const auto is_long = [](char byte) { return static_cast<uint8_t>(byte) >= 0xF0; };
    if (std::ranges::none_of(text, is_long)) return AppendJsonString(text, out_);
    ByteWriter quoted;
    AppendJsonString(text, quoted);
    for (std::string_view rest = quoted.view(); !rest.empty(); rest.remove_prefix(1)) {
      if (!is_long(rest[0]) || rest.size() <= 4) {
        out_.Append(rest[0]);
        continue;
      }
      uint32_t code = rest[0] & 0x07;
      for (const char byte : rest.substr(1, 3)) code = code << 6 | (byte & 0x3F);
      out_.Append(
          fmt::format("\\u{:04X}\\u{:04X}", 0xD7C0 + (code >> 10), 0xDC00 + (code & 0x3FF)));
      rest.remove_prefix(3);
    }
  }

  void WriteToken(std::string_view token) {
    double value = 0;
    if (token.find_first_of(".eE") == std::string_view::npos ||
        std::from_chars(token.begin(), token.end(), value).ec != std::errc()) {
      return out_.Append(token == "-0" ? "0" : token);
    }
    out_.Commit(SpellFloat(value, out_.Reserve(kLongestScalar)));
  }

  JsonCursor& cursor_;
  ByteWriter& out_;
  size_t start_;
  std::string scratch_;
};

bool Consume(std::string_view& text, std::string_view prefix) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

std::string ConsumeName(std::string_view& text, std::string_view ends) {
  Consume(text, "");
  const std::string_view name = text.substr(0, text.find_first_of(ends));
  text.remove_prefix(name.size());
  return std::string(name);
}

}  // namespace

std::string_view Unescaped(const JsonCursor::String& text, std::string& scratch) {
  if (!text.has_escapes) return text.raw;
  scratch.resize(text.raw.size());
  return {scratch.data(), JsonCursor::Unescape(text.raw, scratch.data())};
}

void AppendJsonValue(JsonCursor& cursor, ByteWriter& out) {
  Selection(cursor, out).Follow({}, Style::kBare, 0);
}

std::optional<JsonPath> JsonPath::Parse(std::string_view text) {
  if (!Consume(text, "$")) return std::nullopt;
  JsonPath path;
  while (!text.empty()) {
    Step step{Step::kMember};
    if (Consume(text, "[*]")) {
      step.kind = Step::kAllElements;
    } else if (Consume(text, ".")) {
      step.name = ConsumeName(text, ".[");
    } else if (Consume(text, "['")) {
      step.name = ConsumeName(text, "'?");
      if (!Consume(text, "']")) return std::nullopt;
    } else if (Consume(text, "[")) {
      step.kind = Step::kElement;
      const auto [end, error] = std::from_chars(text.begin(), text.end(), step.index);
      text.remove_prefix(end - text.begin());
      if (error != std::errc() || !Consume(text, "]")) return std::nullopt;
    }
    if (step.kind == Step::kMember && (step.name.empty() || step.name == "*")) return std::nullopt;
    path.steps_.push_back(std::move(step));
  }
  return path;
}

bool JsonPath::Select(JsonCursor& cursor, ByteWriter& out) const {
  return Selection(cursor, out).Follow(steps_, Style::kBare, 0);
}

}  // namespace riffle
