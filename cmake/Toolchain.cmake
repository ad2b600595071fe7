# Compiler and linker settings. No -march: the nodes of a cluster differ.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16)
  message(FATAL_ERROR "riffle needs GCC 16 or later; ${CMAKE_CXX_COMPILER} is ${CMAKE_CXX_COMPILER_VERSION}")
endif()
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(MPI_CXX_SKIP_MPICXX ON)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

# What is installed finds its libraries where the build did, with no module loaded.
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

# The layers also make up the shared library, which exports only what include/riffle declares.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)

add_compile_options(-Wall -Wextra -Wshadow -Wno-sign-compare -Wno-missing-field-initializers)
if(RIFFLE_WERROR)
  add_compile_options(-Werror)
endif()

if(RIFFLE_SANITIZE)
  set(CMAKE_CXX_FLAGS_RELEASE "-O1 -DNDEBUG")
  add_compile_definitions(RIFFLE_SANITIZED _GLIBCXX_ASSERTIONS)
  add_compile_options(-fsanitize=${RIFFLE_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
  add_link_options(-fsanitize=${RIFFLE_SANITIZE})
endif()

find_program(CCACHE ccache)
if(CCACHE)
  # It needs these settings to cache files that use a precompiled header.
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE} sloppiness=pch_defines,time_macros depend_mode=true)
endif()

# riffle_precompile(TARGET [HEADER]...) gives a target the common headers, and any of its own.
# Without those it shares what was compiled for the lowest layer.
function(riffle_precompile target)
  # The flags must agree: MPI adds the first to some targets, and a program would get -fPIE.
  target_compile_options(${target} PRIVATE -pthread -fPIC)
  if(ARGN OR target STREQUAL riffle_base)
    target_precompile_headers(${target} PRIVATE ${PROJECT_SOURCE_DIR}/cmake/precompiled.h ${ARGN})
  else()
    target_precompile_headers(${target} REUSE_FROM riffle_base)
  endif()
endfunction()

# Each library that is loaded for nothing slows every start.
add_link_options(LINKER:--as-needed)

include(CheckLinkerFlag)
check_linker_flag(CXX -fuse-ld=mold HAVE_MOLD)
if(HAVE_MOLD)
  add_link_options(-fuse-ld=mold)
endif()
