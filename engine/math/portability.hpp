// The few words that differ between g++ and nvcc.
#pragma once

// ADVEST_HOST_OR_DEVICE comes before a function template whose callees are for the host alone or
// the device alone, depending on its arguments. ADVEST_FLATTEN inlines a model's formula into its
// caller, which lets the compiler drop derivatives that are zero. ADVEST_PURE_CALL is for a long
// function of its arguments' values alone, whose call is dropped if its result is not used.
// ADVEST_CALL is for a step of the default method. nvcc would inline them all, and take minutes.
#ifdef __CUDACC__
#define ADVEST_HD __host__ __device__
#define ADVEST_INLINE __host__ __device__ __forceinline__
#define ADVEST_OUTLINE __host__ __device__ __noinline__
#define ADVEST_CALL __host__ __device__ __noinline__
#define ADVEST_DEVICE_CALL __device__ __noinline__
#define ADVEST_PURE_CALL __host__ __device__ __noinline__ __attribute__((const))
#define ADVEST_HOST_OR_DEVICE _Pragma("nv_exec_check_disable")
#define ADVEST_FLATTEN
#else
#define ADVEST_HD
#define ADVEST_INLINE [[gnu::always_inline]] inline
#define ADVEST_OUTLINE [[gnu::noinline]]
#define ADVEST_CALL
#define ADVEST_DEVICE_CALL [[gnu::noinline]]
#define ADVEST_PURE_CALL [[gnu::noinline, gnu::flatten, gnu::const]]
#define ADVEST_HOST_OR_DEVICE
#define ADVEST_FLATTEN __attribute__((always_inline, flatten))
#endif

// Per-sample loops must unroll, or their arrays leave the registers.
#if defined(__CUDA_ARCH__)
#define ADVEST_UNROLL _Pragma("unroll")
#elif defined(__CUDACC__) || defined(__clang__)
#define ADVEST_UNROLL
#else
#define ADVEST_UNROLL _Pragma("GCC unroll 64")
#endif

// ADVEST_UNROLL_ON_GPU is for loops that have a fixed length on a GPU, but not on a CPU. A solver's
// longer loops must not unroll, or their loads crowd a GPU thread's registers.
#ifdef __CUDA_ARCH__
#define ADVEST_UNROLL_ON_GPU _Pragma("unroll")
#define ADVEST_ROLLED _Pragma("unroll 1")
#else
#define ADVEST_UNROLL_ON_GPU
#define ADVEST_ROLLED
#endif

// Nor must a loop around a whole formula, or the build would take minutes.
#if defined(__CUDACC__) || defined(__clang__)
#define ADVEST_ROLLED_EVERYWHERE ADVEST_ROLLED
#else
#define ADVEST_ROLLED_EVERYWHERE _Pragma("GCC unroll 1")
#endif

namespace advest {

// Whether this code is being compiled for a GPU.
#ifdef __CUDA_ARCH__
inline constexpr bool on_device = true;
#else
inline constexpr bool on_device = false;
#endif

}  // namespace advest
