#pragma once

#include <deque>
#include <string>
#include <string_view>
#include <vector>

namespace riffle::hdf5 {

/// The plain data in a pickle of protocol 0, which is how PyTables stores attributes that are not
/// numbers or text. Nothing that it names is looked up or called: an object is only noted as such.
class Pickle {
 public:
  struct Value {
    enum Kind { kNone, kNumber, kText, kList, kDictionary, kObject };

    /// None, if it has no such entry.
    const Value& At(size_t index) const;
    const Value& At(std::string_view key) const;

    Kind kind = kNone;
    std::string text;  ///< Also of a number or boolean, as Python spells it.
    std::vector<const Value*>
        items;  ///< A tuple is a list; a dictionary's keys and values alternate.
  };

  explicit Pickle(std::string_view bytes);
  Pickle(const Pickle&) = delete;
  Pickle& operator=(const Pickle&) = delete;

  const Value& operator*() const { return *result_; }
  const Value* operator->() const { return result_; }

 private:
  std::deque<Value> values_;  // They may refer to each other in circles.
  const Value* result_;
};

}  // namespace riffle::hdf5
