#pragma once

#ifdef __x86_64__
#include <pmmintrin.h>
#endif

namespace wick::compute::cpu {

/// While it lives, OpenMP's threads take numbers under 1e-38 for zero. Weight decay leaves many
/// such weights, and on x86 each product with one takes a hundred times as long.
class WithoutSubnormals {
public:
  WithoutSubnormals() { flush(true); }
  WithoutSubnormals(const WithoutSubnormals&) = delete;
  WithoutSubnormals& operator=(const WithoutSubnormals&) = delete;
  ~WithoutSubnormals() { flush(false); }

private:
  static void flush([[maybe_unused]] bool isOn) {
#ifdef __x86_64__
    constexpr unsigned bits = _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON;
#pragma omp parallel
    _mm_setcsr(isOn ? _mm_getcsr() | bits : _mm_getcsr() & ~bits);
#endif
  }
};

}  // namespace wick::compute::cpu
