# Builds `target` from the sources given, or else from every one below the current folder, with the project's flags.
function(bitsift_folder target)
  set(sources ${ARGN})
  if(NOT sources)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  endif()
  target_sources(${target} PRIVATE ${sources})
  target_include_directories(${target} PUBLIC ${PROJECT_SOURCE_DIR})
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_compile_options(${target} PRIVATE
    -Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion -Wno-missing-field-initializers
    $<$<BOOL:${BITSIFT_WERROR}>:-Werror>)
  if(BITSIFT_SANITIZE)
    target_compile_options(${target} PUBLIC -fsanitize=${BITSIFT_SANITIZE} -fno-sanitize-recover=all)
    target_link_options(${target} PUBLIC -fsanitize=${BITSIFT_SANITIZE})
    target_compile_definitions(${target} PUBLIC BITSIFT_SANITIZED)
  endif()
endfunction()
