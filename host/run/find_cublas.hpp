// Looks for cuBLAS where the system's loader does not.
#pragma once

#include <string>

namespace advest {

// Tries the library path, the CUDA Toolkit and pip's `nvidia` packages, in that order. The back end
// then gets the copy that this has loaded. Returns what is wrong, or nothing.
std::string find_cublas();

}  // namespace advest
