#include <arrow/type.h>

#include "base/error.h"
#include "columns/nested_values.h"
#include "expr/families.h"
#include "expr/scalar/prepared.h"
#include "expr/scalar/utf8.h"
#include "expr/types.h"

namespace riffle {
namespace {

/// Text is measured in characters, and binary values in bytes.
int64_t Length(Text text) { return CountCharacters(text); }
int64_t Length(Bytes bytes) { return std::ssize(bytes); }

Text Part(Text text, int64_t skipped, int64_t count) {
  const size_t begin = SkipCharacters(text, 0, skipped);
  const bool takes_rest = count >= std::ssize(text);
  return text.substr(begin, takes_rest ? Text::npos : SkipCharacters(text, begin, count) - begin);
}

Bytes Part(Bytes bytes, int64_t skipped, int64_t count) {
  return {bytes.substr(std::min(skipped, Length(bytes)), count)};
}

template <class T>
T Substring(T text, int64_t position, int64_t length) {
  const int64_t start = position > 0 ? position - 1 : position < 0 ? Length(text) + position : 0;
  const int64_t skipped = std::max<int64_t>(start, 0);
  return Part(text, skipped, std::max<int64_t>(start + length - skipped, 0));
}

/// `make` gets an empty Text or Bytes, and gives the resolver for a first argument of that type.
template <class Make>
Resolver TextOrBytes(const Make& make) {
  return [for_text = make(Text()), for_bytes = make(Bytes())](Request& call) {
    return IsBinary(call.type(0)) ? for_bytes(call) : for_text(call);
  };
}

void AppendRepeated(Text text, int64_t count, ByteWriter& out) {
  if (text.empty() || count <= 0) return;
  CheckTextSize(std::ssize(text) * count);
  out.Reserve(text.size() * count);
  for (int64_t i = 0; i < count; ++i) out.Append(text);
}

Resolver Padding(bool on_left) {
  return TextOrBytes([on_left]<class T>(T) {
    const auto pad = [on_left](ByteWriter& out, T text, int32_t length, T filler) {
      const int64_t missing = length - Length(text);
      const int64_t each = Length(filler);
      if (missing <= 0 || each == 0) return out.Append(Substring(text, 1, length));
      if (!on_left) out.Append(text);
      AppendRepeated(filler, missing / each, out);
      out.Append(Part(filler, 0, missing % each));
      if (on_left) out.Append(text);
    };
    const Text filler = std::is_same_v<T, Text> ? " " : Text("\0", 1);
    return RowWise(pad,
                   {.defaults = {TextLiteral(filler)}, .result = SqlTypeOf<T>(), .can_fail = true});
  });
}

template <class T>
void Overlay(ByteWriter& out, T text, T part, int32_t position, int32_t length) {
  out.Append(Substring(text, 1, int64_t{position} - 1));
  out.Append(part);
  out.Append(Substring(text, int64_t{position} + (length >= 0 ? length : Length(part)), INT32_MAX));
}

/// With two arguments, the characters come first unless `text_is_first`.
Resolver Trimming(bool left, bool right, bool text_is_first = false) {
  const auto trim = [=](Text text, Text characters) {
    for (Text rest = text; left && !rest.empty() && characters.contains(PopFirst(rest));) {
      text = rest;
    }
    for (Text rest = text; right && !rest.empty() && characters.contains(PopLast(rest));) {
      text = rest;
    }
    return text;
  };
  return [text_is_first, resolve = RowWise(trim, {.defaults = {TextLiteral(" ")}})](Request& call) {
    if (!text_is_first) std::ranges::reverse(call.args);
    return resolve(call);
  };
}

Column Concat(const Inputs& in) {
  const std::vector<Reader<Text>> parts(in.columns.begin(), in.columns.end());
  return row_wise::WriteRows(in, [&](ByteWriter& out, int64_t row) {
    for (const Reader<Text>& part : parts) {
      out.Commit(CopyPadded(out.Reserve(part[row].size()), part[row]));
    }
    return true;
  });
}

ExprPtr ResolveConcat(Request& call) {
  const auto count = [&](bool (*is)(const TypePtr&)) {
    return std::ranges::count_if(call.args, is, &Expr::type);
  };
  if (count(IsArray) > 0) return Call("array_concat", call.args);
  const bool is_binary = !call.args.empty() && count(IsBinary) == std::ssize(call.args);
  const TypePtr type = is_binary ? arrow::binary() : arrow::utf8();
  for (size_t i = 0; i < call.args.size(); ++i) call.Coerce(i, type);
  return call.Finish(type, Concat);
}

Column ConcatWithSeparator(const Inputs& in) {
  std::vector<std::optional<Lists>> lists(in.columns.size());
  for (size_t i = 1; i < lists.size(); ++i) {
    if (IsArray(in.call.args[i]->type)) lists[i] = SplitLists(in.columns[i], *arrow::utf8());
  }
  const Reader<Text> separator(in.columns[0]);
  return row_wise::WriteRows(in, [&](ByteWriter& out, int64_t row) {
    if (separator.IsNull(row)) return false;
    Text before;
    for (size_t i = 1; i < lists.size(); ++i) {
      const int64_t place = in.columns[i].size == 1 ? 0 : row;
      const Column& parts = lists[i] ? lists[i]->elements : in.columns[i];
      const int64_t end = lists[i] ? lists[i]->offsets[place + 1] : place + 1;
      for (int64_t part = lists[i] ? lists[i]->offsets[place] : place; part < end; ++part) {
        if (parts.IsNull(part)) continue;
        out.Append(std::exchange(before, separator[row]));
        out.Append(parts.BytesAt(part));
      }
    }
    return true;
  });
}

ExprPtr ResolveConcatWithSeparator(Request& call) {
  for (size_t i = 0; i < call.args.size(); ++i) {
    if (i > 0 && IsArray(call.type(i))) {
      call.args[i] = CastTo(call.args[i], arrow::list(arrow::utf8()));
    } else {
      call.Coerce(i, arrow::utf8());
    }
  }
  return call.Finish(arrow::utf8(), ConcatWithSeparator, {.propagates_null = false});
}

ExprPtr ResolveReverse(Request& call) {
  if (IsArray(call.type(0))) return Call("array_reverse", call.args);
  return RowWise([](ByteWriter& out, Text text) {
    char* place = out.Reserve(text.size());
    while (!text.empty()) place = CopyPadded(place, PopLast(text));
    out.Commit(place);
  })(call);
}

ExprPtr ResolveElt(Request& call) {
  call.Coerce(0, arrow::int32());
  Exprs branches = {Call("isnull", {call.args[0]}), NullLiteral(arrow::utf8())};
  for (int i = 1; i < std::ssize(call.args); ++i) {
    call.Coerce(i, arrow::utf8());
    branches.push_back(Call("=", {call.args[0], IntLiteral(i)}));
    branches.push_back(call.args[i]);
  }
  branches.push_back(Call(
      "raise_error", {Call("concat", {TextLiteral("elt has no value number "), call.args[0]})}));
  return Call("case", branches);
}

void Translate(ByteWriter& out, Text text, Text from, Text to) {
  while (!text.empty()) {
    const Text character = PopFirst(text);
    const size_t found = from.find(character);
    out.Append(found == Text::npos ? character : Part(to, Length(from.substr(0, found)), 1));
  }
}

}  // namespace

Family StringFamily() {
  // clang-format off
  return {"Strings", {
    {"length char_length character_length len", {1}, "text",
     "The number of characters, or of a binary value's bytes.",
     TextOrBytes(
         []<class T>(T) { return RowWise([](T text) -> int32_t { return Length(text); }); })},
    {"octet_length", {1}, "text", "The number of bytes.",
     RowWise([](Text text) -> int32_t { return text.size(); })},
    {"bit_length", {1}, "text", "The number of bits.",
     RowWise([](Text text) -> int32_t { return 8 * text.size(); })},
    {"upper ucase", {1}, "text", "The text in capitals.",
     RowWise([](ByteWriter& out, Text text) { AppendUpper(text, out); })},
    {"lower lcase", {1}, "text", "The text in small letters.",
     RowWise([](ByteWriter& out, Text text) { AppendLower(text, out); })},
    {"initcap", {1}, "text",
     "The text in small letters, with a capital at its start and after each space.",
     RowWise([](ByteWriter& out, Text text) { AppendLower(text, out, /*capitalise=*/true); })},
    {"substring substr", {2, 3}, "text, position [, length]",
     "The part from a position on, which counts from 1, or from the end if it is negative.",
     TextOrBytes([]<class T>(T) {
       return RowWise([](T text, int32_t position,
                         int32_t length) { return Substring(text, position, length); },
                      {.defaults = {IntLiteral(INT32_MAX)}});
     })},
    {"left", {2}, "text, count", "The first characters.",
     [](Request& call) { return Call("substring", {call.args[0], IntLiteral(1), call.args[1]}); }},
    {"right", {2}, "text, count", "The last characters.",
     RowWise([](Text text, int32_t count) { return Substring(text, -int64_t{count}, count); })},
    {"trim", {1, 2}, "[characters,] text",
     "The text without spaces, or these characters, at its ends.", Trimming(true, true)},
    {"ltrim", {1, 2}, "[characters,] text",
     "The text without spaces, or these characters, at its start.", Trimming(true, false)},
    {"rtrim", {1, 2}, "[characters,] text",
     "The text without spaces, or these characters, at its end.", Trimming(false, true)},
    {"btrim", {1, 2}, "text [, characters]",
     "The text without spaces, or these characters, at its ends.", Trimming(true, true, true)},
    {"lpad", {2, 3}, "text, length [, filler]",
     "The text cut to a length, or filled up to it on the left.", Padding(true)},
    {"rpad", {2, 3}, "text, length [, filler]",
     "The text cut to a length, or filled up to it on the right.", Padding(false)},
    {"repeat", {2}, "text, count", "The text so many times.",
     RowWise([](ByteWriter& out, Text text, int32_t count) { AppendRepeated(text, count, out); },
             {.can_fail = true})},
    {"space", {1}, "count", "So many spaces.",
     [](Request& call) { return Call("repeat", {TextLiteral(" "), call.args[0]}); }},
    {"concat", {0, kAnyNumber}, "value, ...",
     "Texts or arrays one after another; NULL if any is NULL.", ResolveConcat},
    {"concat_ws", {1, kAnyNumber}, "separator, value, ...",
     "The texts and elements of arrays that are not NULL, with a separator between them.",
     ResolveConcatWithSeparator},
    {"reverse", {1}, "value", "The characters of a text, or the elements of an array, last first.",
     ResolveReverse},
    {"overlay", {3, 4}, "text, part, position [, length]",
     "The text with `part` in the place of as many characters, or of `length`.",
     TextOrBytes([]<class T>(T) {
       return RowWise(Overlay<T>, {.defaults = {IntLiteral(-1)}, .result = SqlTypeOf<T>()});
     })},
    {"translate", {3}, "text, from, to",
     "The text with each character of `from` replaced by its partner in `to`, or else removed.",
     RowWise(Translate)},
    {"elt", {2, kAnyNumber}, "n, text, ...", "Text number `n`, from 1.", ResolveElt},
    {"ascii", {1}, "text", "The code point of the first character, or 0.",
     RowWise([](Text text) { return text.empty() ? 0 : CodePointOf(text); })},
    {"chr char", {1}, "n", "The character whose code is `n % 256`; empty if `n` is negative.",
     RowWise([](ByteWriter& out, int64_t n) {
       if (n >= 0) AppendCodePoint(static_cast<int32_t>(n % 256), out);
     })},
  }};
  // clang-format on
}

}  // namespace riffle
