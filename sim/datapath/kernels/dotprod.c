// The kernels for AArch64 with the dot-product extension.

// GCC inlines nothing that was declared for another processor, so its target must cover the headers too.
#if defined(__aarch64__) && !defined(__clang__)
#pragma GCC push_options
#pragma GCC target("arch=armv8.2-a+dotprod")
#endif

#include "sim/datapath/kernels/kernels.h"

#ifdef __aarch64__
#ifdef __linux__
#include <sys/auxv.h>
#endif

#ifdef __clang__
#define KERNEL static __attribute__((target("dotprod")))
#else
#define KERNEL static
#endif
#define INLINE KERNEL inline __attribute__((always_inline))

#include "sim/datapath/kernels/neon.h"

// Multiplying unsigned bytes by signed ones would need I8MM, which many of these processors lack.
enum { WEIGHT_LAYOUT = WEIGHTS_IN_LANES_OF_SIGNED_BYTES };

// Not vdotq_lane_s32(), which older versions of Clang offer only if the whole file is built for the extension.
INLINE int32x4_t add_dot_products(int32x4_t sums, int32x4_t weights, int32_t four_inputs) {
    __asm__("sdot %0.4s, %1.16b, %2.4b[0]" : "+w"(sums) : "w"(weights), "w"(four_inputs));
    return sums;
}

// All lanes of `inputs` are alike.
INLINE Vector add_products(Vector sums, Vector inputs, Vector weights, int element_bytes) {
    if (element_bytes == 2)
        return add_products_of_halves(sums, inputs, weights);
    return BY_QUARTERS(add_dot_products(sums.quarter[q], weights.quarter[q], inputs.quarter[0][0]));
}

#include "sim/datapath/kernels/vector.inc"

#include "sim/datapath/kernels/shared.inc"

#ifndef __clang__
#pragma GCC pop_options
#endif

static bool has_dot_products(void) {
#if defined(__linux__)
    return getauxval(AT_HWCAP) & HWCAP_ASIMDDP;
#elif defined(__ARM_FEATURE_DOTPROD) // as in any build for macOS
    return true;
#else
    return false;
#endif
}

const Kernels *dotprod_kernels(void) {
    return has_dot_products() ? &kernels : NULL;
}
#else
const Kernels *dotprod_kernels(void) {
    return NULL;
}
#endif
