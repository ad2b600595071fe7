#include <array>
#include <charconv>
#include <map>

#include <arrow/type.h>
#include <arrow/util/string.h>
#include <iconv.h>
#include <openssl/evp.h>

#include "base/error.h"
#include "columns/text_cursor.h"
#include "expr/families.h"
#include "expr/row_wise.h"
#include "expr/scalar/utf8.h"
#include "expr/types.h"

namespace riffle {
namespace {

void AppendInBase(uint64_t value, int base, ByteWriter& out) {
  std::array<char, 64> digits{};
  AppendUpper({digits.data(), std::to_chars(digits.begin(), digits.end(), value, base).ptr}, out);
}

ExprPtr ResolveHex(Request& call) {
  if (IsNumber(call.type(0))) {
    return RowWise([](ByteWriter& out, int64_t n) { AppendInBase(n, 16, out); })(call);
  }
  return RowWise([](Bytes bytes) { return arrow::HexEncode(Text(bytes)); })(call);
}

bool Unhex(ByteWriter& out, Text text) {
  for (TextCursor cursor(text); !cursor.done();) {
    const Text digits = cursor.Take(2 - cursor.rest().size() % 2);
    uint8_t byte = 0;
    if (std::from_chars(digits.begin(), digits.end(), byte, 16).ptr != digits.end()) return false;
    out.Put(byte);
  }
  return true;
}

/// Reads digits up to the first that is none, as an unsigned number unless `to` is negative.
bool ConvertBase(ByteWriter& out, Text text, int32_t from, int32_t to) {
  TextCursor cursor(text);
  cursor.TakeAny(" ");
  if (from < 2 || from > 36 || to < -36 || to > 36 || std::abs(to) < 2 || cursor.done()) {
    return false;
  }
  bool is_negative = cursor.Accept('-');
  uint64_t value = 0;
  if (std::from_chars(cursor.rest().begin(), text.end(), value, from).ec ==
      std::errc::result_out_of_range) {
    Fail("overflow in conv: '{}' has more than 64 bits", Printable(text));
  }
  const bool has_top_bit = value > INT64_MAX;
  if (to > 0 && is_negative) value = has_top_bit ? UINT64_MAX : -value;
  if (to < 0 && has_top_bit) value = -value;
  if (to < 0 && (is_negative || has_top_bit)) out.Append('-');
  AppendInBase(value, std::abs(to), out);
  return true;
}

/// In MIME's lines of 76 characters.
void Base64(ByteWriter& out, Bytes bytes) {
  constexpr size_t kBytesPerLine = 57;
  for (size_t done = 0; done < bytes.size(); done += kBytesPerLine) {
    if (done > 0) out.Append("\r\n");
    const Text line = bytes.substr(done, kBytesPerLine);
    char* place = out.Reserve(2 * kBytesPerLine);
    out.Commit(place + EVP_EncodeBlock(reinterpret_cast<uint8_t*>(place),
                                       reinterpret_cast<const uint8_t*>(line.data()),
                                       static_cast<int>(line.size())));
  }
}

/// As MIME does, it ignores characters that are not of its alphabet.
bool Unbase64(ByteWriter& out, Text text) {
  const auto is_digit = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '+' || c == '/';
  };
  const Text padding = text.substr(std::min(text.find('='), text.size()));
  std::vector<uint8_t> digits;
  std::copy_if(text.begin(), padding.begin(), std::back_inserter(digits), is_digit);
  const size_t count = digits.size();
  const bool is_padded_well =
      padding.empty() || count % 4 == 3 || (count % 4 == 2 && padding.starts_with("=="));
  if (count % 4 == 1 || !is_padded_well || std::ranges::any_of(padding, is_digit)) return false;
  digits.resize((count + 3) / 4 * 4, 'A');
  char* place = out.Reserve(digits.size());
  EVP_DecodeBlock(reinterpret_cast<uint8_t*>(place), digits.data(),
                  static_cast<int>(digits.size()));
  out.Commit(place + count * 3 / 4);
  return true;
}

/// Converts to or from UTF-8. Java's UTF-16 and UTF-32 are big-endian unless a mark says otherwise.
bool Recode(bool is_encoding, Text text, Text charset, ByteWriter& out) {
  constexpr std::array<Text, 7> kKnown = {"UTF-8",    "US-ASCII", "ISO-8859-1", "UTF-16",
                                          "UTF-16BE", "UTF-16LE", "UTF-32"};
  std::string name = arrow::internal::AsciiToUpper(charset);
  if (std::ranges::find(kKnown, name) == kKnown.end()) {
    Fail("unknown character set \"{}\"{}", Printable(charset),
         Suggest(name, {kKnown.begin(), kKnown.end()}));
  }
  if (name == "UTF-16" || name == "UTF-32") {
    const Text big_mark = name == "UTF-16" ? "\xFE\xFF" : Text("\0\0\xFE\xFF", 4);
    const bool is_little = !is_encoding && text.starts_with("\xFF\xFE");
    if (is_encoding && name == "UTF-16" && !text.empty()) out.Append(big_mark);
    if (is_little || (!is_encoding && text.starts_with(big_mark))) {
      text.remove_prefix(std::min(big_mark.size(), text.size()));
    }
    name += is_little ? "LE" : "BE";
  }
  thread_local std::map<std::pair<bool, std::string>, std::shared_ptr<void>> converters;
  std::shared_ptr<void>& converter = converters[{is_encoding, name}];
  if (!converter) {
    iconv_t opened =
        is_encoding ? iconv_open(name.c_str(), "UTF-8") : iconv_open("UTF-8", name.c_str());
    if (reinterpret_cast<intptr_t>(opened) == -1) FailWithErrno("convert", name);
    converter.reset(opened, iconv_close);
  }
  char* in = const_cast<char*>(text.data());
  size_t in_left = text.size();
  size_t out_left = 4 * text.size();
  char* place = out.Reserve(out_left);
  if (iconv(converter.get(), &in, &in_left, &place, &out_left) != 0) return false;
  out.Commit(place);
  return true;
}

/// With more than two arguments it is Oracle's: a CASE in which NULL matches NULL.
ExprPtr ResolveDecode(Request& call) {
  if (call.args.size() == 2) {
    return RowWise([](ByteWriter& out, Bytes bytes,
                      Text charset) { return Recode(false, bytes, charset, out); },
                   {.null_is_error = Message("cannot decode {0} as {1}")})(call);
  }
  Exprs branches(call.args.begin() + 1, call.args.end());
  for (size_t i = 0; i + 1 < branches.size(); i += 2) {
    branches[i] = Call("<=>", {call.args[0], branches[i]});
  }
  return Call("case", branches);
}

}  // namespace

Family EncodingFamily() {
  const TypePtr& binary = arrow::binary();
  // clang-format off
  return {"Encodings", {
    {"hex", {1}, "value", "A whole number, or the bytes of a value, in hexadecimal.", ResolveHex},
    {"unhex", {1}, "text", "The bytes that hexadecimal digits stand for, or NULL.",
     RowWise(Unhex, {.result = binary})},
    {"bin", {1}, "n", "The number in binary digits.",
     RowWise([](ByteWriter& out, int64_t n) { AppendInBase(n, 2, out); })},
    {"conv", {3}, "digits, from_base, to_base",
     "The number in another base from 2 to 36; signed if `to_base` is negative.",
     RowWise(ConvertBase, {.can_fail = true})},
    {"base64", {1}, "bytes", "The bytes in Base64, in lines of 76 characters.", RowWise(Base64)},
    {"unbase64", {1}, "text", "The bytes that Base64 stands for.",
     RowWise(Unbase64, {.result = binary, .null_is_error = Message("{0} is not Base64")})},
    {"encode", {2}, "text, charset",
     "The text as bytes of UTF-8, UTF-16, UTF-16BE, UTF-16LE, UTF-32, ISO-8859-1 or US-ASCII.",
     RowWise(
         [](ByteWriter& out, Text text, Text charset) { return Recode(true, text, charset, out); },
         {.result = binary, .null_is_error = Message("cannot encode {0} as {1}")})},
    {"decode", {2, kAnyNumber}, "bytes, charset",
     "The reverse of `encode`; `decode(value, key, result, ... [, otherwise])` gives the result "
     "for the first equal key.", ResolveDecode},
  }};
  // clang-format on
}

}  // namespace riffle
