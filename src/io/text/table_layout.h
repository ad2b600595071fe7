#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "io/output_format.h"

namespace riffle {

/// Aligns TableWriter's lines in columns as wide as the first lines need. To fit a window, it cuts
/// the widest texts and then leaves out columns in the middle; it never cuts a number or a time.
class TableLayout {
 public:
  /// `window` is the width to fit, unless the options name another; 0 for any.
  TableLayout(const FormatOptions& options, size_t window, OutputStream& out);

  /// Takes the lines in pieces of any size.
  void Write(std::string_view bytes);
  void Finish();

 private:
  using Line = std::vector<std::string>;

  struct Field {
    bool aligns_right = false;
    bool may_cut_values = false;
    size_t value_width = 0;  // The most so far.
    size_t width = 0;
    bool is_shown = true;
  };

  void PrintHeld();
  bool MeasureHeld();
  void Fit();
  size_t LineWidth() const;
  void PrintHeader();
  void Print(const Line& cells);

  OutputStream& out_;
  size_t window_;
  std::vector<Field> fields_;
  Line header_;
  std::vector<Line> held_;
  Line line_{""};
  bool has_begun_ = false;
  bool has_cut_ = false;
  size_t most_hidden_ = 0;
};

}  // namespace riffle
