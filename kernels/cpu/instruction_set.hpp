#pragma once

#include <string_view>

namespace bitsift::cpu {

// The name of the instruction set that the vector kernels run on.
std::string_view instruction_set();

bool has_vector_unit();

#ifdef __x86_64__
// AMD's processors before Zen 3 take hundreds of cycles for that instruction.
inline const bool has_fast_pdep =
    (__builtin_cpu_init(), !__builtin_cpu_is("amdfam15h") && !__builtin_cpu_is("amdfam17h"));
#endif

}  // namespace bitsift::cpu
