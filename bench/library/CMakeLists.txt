# What `./run sweep` times the library with.
add_executable(time_library EXCLUDE_FROM_ALL time_library.cpp)
target_link_libraries(time_library PRIVATE bitsift_pipelines)
