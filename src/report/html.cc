#include "report/html.h"

namespace riffle::report {

Html Html::Text(std::string_view text) {
  std::string markup;
  for (const char letter : text) {
    if (std::string_view("&<>\"'").find(letter) == std::string_view::npos) {
      markup += letter;
    } else {
      markup += fmt::format("&#{};", static_cast<int>(letter));
    }
  }
  return Html(std::move(markup));
}

}  // namespace riffle::report
