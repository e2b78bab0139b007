// An NPU: its geometry and its timing parameters. The real ones are in models/npus; npu_file.h reads a user's own.
#pragma once

#include "common/target/parameters.h"

#include <stdbool.h>
#include <stdint.h>

enum {
    REGION_CONSTANTS,
    REGION_ARENA,
    REGION_CACHE,
    REGION_INPUTS,
    REGION_OUTPUTS,
    REGION_PERSISTENT,
    REGION_COUNT = 8
};
enum { PORT_COUNT = 2, MAX_CORES = 2, BANK_BYTES = 1024, BRICK_DEPTH = 16, ADDRESS_ALIGNMENT = 16 };

typedef struct {
    int32_t height, width, depth;
} Extent;

// NPUs of one generation have the same commands and units. The Ethos-U65 is of the U55's.
typedef enum { GENERATION_U55, GENERATION_U85, GENERATION_COUNT } GenerationId;
typedef enum { PRODUCT_U55, PRODUCT_U65, PRODUCT_U85, PRODUCT_COUNT } Product;

typedef struct {
    const char *name; // for people: "ethos-u55-128", or "my-npu (uncalibrated)"
    const char *spec; // what npu_from_spec turns back into this NPU: a real one's name, or else JSON
    bool is_custom;   // a user's own: no chip runs its code, and no measurement backs its cycles
    GenerationId generation;
    Product product;
    uint32_t config_word;
    int macs; // per cycle, all cores together
    int cores;
    Extent micro_block; // of a convolution; the U85 has others too
    // The U55's generation:
    int banks;                                                                        // per core
    int input_granule, input32_granule, accumulator32_granule, accumulator40_granule; // in banks
    // The U85:
    int decoders; // of standard weights
    int input_buffer_bytes, accumulator_bytes, chain_buffer_bytes, output_buffer_bytes;
    int sram_ports, ext_ports;
    // All:
    int beat_bytes, address_bits, dmas_in_flight;
    int open_reads, open_writes; // on one port, with the AXI_LIMIT registers at their largest, as the driver sets them
    float parameters[PARAMETER_COUNT];
} NpuConfig;

// The real NPUs, by product and then by size. The build makes this table from models/npus.
extern const NpuConfig npu_configs[];
extern const int npu_config_count;
enum { NPUS_BEFORE_U85 = 6 }; // the U55s and U65s, which come first

// Both give NULL if there is no such real NPU.
const NpuConfig *npu_config_named(const char *name);
const NpuConfig *npu_config_from_word(uint32_t config_word);

// Two readings of one description are one NPU, so pointers do not tell.
bool npu_same(const NpuConfig *a, const NpuConfig *b);

// Negative if `a` is the smaller, positive if `b` is: by MACs, then by product, then by SHRAM.
int npu_compare_sizes(const NpuConfig *a, const NpuConfig *b);

const char *product_name(Product product); // "U55"
