#pragma once

/// Before a function: compiles it, with all that it calls, for each width of vector, and lets the
/// loader choose the widest that the processor has.
#if defined(__x86_64__) && !defined(__clang__)
#define WICK_FOR_EACH_VECTOR_WIDTH \
  [[gnu::flatten, gnu::target_clones("avx512f", "avx2", "default")]]
#else
#define WICK_FOR_EACH_VECTOR_WIDTH
#endif
