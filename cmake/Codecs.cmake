# The libraries of the io layer's text formats and codecs, as RIFFLE_CODEC_LIBRARIES.
find_package(libdeflate CONFIG REQUIRED)
set(RIFFLE_CODEC_LIBRARIES libdeflate::libdeflate_shared)
