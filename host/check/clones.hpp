// Marks a loop that is compiled for each instruction set, and chosen as the program loads. The
// build fuses no multiply with an add here, so every copy gives the same bits.
#pragma once

#ifdef __x86_64__
#define ADVEST_CLONED __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define ADVEST_CLONED
#endif
