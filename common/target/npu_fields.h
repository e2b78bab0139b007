// The keys of an NPU file, and the values that they may have. docs/formats.md describes them.
#pragma once

#include "common/formats/json.h"
#include "common/target/npu_config.h"

// A whole number of NpuConfig. The timing parameters are in parameter_rows.
typedef struct {
    const char *key, *member; // in JSON and in C
    size_t offset;
    unsigned generations; // a bit for each that has the key
    int least, most;
    bool is_power_of_two;
} NpuField;

extern const NpuField npu_fields[];
extern const int npu_field_count;
extern const char *const product_keys[PRODUCT_COUNT]; // "u55"

static inline bool npu_has_field(const NpuConfig *npu, const NpuField *field) {
    return field->generations >> npu->generation & 1;
}

static inline bool npu_has_parameter(const NpuConfig *npu, Parameter parameter) {
    return parameter_rows[parameter].generations >> npu->generation & 1;
}

int npu_field_value(const NpuConfig *npu, const NpuField *field);

// Keys that `root` lacks are as in `base`; without a base, it needs them all. `name` and `config_word` are as the file
// gives them, or zero, and `spec` is left to the caller.
bool npu_read_fields(Arena *arena, const cJSON *root, const NpuConfig *base, NpuConfig *npu, Error *error);

// JSON that needs no base.
const char *npu_write_fields(Arena *arena, const NpuConfig *npu);
