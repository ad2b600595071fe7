# The libraries of the io layer's text formats and codecs, as RIFFLE_CODEC_LIBRARIES.
option(RIFFLE_LZO "Read lzop files, by linking liblzo2, which is under the GPL" ON)

find_package(BZip2 REQUIRED)
find_package(Iconv REQUIRED)
find_package(LibLZMA 5.4 REQUIRED)
find_package(Snappy CONFIG REQUIRED)
find_package(ZLIB REQUIRED)
find_package(libdeflate CONFIG REQUIRED)
find_package(liblzf CONFIG REQUIRED)
find_package(simdjson CONFIG REQUIRED)
find_path(FAST_FLOAT_INCLUDE_DIR fast_float/fast_float.h REQUIRED)
find_library(BLOSC_LIBRARY blosc REQUIRED)
find_library(ISAL_LIBRARY isal REQUIRED)
find_library(LZ4_LIBRARY lz4 REQUIRED)
find_library(ORC_LIBRARY orc REQUIRED)
find_library(ZSTD_LIBRARY zstd REQUIRED)

add_library(riffle_codec_libraries INTERFACE)
target_include_directories(riffle_codec_libraries SYSTEM INTERFACE ${FAST_FLOAT_INCLUDE_DIR})
target_link_libraries(riffle_codec_libraries INTERFACE
  BZip2::BZip2 Iconv::Iconv LibLZMA::LibLZMA Snappy::snappy ZLIB::ZLIB libdeflate::libdeflate_shared
  liblzf::liblzf simdjson::simdjson ${BLOSC_LIBRARY} ${ISAL_LIBRARY} ${LZ4_LIBRARY}
  ${ORC_LIBRARY} ${ZSTD_LIBRARY})
if(RIFFLE_LZO)
  find_library(LZO_LIBRARY lzo2 REQUIRED)
  target_link_libraries(riffle_codec_libraries INTERFACE ${LZO_LIBRARY})
  target_compile_definitions(riffle_codec_libraries INTERFACE RIFFLE_LZO)
endif()
set(RIFFLE_CODEC_LIBRARIES riffle_codec_libraries)
