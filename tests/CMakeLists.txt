find_package(GTest CONFIG REQUIRED)
find_package(rapidcheck CONFIG REQUIRED)
find_package(Snappy CONFIG REQUIRED)

# GCC wrongly finds uninitialised strings in std::variant.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cc)
add_library(test_support OBJECT ${support_sources})
riffle_precompile(test_support <gtest/gtest.h> <rapidcheck.h>)
target_compile_options(test_support PUBLIC -O1)
target_include_directories(test_support PUBLIC .)
target_link_libraries(test_support PUBLIC riffle_launch GTest::gtest rapidcheck)

set(test_environment
    OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
    PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe)
if(RIFFLE_SANITIZE)
  # UCX and Open MPI patch mmap, and PMIx wants a fixed address; the sanitizers allow neither.
  list(APPEND test_environment
       RIFFLE_SANITIZED=1 UCX_MEM_EVENTS=no UCX_ERROR_SIGNALS= OMPI_MCA_memory=^patcher PMIX_MCA_gds=hash
       ASAN_OPTIONS=allocator_may_return_null=1:quarantine_size_mb=32
       LSAN_OPTIONS=suppressions=${CMAKE_CURRENT_SOURCE_DIR}/support/leaks.supp:print_suppressions=0
       TSAN_OPTIONS=suppressions=${CMAKE_CURRENT_SOURCE_DIR}/support/races.supp:halt_on_error=1)
endif()

function(riffle_add_test name)
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES TIMEOUT 1200 ENVIRONMENT "${test_environment}")
endfunction()

foreach(suite unit distributed)
  file(GLOB sources CONFIGURE_DEPENDS ${suite}/*.cc)
  add_executable(${suite}_tests ${sources})
  target_compile_options(${suite}_tests PRIVATE -fPIC)
  target_precompile_headers(${suite}_tests REUSE_FROM test_support)
  target_link_libraries(${suite}_tests PRIVATE test_support)
endforeach()
target_link_libraries(unit_tests PRIVATE Parquet::parquet_shared Snappy::snappy)

add_subdirectory(fuzz)

add_executable(frame_bench bench/frame_bench.cc)
target_link_libraries(frame_bench PRIVATE riffle::riffle)

# A plugin links nothing of riffle's.
foreach(source plugins/probes.cc plugins/twins.cc ../apps/examples/example_plugin.cc)
  get_filename_component(plugin ${source} NAME_WE)
  add_library(${plugin} MODULE ${source})
  target_include_directories(${plugin} PRIVATE ${PROJECT_SOURCE_DIR}/include)
endforeach()
target_compile_options(probes PRIVATE -O1)

riffle_add_test(unit unit_tests)
foreach(ranks 1 2 3 7)
  riffle_add_test(distributed.${ranks} ${MPIEXEC_EXECUTABLE} -n ${ranks} $<TARGET_FILE:distributed_tests>)
  # Beside a busy process, ranks that yield to each other lose a whole time slice each time.
  set_tests_properties(distributed.${ranks} PROPERTIES PROCESSORS ${ranks})
endforeach()
foreach(example sort_records skewed_join split_by_key particles)
  riffle_add_test(example.${example} ${MPIEXEC_EXECUTABLE} -n 3 $<TARGET_FILE:${example}> ${example}.out)
endforeach()
riffle_add_test(layers ${CMAKE_CURRENT_SOURCE_DIR}/layers_test.sh ${PROJECT_SOURCE_DIR})
riffle_add_test(names ${CMAKE_CURRENT_SOURCE_DIR}/names_test.sh ${PROJECT_SOURCE_DIR})

# These run the program as users do, and compare with pyarrow, DuckDB, Polars and Spark.
set(RIFFLE_PEER_PYTHON "" CACHE FILEPATH "A Python with the packages of tests/peers.yml")
if(RIFFLE_PEER_PYTHON)
  file(GLOB scripts CONFIGURE_DEPENDS cli/test_*.py)
  foreach(script ${scripts})
    get_filename_component(name ${script} NAME_WE)
    string(REPLACE test_ cli. name ${name})
    # A search for leaks would double each of their short runs. The C++ suites make it.
    riffle_add_test(${name} ${CMAKE_COMMAND} -E env LSAN_OPTIONS=detect_leaks=0 RIFFLE=$<TARGET_FILE:riffle>
                    MPIRUN=${MPIEXEC_EXECUTABLE} ${RIFFLE_PEER_PYTHON} -B -m pytest -q --tb=short -rs ${script})
  endforeach()
  # A short job must draw its bar before it ends, for which a second thread needs a free core.
  set_tests_properties(cli.progress PROPERTIES RUN_SERIAL ON)
  set_tests_properties(cli.slurm PROPERTIES SKIP_REGULAR_EXPRESSION "\n[0-9]+ skipped in")
else()
  message(STATUS "RIFFLE_PEER_PYTHON is not set, so the command-line tests are left out")
endif()

# tests/cli/test_install.py builds this as a project of its own; here it is checked and linted.
add_library(sort_file OBJECT install/sort_file.cc)
target_link_libraries(sort_file PRIVATE riffle::riffle)
