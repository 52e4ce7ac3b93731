# Programs that `./run race-bloom` builds and runs.
add_executable(bloom_rates EXCLUDE_FROM_ALL rates.cpp)
target_link_libraries(bloom_rates PRIVATE bitsift_pipelines OpenMP::OpenMP_CXX)

find_path(BITSIFT_BOOST_BLOOM_DIR boost/bloom.hpp DOC "The headers of Boost 1.90 or later")
if(BITSIFT_BOOST_BLOOM_DIR)
  add_executable(bloom_vs_boost EXCLUDE_FROM_ALL vs_boost.cpp)
  target_link_libraries(bloom_vs_boost PRIVATE bitsift_pipelines)
  target_include_directories(bloom_vs_boost SYSTEM PRIVATE ${BITSIFT_BOOST_BLOOM_DIR})
  target_compile_options(bloom_vs_boost PRIVATE -march=native)  # Boost picks its vectors when it is compiled
else()
  add_custom_target(bloom_vs_boost COMMAND ${CMAKE_COMMAND} -E echo
    "This race needs Boost 1.90 or later: install micromamba, or name its headers in BITSIFT_BOOST_BLOOM_DIR"
    COMMAND ${CMAKE_COMMAND} -E false VERBATIM)
endif()
