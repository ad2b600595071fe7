file(GLOB sources CONFIGURE_DEPENDS riffle/*.cc)
add_executable(riffle ${sources})
target_link_libraries(riffle PRIVATE riffle_api Boost::program_options)
target_compile_definitions(riffle PRIVATE RIFFLE_VERSION="${PROJECT_VERSION}")
