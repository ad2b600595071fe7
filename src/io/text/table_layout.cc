#include <arrow/type.h>
#include <arrow/type_traits.h>
#include <fmt/format.h>

#include "io/text/text_formats.h"

namespace riffle {
namespace {

constexpr size_t kMeasuredLines = 1000;
constexpr std::string_view kGap = "  ";

/// The terminal columns that text takes, which fmt knows from how much it pads.
size_t DisplayWidth(const std::string& text) {
  const size_t field = 2 * text.size() + 1;
  return field - (fmt::formatted_size("{:<{}}", text, field) - text.size());
}

}  // namespace

TableLayout::TableLayout(const arrow::Schema& schema, OutputStream& out) : out_(out) {
  for (const auto& field : schema.fields()) {
    const arrow::Type::type id = field->type()->id();
    aligns_right_.push_back(arrow::is_numeric(id) || arrow::is_decimal(id));
  }
}

void TableLayout::Write(std::string_view bytes) {
  for (const char letter : bytes) {
    if (letter == '\t') {
      line_.emplace_back();
    } else if (letter != '\n') {
      line_.back() += letter;
    } else {
      held_.push_back(std::exchange(line_, {""}));
      if (held_.size() == kMeasuredLines) PrintHeld();
    }
  }
}

void TableLayout::Finish() { PrintHeld(); }

void TableLayout::PrintHeld() {
  if (widths_.empty()) {
    Line rule;
    for (size_t i = 0; i < aligns_right_.size(); ++i) {
      size_t& width = widths_.emplace_back();
      for (const Line& line : held_) width = std::max(width, DisplayWidth(line[i]));
      rule.emplace_back(width, '-');
    }
    held_.insert(held_.begin() + 1, rule);
  }
  for (const Line& line : std::exchange(held_, {})) Print(line);
}

void TableLayout::Print(const Line& cells) {
  for (size_t i = 0; i < cells.size(); ++i) {
    const bool is_last = i + 1 == cells.size();
    out_.Write(aligns_right_[i] ? fmt::format("{:>{}}", cells[i], widths_[i])
                                : fmt::format("{:<{}}", cells[i], is_last ? 0 : widths_[i]));
    out_.Write(is_last ? "\n" : kGap);
  }
}

}  // namespace riffle
