add_library(bitsift_kernels STATIC)
bitsift_folder(bitsift_kernels)
target_link_libraries(bitsift_kernels PUBLIC PkgConfig::hwy PkgConfig::xxhash PRIVATE PkgConfig::md OpenMP::OpenMP_CXX)
# Highway 1.0 leaves out its VBMI2 and vector popcount target unless asked. Processors that stop at
# SSSE3 are too rare to compile for.
target_compile_definitions(bitsift_kernels PUBLIC HWY_WANT_AVX3_DL HWY_DISABLED_TARGETS=HWY_SSSE3)
if(BITSIFT_SANITIZE)
  # Its unrolled rounds take minutes to instrument.
  set_source_files_properties(cpu/md5.cpp PROPERTIES COMPILE_OPTIONS -O0)
endif()

if(BITSIFT_THRUST_DIR)
  set_source_files_properties(gpu/device_omp.cpp PROPERTIES COMPILE_OPTIONS "-isystem;${BITSIFT_THRUST_DIR}")
  target_compile_definitions(bitsift_kernels PUBLIC BITSIFT_HAS_THRUST_OMP)
else()
  set_source_files_properties(gpu/device_omp.cpp PROPERTIES HEADER_FILE_ONLY ON)
endif()

if(BITSIFT_CUDA AND CMAKE_CUDA_COMPILER)
  # A target of its own keeps the host compiler's warning and sanitizer flags away from nvcc. The runtime is
  # static, so the program starts with or without a driver.
  add_library(bitsift_cuda STATIC gpu/device.cu)
  target_include_directories(bitsift_cuda PRIVATE ${PROJECT_SOURCE_DIR})
  set_target_properties(bitsift_cuda PROPERTIES CUDA_RUNTIME_LIBRARY Static)
  target_compile_options(bitsift_cuda PRIVATE
    -std=c++20  # which CMake knows for CUDA only from 3.25.2
    -Xptxas=--minnctapersm=1,--override-directive-values  # or it spills registers to fit more blocks
    -Xptxas=--warn-on-spills,--warn-on-local-memory-usage
    $<$<BOOL:${BITSIFT_WERROR}>:--Werror=all-warnings>)
  target_link_libraries(bitsift_kernels PRIVATE bitsift_cuda)
  target_compile_definitions(bitsift_kernels PUBLIC BITSIFT_HAS_CUDA)
endif()
