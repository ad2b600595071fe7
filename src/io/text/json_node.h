#pragma once

#include <map>
#include <string>
#include <vector>

#include <arrow/type.h>

#include "columns/value_text.h"
#include "io/text/value_parser.h"

namespace riffle {

/// One level of a type, with the values that a JsonShredder has found for it so far.
struct JsonNode {
  enum Kind {
    kIgnored,
    kString,  // Takes any value: one that is no string, as its JSON.
    kBase64,
    kUnseen,     // Inference saw only NULLs.
    kBare,       // Takes numbers and booleans.
    kQuoted,     // Takes strings, such as timestamps.
    kAnyScalar,  // Takes both, for a declared type.
    kArray,
    kMap,
    kObject,
  };

  JsonNode() = default;
  JsonNode(std::string path, const TypePtr& value_type, const Shape* shape,
           const ValueOptions& options)
      : name(std::move(path)), type(value_type), is_inferred(shape != nullptr) {
    const arrow::Type::type id = type->id();
    if (id == arrow::Type::STRUCT) {
      kind = kObject;
      for (const auto& field : type->fields()) {
        AddMember(field->name(), {name + '.' + field->name(), field->type(),
                                  is_inferred ? shape->Find(field->name()) : nullptr, options});
      }
    } else if (id == arrow::Type::MAP) {
      kind = kMap;
      for (const auto& field : type->field(0)->type()->fields()) {
        children.emplace_back(name, field->type(), nullptr, options);
      }
    } else if (id == arrow::Type::LIST) {
      kind = kArray;
      children.emplace_back(name, type->field(0)->type(),
                            is_inferred ? &shape->members[0] : nullptr, options);
    } else if (id == arrow::Type::BINARY) {
      kind = kBase64;
    } else if (TypeOf(*type).kind == ColumnType::kText) {
      kind = is_inferred && !shape->is_seen ? kUnseen : kString;
    } else if (is_inferred) {
      kind = shape->reading() == kDate || shape->reading() == kTimestamp ? kQuoted : kBare;
      parser = InferredParser(shape->reading(), options);
    } else {
      kind = kAnyScalar;
      parser = DeclaredParser(type, options, false);
    }
  }

  void AddMember(const std::string& key, JsonNode member) {
    places[key] = children.size();
    ByteWriter quoted;
    AppendJsonString(key, quoted);
    quoted.Append(':');
    member.quoted_key = quoted.Finish();
    children.push_back(std::move(member));
  }

  bool is_leaf() const { return kind < kArray; }

  void AddText(std::string_view text) {
    if (length == texts.size()) Grow();
    texts[length++] = text;
  }

  [[gnu::noinline]] void Grow() { texts.resize(2 * length + 64); }

  void AddNull() {
    if (kind == kIgnored) {
      ++length;
      return;
    }
    nulls.push_back(length);
    if (is_leaf()) return AddText(EmptyText());
    if (kind == kObject) std::ranges::for_each(children, &JsonNode::AddNull);
    EndNested();
  }

  void EndNested() {
    ++length;
    if (kind != kObject) offsets.push_back(children[0].length);
  }

  /// Drops all values but the first `count`, and any that is unfinished.
  void Truncate(size_t count) {
    length = count;
    while (!nulls.empty() && nulls.back() >= count) nulls.pop_back();
    if (kind == kArray || kind == kMap) offsets.resize(count + 1);
    for (JsonNode& child : children) child.Truncate(kind == kObject ? count : offsets.back());
  }

  Kind kind = kIgnored;
  size_t length = 0;
  Buffer quoted_key;
  PoolVector<std::string_view> texts;
  std::vector<JsonNode> children;  // A map's are its keys and its values.
  std::vector<uint32_t> nulls;
  std::vector<uint32_t> offsets{0};
  std::map<std::string, size_t, std::less<>> places;
  std::string name;
  TypePtr type;
  bool is_inferred = false;
  ValueParser parser;
};

}  // namespace riffle
