#include "expr/scalar/regex_compiled.h"

#include <array>

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "base/error.h"

namespace riffle {
namespace {

template <class T, void (*kFree)(T*)>
using Owned = std::unique_ptr<T, decltype([](T* object) { kFree(object); })>;

/// What one thread matches with.
struct Workspace {
  static constexpr size_t kMostStackBytes = 16 << 20;

  Workspace() { pcre2_jit_stack_assign(context.get(), nullptr, stack.get()); }

  Owned<pcre2_match_context, pcre2_match_context_free> context{pcre2_match_context_create(nullptr)};
  Owned<pcre2_jit_stack, pcre2_jit_stack_free> stack{
      pcre2_jit_stack_create(32 << 10, kMostStackBytes, nullptr)};
  Owned<pcre2_match_data, pcre2_match_data_free> data;
  size_t most_groups = 0;
  uint32_t most_steps = 0;
};

PCRE2_SPTR BytesOf(std::string_view text) { return reinterpret_cast<PCRE2_SPTR>(text.data()); }

}  // namespace

CompiledRegex::CompiledRegex(const std::string& pattern) {
  int error = 0;
  size_t offset = 0;
  pcre2_code* code = pcre2_compile(
      BytesOf(pattern), pattern.size(),
      PCRE2_UTF | PCRE2_MATCH_INVALID_UTF | PCRE2_NEVER_BACKSLASH_C | PCRE2_ALT_CIRCUMFLEX, &error,
      &offset, nullptr);
  if (code == nullptr) {
    std::array<PCRE2_UCHAR, 256> message{};
    pcre2_get_error_message(error, message.data(), message.size());
    Fail("{}", reinterpret_cast<const char*>(message.data()));
  }
  code_.reset(code, pcre2_code_free);
  is_native_ = pcre2_jit_compile(code, PCRE2_JIT_COMPLETE) == 0;
}

std::optional<bool> CompiledRegex::Find(std::string_view text, size_t from,
                                        std::span<std::string_view> groups,
                                        uint32_t most_steps) const {
  thread_local Workspace own;
  if (groups.size() >= own.most_groups) {
    own.most_groups = groups.size() + 1;
    own.data.reset(pcre2_match_data_create(own.most_groups, nullptr));
  }
  if (most_steps != std::exchange(own.most_steps, most_steps)) {
    pcre2_set_match_limit(own.context.get(), most_steps);
  }
  const auto match = is_native_ ? pcre2_jit_match : pcre2_match;
  const int found = match(static_cast<const pcre2_code*>(code_.get()), BytesOf(text), text.size(),
                          from, 0, own.data.get(), own.context.get());
  if (found == PCRE2_ERROR_NOMATCH) return false;
  if (found < 0) return std::nullopt;
  // 0 says that there are more groups than there is room for.
  const size_t set = found == 0 ? groups.size() : found;
  const size_t* ends = pcre2_get_ovector_pointer(own.data.get());
  for (size_t i = 0; i < groups.size(); ++i, ends += 2) {
    const bool took_part = i < set && ends[0] != PCRE2_UNSET;
    groups[i] = took_part ? text.substr(ends[0], ends[1] - ends[0]) : std::string_view();
  }
  return true;
}

}  // namespace riffle
