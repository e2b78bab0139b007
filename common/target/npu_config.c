#include "common/target/npu_config.h"

#include <string.h>
#include <strings.h>

const NpuConfig npu_configs[] = {
#include "models/npus.inc"
};

const int npu_config_count = sizeof npu_configs / sizeof *npu_configs;

const NpuConfig *npu_config_named(const char *name) {
    for (int i = 0; i < npu_config_count; i++)
        if (strcasecmp(npu_configs[i].name, name) == 0)
            return &npu_configs[i];
    return NULL;
}

const NpuConfig *npu_config_from_word(uint32_t config_word) {
    for (int i = 0; i < npu_config_count; i++)
        if (npu_configs[i].config_word == config_word)
            return &npu_configs[i];
    return NULL;
}

bool npu_same(const NpuConfig *a, const NpuConfig *b) {
    return strcmp(a->spec, b->spec) == 0;
}

int npu_compare_sizes(const NpuConfig *a, const NpuConfig *b) {
    if (a->macs != b->macs)
        return a->macs - b->macs;
    return a->product != b->product ? (int)a->product - (int)b->product : a->banks * a->cores - b->banks * b->cores;
}
