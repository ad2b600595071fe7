# riffle_layer(NAME LIBRARY...) builds the folder NAME on top of the layer declared before it.
macro(riffle_layer name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.cc)
  add_library(riffle_${name} STATIC ${sources})
  target_link_libraries(riffle_${name} PUBLIC ${layer_below} PRIVATE ${ARGN})
  riffle_precompile(riffle_${name} ${${name}_headers})
  set(layer_below riffle_${name})
endmacro()

set(layer_below Arrow::arrow_shared fmt::fmt Threads::Threads)
riffle_layer(base utf8proc::utf8proc)
riffle_layer(columns)
riffle_layer(comm Boost::mpi Boost::serialization MPI::MPI_CXX)
riffle_layer(kernels hwy::hwy_contrib)
riffle_layer(store Boost::json)
set(io_headers <arrow/util/string.h>)  # HDF5's definitions need headers compiled with them.
riffle_layer(io Parquet::parquet_shared ${THRIFT_LIBRARY} hwy::hwy HDF5::HDF5 MPI::MPI_CXX Boost::json
             ${RIFFLE_CODEC_LIBRARIES})
riffle_layer(expr re2::re2 ${PCRE2_LIBRARY} simdjson::simdjson utf8proc::utf8proc OpenSSL::Crypto ZLIB::ZLIB
             hwy::hwy)
riffle_layer(shuffle)
riffle_layer(plan)
riffle_layer(sql Boost::json re2::re2 utf8proc::utf8proc)
riffle_layer(exec Boost::json)
riffle_layer(api ${CMAKE_DL_LIBS})
target_link_libraries(riffle_api PUBLIC MPI::MPI_CXX)  # A session takes an MPI_Comm.

# What programs link. riffle's own program and tests link the layers, to reach what it hides.
add_library(riffle_shared SHARED $<TARGET_OBJECTS:riffle_api>)
add_library(riffle::riffle ALIAS riffle_shared)
set_target_properties(riffle_shared PROPERTIES
  OUTPUT_NAME riffle EXPORT_NAME riffle
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
target_compile_features(riffle_shared INTERFACE cxx_std_20)  # Its headers ask no more of users' programs.
target_include_directories(riffle_shared PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(riffle_shared
  PUBLIC Arrow::arrow_shared Boost::headers MPI::MPI_CXX
  PRIVATE riffle_api)

riffle_layer(report Boost::json)
riffle_layer(launch Boost::json)

target_include_directories(riffle_base PUBLIC . ${PROJECT_SOURCE_DIR}/include)
target_compile_definitions(riffle_io PRIVATE RIFFLE_VERSION="${PROJECT_VERSION}")
