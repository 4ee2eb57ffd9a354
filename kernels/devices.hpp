// What a model may be compiled for. This header needs no CUDA toolkit.
#pragma once

#include <cstdint>

#include "../engine/math/names.hpp"

struct CUstream_st;

namespace advest {

namespace cpu {

enum class InstructionSet : std::uint8_t { baseline, avx2, avx512 };
constexpr Names<3> names(InstructionSet) { return {"baseline", "avx2", "avx512"}; }

}  // namespace cpu

namespace cuda {

using StreamHandle = CUstream_st*;  // The same type as cudaStream_t.

}  // namespace cuda

}  // namespace advest
