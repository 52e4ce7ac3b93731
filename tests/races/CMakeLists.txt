# The tests whose threads share something. The linker takes plain_threads.cpp before the library's own threads.
file(GLOB support ../support/*.cpp)
add_executable(bitsift_races)
bitsift_folder(bitsift_races plain_threads.cpp sharing_test.cpp ${support}
  ../host/saved_test.cpp ../kernels/cells_test.cpp ../pipelines/cluster_test.cpp ../pipelines/counting_test.cpp
  ../pipelines/planes_test.cpp ../pipelines/records_test.cpp ../pipelines/sets_test.cpp)
target_link_libraries(bitsift_races PRIVATE bitsift_pipelines GTest::gmock GTest::gtest_main)
gtest_discover_tests(bitsift_races DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES
  TEST_FILTER "-Counting*:*CountingForms*:*Weighted*")  # slow, and they share nothing that the others do not
