#pragma once

#include "columns/batch.h"

namespace riffle {

/// Parquet lays a leaf of a nested column out in slots: one for each value, NULL or empty list.
struct Levels {
  size_t size() const { return definition.size(); }

  PoolVector<uint32_t> repetition;  ///< The depth of the list that a slot goes on with; 0 if none.
  PoolVector<uint32_t> definition;  ///< How many optional or repeated steps to the leaf are there.
};

/// Some slots of a leaf, with the values of those that are fully defined.
struct LeafSlots {
  Levels levels;
  Column values;
};

/// Moves the values of the valid rows, at least one, to those rows. A NULL repeats some value.
Column SpreadOverRows(const Column& dense, const Buffer& validity);

/// The reverse: the column without its NULL rows.
Column ValidValues(const Column& column);

}  // namespace riffle
