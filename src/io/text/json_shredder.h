#pragma once

#include <memory>
#include <vector>

#include "io/text/record_reader.h"

namespace riffle {

struct JsonNode;

/// Turns JSON values into columns. Each scalar's text goes to its leaf of the type's tree, and a
/// leaf's texts are then parsed together.
class JsonShredder {
 public:
  /// For values of one type.
  JsonShredder(const TypePtr& type, const ValueOptions& options);

  /// For objects with these members. Keys that `table` lacks are unforeseen, unless it is null.
  JsonShredder(const std::vector<TextColumn>& columns, const Shape* table,
               const ValueOptions& options);
  ~JsonShredder();

  /// Gives a row for each of the padded texts, which `owner` keeps in their order: the one value,
  /// or the members.
  /// What is not valid JSON or does not fit is NULL, and is reported in `bad`.
  Batch Shred(std::span<const std::string_view> texts, const Owner& owner,
              std::vector<BadRecord>& bad);

 private:
  std::unique_ptr<JsonNode> root_;
  bool gives_members_;
  std::vector<size_t> member_places_;
};

/// The record for text that is not valid JSON, if it is not.
std::optional<BadRecord> FindSyntaxError(uint32_t row, std::string_view text);

}  // namespace riffle
