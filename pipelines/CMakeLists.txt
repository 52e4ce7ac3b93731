add_library(bitsift_pipelines STATIC)
bitsift_folder(bitsift_pipelines)
target_link_libraries(bitsift_pipelines PUBLIC bitsift_host PRIVATE TBB::tbb OpenMP::OpenMP_CXX)
if(BITSIFT_SANITIZE)
  # oneTBB 2021 casts a flow graph's task after destroying it.
  set_source_files_properties(engine/ordered_flow.cpp PROPERTIES COMPILE_OPTIONS -fno-sanitize=vptr)
  # Alone in their objects, these give way to tests/races/plain_threads.cpp.
  set_source_files_properties(engine/ordered_flow.cpp engine/thread_team.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endif()
