#include "io/text/json_shredder.h"

#include <arrow/type.h>
#include <arrow/util/base64.h>

#include "base/error.h"
#include "columns/nested_values.h"
#include "io/text/json_cursor.h"
#include "io/text/json_node.h"

namespace riffle {

namespace {

using Node = JsonNode;

std::optional<std::string> FromBase64(std::string_view text) {
  std::string bytes = arrow::util::base64_decode(text).ValueOr("");
  return arrow::util::base64_encode(bytes) == text ? std::optional(bytes) : std::nullopt;
}

/// One call of Shred.
class Shredding {
 public:
  Shredding(std::span<const std::string_view> records, const Owner& owner,
            std::vector<BadRecord>& bad)
      : records_(records), arena_(owner), bad_(bad) {}

  void AddAll(Node& root) {
    root.Truncate(0);
    for (; row_ < records_.size(); ++row_) {
      try {
        JsonCursor cursor(records_[row_]);
        Add(root, cursor, 0);
        cursor.ExpectEnd();
      } catch (const JsonSyntaxError& error) {
        root.Truncate(row_);
        root.AddNull();
        Report({row_, BadRecord::kMalformed, records_[row_], error.problem});
      }
    }
  }

  Column Finish(Node& node) {
    Column column;
    if (node.parser) {
      column = Column::Fixed(TypeOf(*node.type).width, node.length);
      std::vector<uint32_t> misfits;
      node.parser({node.texts.data(), node.length}, column, 0, misfits);
      for (const uint32_t index : misfits) ReportMisfit(node, node.texts[index]);
      return column;
    }
    column.size = node.length;
    for (const uint32_t index : node.nulls) SetNull(column, index);
    const Buffer validity = column.validity;
    if (node.is_leaf()) {
      column = Column::Text(node.length, arena_.owner());
      std::copy_n(node.texts.begin(), node.length, column.texts());
      column.validity = validity;
      return column;
    }
    const Batch parts = FinishChildren(node);
    if (node.kind == Node::kObject) return MakeStructs(parts, *node.type, validity);
    const arrow::DataType& element = *node.type->field(0)->type();
    return MakeLists(node.offsets,
                     node.kind == Node::kMap ? MakeStructs(parts, element) : parts.columns[0],
                     element, validity);
  }

  Batch FinishChildren(Node& node) {
    Batch parts{
        static_cast<int64_t>(node.kind == Node::kObject ? node.length : node.offsets.back())};
    for (Node& child : node.children) {
      if (child.kind != Node::kIgnored) parts.columns.push_back(Finish(child));
    }
    return parts;
  }

 private:
  /// A syntax error explains more than whatever it led to.
  void Report(BadRecord record) {
    if (!bad_.empty() && bad_.back().row == record.row) return;
    bad_.push_back(FindSyntaxError(record.row, record.text).value_or(std::move(record)));
  }

  /// `value` lies in the record under way or, once all have been added, in any.
  void ReportMisfit(const Node& node, std::string_view value) {
    uint32_t row = row_;
    if (row == records_.size()) {
      row = std::ranges::upper_bound(records_, value.data(), {}, &std::string_view::data) -
            records_.begin() - 1;
    }
    Report(node.name.empty()
               ? BadRecord{row, BadRecord::kMalformed, records_[row],
                           "the record is not a JSON object", ": " + Excerpt(value)}
               : Misfit(row, records_[row], node.name, *node.type, node.is_inferred, value));
  }

  std::string_view TextOf(JsonCursor::String string) {
    if (!string.has_escapes) return string.raw;
    return arena_.Add(string.raw.size(),
                      [&](char* out) { return JsonCursor::Unescape(string.raw, out); });
  }

  [[gnu::noinline]] void AddString(Node& node, JsonCursor::String string) {
    if (node.kind == Node::kString) return node.AddText(TextOf(string));
    const std::string_view raw = string.raw;
    if (node.kind == Node::kBase64) {
      if (const std::optional<std::string> bytes = FromBase64(TextOf(string))) {
        return node.AddText(arena_.Add(
            bytes->size(), [&](char* out) { return std::ranges::copy(*bytes, out).out; }));
      }
    }
    const bool is_named_number = raw == "NaN" || raw == "Infinity" || raw == "-Infinity";
    if (node.kind == Node::kAnyScalar || (node.kind == Node::kQuoted && !raw.empty()) ||
        (node.kind == Node::kBare && is_named_number)) {
      return node.AddText(string.has_escapes ? CheckedNow(node, TextOf(string)) : raw);
    }
    ReportMisfit(node, raw);
    node.AddNull();
  }

  /// Unescaped text lies outside its record, so a later misfit could not be traced back.
  std::string_view CheckedNow(const Node& node, std::string_view text) {
    Column scratch = Column::Fixed(TypeOf(*node.type).width, 1);
    std::vector<uint32_t> misfits;
    node.parser({&text, 1}, scratch, 0, misfits);
    if (misfits.empty()) return text;
    ReportMisfit(node, text);
    return EmptyText();
  }

  /// The rarer cases get a copy of the cursor, which lets the caller's stay in registers.
  [[gnu::always_inline]] void Add(Node& node, JsonCursor& cursor, int depth) {
    const char first = cursor.Peek();
    if (first == '"' && (node.kind == Node::kString || node.kind == Node::kQuoted)) {
      const JsonCursor::String string = cursor.TakeString();
      return string.has_escapes || string.raw.empty() ? AddString(node, string)
                                                      : node.AddText(string.raw);
    }
    if ((node.kind == Node::kBare || node.kind == Node::kAnyScalar) && first >= '-' &&
        first <= '9') {
      return node.AddText(cursor.TakeToken());
    }
    JsonCursor copy = cursor;
    first == '{' && node.kind == Node::kObject ? AddObject(node, copy, depth)
                                               : AddOther(node, copy, depth);
    cursor = copy;
  }

  [[gnu::noinline]] void AddOther(Node& node, JsonCursor& cursor, int depth) {
    const char first = cursor.Peek();
    if (first == '[' && node.kind == Node::kArray) return AddElements(node, cursor, depth, ']');
    if (first == '{' && node.kind == Node::kMap) return AddElements(node, cursor, depth, '}');
    if (first == '"' && node.kind != Node::kIgnored) return AddString(node, cursor.TakeString());
    const std::string_view value = cursor.SkipValue(depth);
    if (node.kind == Node::kIgnored || (value == "null" && !node.name.empty())) {
      return node.AddNull();
    }
    const bool takes_scalars = node.kind == Node::kBare || node.kind == Node::kAnyScalar;
    if (node.kind == Node::kString || takes_scalars) return node.AddText(value);
    ReportMisfit(node, value);
    node.AddNull();
  }

  void AddElements(Node& node, JsonCursor& cursor, int depth, char closing) {
    cursor.Take(cursor.Peek());
    for (bool has_more = !cursor.Take(closing); has_more; has_more = cursor.TakeCommaOr(closing)) {
      if (node.kind == Node::kMap) {
        Node& keys = node.children[0];
        const std::string_view key = TextOf(cursor.TakeString());
        if (keys.parser && CheckedNow(keys, key).empty()) cursor.Fail("a key does not fit the map");
        keys.AddText(key);
        cursor.TakeColon();
      }
      Add(node.children.back(), cursor, depth + 1);
    }
    node.EndNested();
  }

  /// Takes a key that was not the one expected. Null, after its value, if the node has no such
  /// member.
  [[gnu::noinline]] Node* FindMember(Node& node, JsonCursor& cursor, int depth) {
    const std::string_view key = TextOf(cursor.TakeString());
    cursor.TakeColon();
    if (const auto found = node.places.find(key); found != node.places.end()) {
      return &node.children[found->second];
    }
    cursor.SkipValue(depth + 1);
    if (node.is_inferred) {
      Report({row_, BadRecord::kUnforeseen, records_[row_],
              fmt::format("the sample did not foresee the key {}", Excerpt(key))});
    }
    return nullptr;
  }

  void AddObject(Node& node, JsonCursor& outer, int depth) {
    JsonCursor cursor = outer;
    Node* const end = node.children.data() + node.children.size();
    Node* expected = node.children.data();
    size_t found = 0;
    cursor.Take('{');
    for (bool has_more = !cursor.Take('}'); has_more; has_more = cursor.TakeCommaOr('}')) {
      cursor.Peek();
      Node* member = expected;
      if (expected == end || !cursor.TakeExactly(expected->quoted_key.view())) [[unlikely]] {
        outer = cursor;
        member = FindMember(node, outer, depth);
        cursor = outer;
        if (member == nullptr) continue;
      }
      if (member->length > node.length) cursor.Fail("an object has a key twice");
      Add(*member, cursor, depth + 1);
      expected = member + 1;
      ++found;
    }
    for (size_t i = 0; found < node.children.size(); ++i) {
      if (node.children[i].length > node.length) continue;
      node.children[i].AddNull();
      ++found;
    }
    ++node.length;
    outer = cursor;
  }

  std::span<const std::string_view> records_;
  uint32_t row_ = 0;
  TextArena arena_;
  std::vector<BadRecord>& bad_;
};

}  // namespace

JsonShredder::JsonShredder(const TypePtr& type, const ValueOptions& options)
    : root_(std::make_unique<Node>("value", type, nullptr, options)), gives_members_(false) {}

JsonShredder::JsonShredder(const std::vector<TextColumn>& columns, const Shape* table,
                           const ValueOptions& options)
    : root_(std::make_unique<Node>()), gives_members_(true) {
  root_->kind = Node::kObject;
  root_->is_inferred = table != nullptr;
  // Members stand in the order of the file's keys, which is the order to expect.
  for (size_t i = 0; table != nullptr && i < table->names.size(); ++i) {
    root_->AddMember(table->names[i], {});
  }
  for (const TextColumn& column : columns) {
    if (!root_->places.contains(column.name)) root_->AddMember(column.name, {});
    const size_t place = root_->places[column.name];
    Node member(column.name.empty() ? "``" : column.name, column.type, column.shape, options);
    member.quoted_key = root_->children[place].quoted_key;
    root_->children[place] = std::move(member);
    member_places_.push_back(place);
  }
}

JsonShredder::~JsonShredder() = default;

Batch JsonShredder::Shred(std::span<const std::string_view> texts, const Owner& owner,
                          std::vector<BadRecord>& bad) {
  Shredding shredding(texts, owner, bad);
  shredding.AddAll(*root_);
  Batch batch{std::ssize(texts)};
  if (!gives_members_) batch.columns.push_back(shredding.Finish(*root_));
  for (const size_t place : member_places_) {
    batch.columns.push_back(shredding.Finish(root_->children[place]));
  }
  return batch;
}

std::optional<BadRecord> FindSyntaxError(uint32_t row, std::string_view text) {
  try {
    JsonCursor cursor(text);
    cursor.SkipValue();
    cursor.ExpectEnd();
    return std::nullopt;
  } catch (const JsonSyntaxError& error) {
    return BadRecord{row, BadRecord::kMalformed, text,
                     fmt::format("the JSON is not valid at column {}: {}",
                                 error.place - text.data() + 1, error.problem),
                     ": " + Excerpt(text)};
  }
}

}  // namespace riffle
