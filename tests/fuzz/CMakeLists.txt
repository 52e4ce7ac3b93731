# Of the commands and the pipelines it takes only the files that parse, since instrumented code compiles slowly.
add_executable(bitsift_fuzz)
bitsift_folder(bitsift_fuzz binary.cpp libfuzzer.cpp text.cpp ../support/scratch.cpp
  ../../cli/key_options.cpp ../../cli/options.cpp ../../cli/values.cpp ../../datagen/quantity.cpp
  ../../pipelines/ring.cpp ../../pipelines/sharding/node_list.cpp)
target_link_libraries(bitsift_fuzz PRIVATE bitsift_host)
target_link_options(bitsift_fuzz PRIVATE -fsanitize=fuzzer)

# It parses nothing, and clang takes minutes to instrument its unrolled rounds.
set_source_files_properties(${PROJECT_SOURCE_DIR}/kernels/cpu/md5.cpp TARGET_DIRECTORY bitsift_kernels
  PROPERTIES COMPILE_OPTIONS -fno-sanitize=all)
