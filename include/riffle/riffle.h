#pragma once

// All of riffle's C++ API; docs/cpp-api.md is its manual.

#include "riffle/column.h"
#include "riffle/data_frame.h"
#include "riffle/error.h"
#include "riffle/functions.h"
#include "riffle/reader_writer.h"
#include "riffle/session.h"
#include "riffle/structs.h"
#include "riffle/udf_arrow.h"

namespace riffle {

using api::Column;
using api::Columns;
using api::DataFrameReader;
using api::DataFrameWriter;
using api::GroupedData;
using api::NamedArray;
using api::Row;
using api::Window;
using api::WindowSpec;
using namespace functions;

}  // namespace riffle
