#pragma once

#include <span>
#include <vector>

#include "columns/batch.h"

// Takes nested columns apart and puts them together. A map is a list of (key, value) structs, and
// lists of fixed size or with large offsets are held as any other.
//
// A packed column is text without validity: each value has the bytes that it has inside a nested
// one, NULL included. Code that only moves or compares values needs no more than that.

namespace riffle {

Column Packed(const Column& values, const arrow::DataType& type);
Column Unpacked(const Column& packed_values, const arrow::DataType& type);

/// What keeps the bytes of a text or coded column alive.
Owner OwnerOfText(const Column& column);

/// List i holds the elements from offsets[i] to offsets[i + 1]; a NULL list holds none.
struct Lists {
  PoolVector<uint32_t> offsets;
  Column elements;

  /// For each element, the list that it is in.
  PoolVector<uint32_t> Parents() const;
};

Lists SplitLists(const Column& lists, const arrow::DataType& element_type);
Lists SplitPackedLists(const Column& lists, const arrow::DataType& element_type);

/// `offsets` has one more entry than there are lists.
Column MakeLists(Rows offsets, const Column& elements, const arrow::DataType& element_type,
                 const Buffer& validity = {});
Column MakePackedLists(Rows offsets, const Column& packed_elements, const Buffer& validity = {});

/// The members of a NULL struct are NULL.
Batch Members(const Column& structs, const arrow::DataType& struct_type);
Batch PackedMembers(const Column& structs, const arrow::DataType& struct_type);

Column MakeStructs(const Batch& members, const arrow::DataType& struct_type,
                   const Buffer& validity = {});
Column MakePackedStructs(const Batch& packed_members, const Buffer& validity = {});

}  // namespace riffle
