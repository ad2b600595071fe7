#include "io/text/table_layout.h"

#include <bit>

#include <arrow/type.h>
#include <arrow/type_traits.h>
#include <fmt/format.h>

#include "base/readable.h"
#include "io/settings.h"

namespace riffle {
namespace {

constexpr size_t kMeasuredLines = 1000;
constexpr std::string_view kGap = "  ";
constexpr std::string_view kEllipsis = "…";

/// Columns are left out before texts get narrower than this.
constexpr size_t kNarrowestText = 12;

}  // namespace

TableLayout::TableLayout(const FormatOptions& options, size_t window, OutputStream& out)
    : out_(out),
      window_(static_cast<size_t>(Settings(options.settings).Number("width").value_or(window))) {
  for (const auto& field : options.schema->fields()) {
    const arrow::Type::type id = field->type()->id();
    const bool is_number = arrow::is_numeric(id) || arrow::is_decimal(id);
    fields_.push_back({is_number, !is_number && !arrow::is_temporal(id)});
  }
}

void TableLayout::Write(std::string_view bytes) {
  for (const char letter : bytes) {
    if (letter == '\t') {
      line_.emplace_back();
    } else if (letter != '\n') {
      line_.back() += letter;
    } else if (header_.empty()) {
      header_ = std::exchange(line_, {""});
    } else {
      held_.push_back(std::exchange(line_, {""}));
      if (held_.size() == kMeasuredLines) PrintHeld();
    }
  }
}

void TableLayout::Finish() {
  PrintHeld();
  if (most_hidden_ == 0 && !has_cut_) return;
  const std::string loss =
      most_hidden_ > 0
          ? fmt::format("{} of {} columns", fields_.size() - most_hidden_, fields_.size())
          : "cut to fit";
  const std::string with_remedy = fmt::format("({}; --write-option width=0 shows all)", loss);
  out_.Write(with_remedy.size() <= window_ ? with_remedy : CutToWidth('(' + loss + ')', window_));
  out_.Write("\n");
}

void TableLayout::PrintHeld() {
  const bool has_grown = MeasureHeld();
  // Only a person at a window wants the header again.
  if (!has_begun_ || (has_grown && window_ > 0)) {
    const std::vector<Field> before = fields_;
    Fit();
    const auto look = [](const Field& field) { return field.is_shown ? field.width + 1 : 0; };
    if (!has_begun_ || !std::ranges::equal(before, fields_, {}, look, look)) PrintHeader();
  }
  for (const Line& line : std::exchange(held_, {})) Print(line);
}

/// Returns whether a value is wider than those before it.
bool TableLayout::MeasureHeld() {
  bool has_grown = false;
  for (const Line& line : held_) {
    for (size_t i = 0; i < fields_.size(); ++i) {
      const size_t width = DisplayWidth(line[i]);
      has_grown |= width > fields_[i].value_width;
      fields_[i].value_width = std::max(fields_[i].value_width, width);
    }
  }
  return has_grown;
}

void TableLayout::Fit() {
  const auto limit_to = [&](size_t most) {
    for (size_t i = 0; i < fields_.size(); ++i) {
      Field& field = fields_[i];
      field.width = std::max(std::min(std::max(field.value_width, DisplayWidth(header_[i])), most),
                             field.may_cut_values ? 0 : field.value_width);
    }
    return LineWidth() <= window_;
  };
  for (Field& field : fields_) field.is_shown = true;
  if (limit_to(SIZE_MAX) || window_ == 0) return;

  // Columns are taken from both ends in turn, for as long as there is room.
  limit_to(kNarrowestText);
  if (LineWidth() > window_) {
    for (Field& field : fields_) field.is_shown = false;
    for (size_t shown = 0; shown < fields_.size(); ++shown) {
      Field& next = fields_[shown % 2 == 0 ? shown / 2 : fields_.size() - 1 - shown / 2];
      next.is_shown = true;
      if (shown == 0 || LineWidth() <= window_) continue;
      next.is_shown = false;
      break;
    }
  }
  const size_t hidden = std::ranges::count(fields_, false, &Field::is_shown);
  most_hidden_ = std::max(most_hidden_, hidden);

  size_t fitting = 1;
  for (size_t step = std::bit_floor(window_); step > 0; step /= 2) {
    if (limit_to(fitting + step)) fitting += step;
  }
  limit_to(fitting);
}

size_t TableLayout::LineWidth() const {
  size_t width = 0;
  bool hides = false;
  for (const Field& field : fields_) {
    width += field.is_shown ? field.width + kGap.size() : 0;
    hides |= !field.is_shown;
  }
  return hides ? width + 1 : width - std::min(width, kGap.size());
}

void TableLayout::PrintHeader() {
  if (std::exchange(has_begun_, true)) out_.Write("\n");
  Line rule;
  for (const Field& field : fields_) rule.emplace_back(field.width, '-');
  Print(header_);
  Print(rule);
}

void TableLayout::Print(const Line& cells) {
  std::string text;
  size_t padding = 0;  // It is written only if something follows.
  const auto add = [&](std::string_view cell, size_t before, size_t after) {
    text.append(padding + before, ' ').append(cell);
    padding = after + kGap.size();
  };
  for (size_t i = 0; i < fields_.size(); ++i) {
    const Field& field = fields_[i];
    if (!field.is_shown) {
      if (fields_[i - 1].is_shown) add(kEllipsis, 0, 0);
      continue;
    }
    const std::string cell = window_ > 0 ? CutToWidth(cells[i], field.width) : cells[i];
    has_cut_ |= cell != cells[i];
    const size_t spare = field.width - std::min(field.width, DisplayWidth(cell));
    field.aligns_right ? add(cell, spare, 0) : add(cell, 0, spare);
  }
  out_.Write(text + '\n');
}

}  // namespace riffle
