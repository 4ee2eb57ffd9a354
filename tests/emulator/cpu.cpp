// What shares out the CPU's work, for a sanitiser to watch.
// NOLINTBEGIN(bugprone-suspicious-include)
#include "kernels/catalog.cpp"
#include "kernels/cpu/accumulator.cpp"
#include "kernels/cpu/backend.cpp"
#include "kernels/cpu/fit.cpp"
#include "kernels/cpu/pool.cpp"
// NOLINTEND(bugprone-suspicious-include)
