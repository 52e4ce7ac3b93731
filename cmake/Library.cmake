# bitsift::bitsift, the library for other programs: one shared library, whose own dependencies stay private.

# Each becomes <bitsift/NAME>, and may include only the others and standard headers.
set(public_headers
  pipelines/answers.hpp pipelines/bitmap.hpp pipelines/bitmap_jobs.hpp pipelines/bitsift.hpp
  pipelines/bloom_filter.hpp pipelines/bloom_jobs.hpp pipelines/jobs.hpp pipelines/planes.hpp pipelines/ring.hpp
  pipelines/sharding.hpp)
# The same, as <bitsift/detail/PATH>: those that users need not name.
set(supporting_headers
  host/bitmap/kinds.hpp host/exception.hpp host/output/byte_sink.hpp host/output/row_format.hpp
  kernels/aggregate.hpp kernels/atomics.hpp kernels/bloom/kinds.hpp kernels/cells.hpp kernels/host_device.hpp
  kernels/key_spec.hpp)

foreach(header IN LISTS public_headers supporting_headers)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
  file(READ ${header} text)
  string(PREPEND header "#include \"")
  foreach(variable text header)
    string(REPLACE "#include \"pipelines/" "#include \"bitsift/" ${variable} "${${variable}}")
    string(REGEX REPLACE "#include \"(host|kernels)/" "#include \"bitsift/detail/\\1/" ${variable} "${${variable}}")
  endforeach()
  string(REPLACE "#include \"" "" header "${header}")
  file(CONFIGURE OUTPUT include/${header} CONTENT "@text@" @ONLY)
endforeach()

# Its code is all in the archives, but a target needs a source.
file(CONFIGURE OUTPUT library.cpp CONTENT "#include <bitsift/bitsift.hpp>\n")
add_library(bitsift_shared SHARED ${PROJECT_BINARY_DIR}/library.cpp)
add_library(bitsift::bitsift ALIAS bitsift_shared)
set_target_properties(bitsift_shared PROPERTIES OUTPUT_NAME bitsift EXPORT_NAME bitsift VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR} INSTALL_RPATH_USE_LINK_PATH ON)
target_compile_features(bitsift_shared PUBLIC cxx_std_20)
target_include_directories(bitsift_shared PUBLIC $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>)
target_link_libraries(bitsift_shared PRIVATE -Wl,--whole-archive bitsift_pipelines -Wl,--no-whole-archive)
# The layers below, and the CUDA runtime, are no part of its interface.
target_link_options(bitsift_shared PRIVATE LINKER:-Bsymbolic-functions
  LINKER:--exclude-libs,libbitsift_host.a:libbitsift_kernels.a:libbitsift_cuda.a:libcudart_static.a)
