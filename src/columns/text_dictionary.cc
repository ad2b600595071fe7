#include "columns/text_dictionary.h"

#include <bit>

#include "base/hash.h"
#include "base/same_bytes.h"

namespace riffle {

uint32_t TextDictionary::Add(std::string_view text) {
  Reserve(size() + 1);
  return Add(text, HashText(text));
}

inline uint32_t TextDictionary::Add(std::string_view text, uint32_t hash) {
  for (size_t i = hash;; ++i) {
    Slot& slot = slots_[i & (slots_.size() - 1)];
    if (slot.code_plus_one == 0) {
      entries_.push_back(Keep(text));
      slot = {hash, static_cast<uint32_t>(entries_.size())};
      return slot.code_plus_one - 1;
    }
    if (slot.hash == hash && SameBytes(entries_[slot.code_plus_one - 1], text)) {
      return slot.code_plus_one - 1;
    }
  }
}

PoolVector<uint32_t> TextDictionary::AddAll(const Column& texts) {
  PoolVector<uint32_t> codes(texts.size);
  constexpr int64_t kChunk = 256;
  constexpr int64_t kCachedEntries = 8192;
  const std::string_view* values = texts.texts();
  for (int64_t begin = 0; begin < texts.size; begin += kChunk) {
    const int64_t end = std::min(begin + kChunk, texts.size);
    Reserve(size() + end - begin);
    for (int64_t i = begin; i < end; ++i) __builtin_prefetch(values[i].data());
    for (int64_t i = begin; i < end; ++i) {
      codes[i] = HashText(values[i]);
      __builtin_prefetch(&slots_[codes[i] & (slots_.size() - 1)]);
    }
    if (size() > kCachedEntries) {
      const auto entry_of = [&](int64_t i) {
        return &entries_[std::max(slots_[codes[i] & (slots_.size() - 1)].code_plus_one, 1U) - 1];
      };
      for (int64_t i = begin; i < end; ++i) __builtin_prefetch(entry_of(i));
      for (int64_t i = begin; i < end; ++i) __builtin_prefetch(entry_of(i)->data());
    }
    for (int64_t i = begin; i < end; ++i) codes[i] = Add(values[i], codes[i]);
  }
  return codes;
}

std::shared_ptr<const Column> TextDictionary::ToColumn() const {
  Column column = Column::Text(size(), std::make_shared<std::vector<Buffer>>(chunks_));
  std::ranges::copy(entries_, column.texts());
  return std::make_shared<Column>(std::move(column));
}

std::string_view TextDictionary::Keep(std::string_view text) {
  if (chunks_.empty() || chunk_used_ + text.size() > chunks_.back().size()) {
    chunks_.push_back(Buffer::Allocate(std::max<size_t>(text.size(), text_bytes_ / 2 + 1024)));
    chunk_used_ = 0;
  }
  char* copy = chunks_.back().data() + chunk_used_;
  std::ranges::copy(text, copy);
  chunk_used_ += text.size();
  text_bytes_ += text.size();
  return {copy, text.size()};
}

void TextDictionary::Reserve(int64_t entries) {
  if (2 * entries < std::ssize(slots_)) return;
  PoolVector<Slot> larger(std::bit_ceil<size_t>(4 * entries + 1), Slot{});
  entries_.reserve(larger.size() / 2);
  for (const Slot& slot : slots_) {
    if (slot.code_plus_one == 0) continue;
    size_t i = slot.hash;
    while (larger[i & (larger.size() - 1)].code_plus_one != 0) ++i;
    larger[i & (larger.size() - 1)] = slot;
  }
  slots_ = std::move(larger);
}

}  // namespace riffle
