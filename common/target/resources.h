// What a chip has and what it spends: the "capacity" and "energy" objects of a platform file.
#pragma once

#include "common/base/error.h"
#include "common/target/npu_config.h"

// 0 where it is not known.
typedef struct {
    int64_t sram_bytes, flash_bytes;
} Capacity;

// Picojoules. Those of a port are for each byte.
typedef struct {
    bool given;
    double cycle, mac, read[PORT_COUNT], write[PORT_COUNT];
} EnergyCosts;

struct cJSON;

// Both leave the result alone if `object` is NULL.
bool capacity_read(const struct cJSON *object, Capacity *capacity, Error *error);
bool energy_costs_read(const struct cJSON *object, EnergyCosts *costs, Error *error);
