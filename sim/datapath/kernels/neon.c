// The kernels for any AArch64 processor.
#include "sim/datapath/kernels/kernels.h"

#ifdef __aarch64__
#define KERNEL static
#define INLINE static inline __attribute__((always_inline))

#include "sim/datapath/kernels/neon.h"

enum { WEIGHT_LAYOUT = WEIGHTS_IN_LANES };

INLINE Vector add_products(Vector sums, Vector inputs, Vector weights, int element_bytes) {
    (void)element_bytes;
    return add_products_of_halves(sums, inputs, weights);
}

#include "sim/datapath/kernels/vector.inc"

#include "sim/datapath/kernels/shared.inc"

const Kernels *neon_kernels(void) {
    return &kernels;
}
#else
const Kernels *neon_kernels(void) {
    return NULL;
}
#endif
