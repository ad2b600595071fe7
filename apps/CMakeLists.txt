file(GLOB sources CONFIGURE_DEPENDS riffle/*.cc)
add_executable(riffle ${sources})
riffle_precompile(riffle <boost/program_options.hpp>)
target_link_libraries(riffle PRIVATE riffle_launch Boost::program_options ${EDIT_LIBRARY})
target_compile_definitions(riffle PRIVATE RIFFLE_VERSION="${PROJECT_VERSION}")

if(RIFFLE_TESTS)
  add_subdirectory(examples)
endif()
