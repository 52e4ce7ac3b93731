find_package(GTest REQUIRED)

add_executable(bitsift_tests)
bitsift_folder(bitsift_tests)
target_link_libraries(bitsift_tests PRIVATE bitsift_cli bitsift_bench GTest::gmock GTest::gtest_main)
target_compile_definitions(bitsift_tests PRIVATE BITSIFT_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
if(BITSIFT_SANITIZE STREQUAL "address,undefined")
  # Checking the tests' own code would double their build. What they call is still checked.
  target_compile_options(bitsift_tests PRIVATE -fno-sanitize=all)
endif()
add_dependencies(bitsift_tests bitsift)  # the tests run the one that is beside them
if(TARGET bitsift-mpi)
  add_dependencies(bitsift_tests bitsift-mpi)
endif()

include(GoogleTest)
gtest_discover_tests(bitsift_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES
  # Tests run side by side, so an idle OpenMP thread must not spin.
  PROPERTIES ENVIRONMENT OMP_WAIT_POLICY=passive)

set_source_files_properties(races/plain_threads.cpp PROPERTIES HEADER_FILE_ONLY ON)
if(BITSIFT_SANITIZE STREQUAL "thread")
  add_subdirectory(races)
endif()

option(BITSIFT_FUZZ "Build bitsift_fuzz; needs clang, and fuzzer-no-link in BITSIFT_SANITIZE" OFF)
if(BITSIFT_FUZZ)
  add_subdirectory(fuzz)
endif()
