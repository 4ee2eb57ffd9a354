// What the host asks of the current GPU and of cuBLAS, before it gives them any work.
#pragma once

namespace advest {

// The defaults are an H100 SXM's.
struct CardTraits {
  int multiprocessors = 132;
  int double_slowdown = 2;       // Against single precision.
  bool has_machine_code = true;  // If not, the driver must compile the kernels.
};

// Only after cuda::find_device has succeeded.
CardTraits card_traits();

// The N of the libcublas.so.N that this build needs.
int cublas_version();
// Whether that file is on the library path, or already loaded.
bool can_open_cublas();

}  // namespace advest
