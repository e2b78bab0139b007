#include "common/target/npu_config.h"

#include <stddef.h>
#include <strings.h>

// clang-format off
const NpuConfig npu_configs[NPU_CONFIG_COUNT] = {
    // name           product      word        MACs cores banks micro-block granules       beat bits DMAs
    {"ethos-u55-32",  PRODUCT_U55, 0x00001005, 32,  1,    16,   {1, 1, 4},  2, 4,  4,  4,  8,   32,  1},
    {"ethos-u55-64",  PRODUCT_U55, 0x00001006, 64,  1,    16,   {1, 1, 8},  2, 4,  4,  8,  8,   32,  1},
    {"ethos-u55-128", PRODUCT_U55, 0x00001807, 128, 1,    24,   {1, 2, 8},  4, 8,  8,  12, 8,   32,  1},
    {"ethos-u55-256", PRODUCT_U55, 0x00003008, 256, 1,    48,   {2, 2, 8},  8, 16, 16, 20, 8,   32,  1},
    {"ethos-u65-256", PRODUCT_U65, 0x10003008, 256, 1,    48,   {2, 2, 8},  8, 16, 16, 20, 16,  40,  2},
    {"ethos-u65-512", PRODUCT_U65, 0x10006009, 512, 2,    48,   {2, 2, 8},  8, 16, 16, 20, 16,  40,  2},
};
// clang-format on

const NpuConfig *npu_config_named(const char *name) {
    for (int i = 0; i < NPU_CONFIG_COUNT; i++)
        if (strcasecmp(npu_configs[i].name, name) == 0)
            return &npu_configs[i];
    return NULL;
}

const NpuConfig *npu_config_from_word(uint32_t config_word) {
    for (int i = 0; i < NPU_CONFIG_COUNT; i++)
        if (npu_configs[i].config_word == config_word)
            return &npu_configs[i];
    return NULL;
}
