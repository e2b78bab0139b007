// Drives the built command as a user does: through a shell, in an empty folder of its own.
//
//     TestSuite(run, .init = sandbox_open, .fini = sandbox_close);
//     Test(run, counts) { assert_contains(succeed("npusim run models/kws.json").out, "Cycles"); }
//
// `npusim` is the one in the folder $NPUSIM_BIN, which `make test` sets, and `models` is a link to the project's.
#pragma once

#include "tests/support/support.h"

#include <cjson/cJSON.h>
#include <criterion/criterion.h>
#include <string.h>

typedef struct {
    int status;
    const char *out, *err;
} Outcome;

void sandbox_open(void);
void sandbox_close(void);
Arena *sandbox_arena(void);

Outcome shell(const char *format, ...) PRINTF_LIKE(1);

// These fail the test on any other exit status. The second returns standard error.
Outcome succeed(const char *format, ...) PRINTF_LIKE(1);
const char *fail_with(int status, const char *format, ...) PRINTF_LIKE(2);

// Names are relative to the folder. In a network, ' stands for ".
const char *sandbox_path(const char *name);
void sandbox_write(const char *name, Bytes contents);
void sandbox_write_network(const char *name, const char *json);
Bytes sandbox_read(const char *name);
const char *sandbox_text(const char *name);

// It lasts until the sandbox closes.
const cJSON *parse_json(const char *text);

// What `npusim ARGUMENTS --json -` reports. The command must succeed.
const cJSON *report_of(const char *format, ...) PRINTF_LIKE(1);

// Members by a path such as "counters.axi0_rd_beats" or "points.0.npu". A missing one fails the test.
const cJSON *json_at(const cJSON *root, const char *path);
double number_at(const cJSON *root, const char *path);
const char *text_at(const cJSON *root, const char *path);

// A network that compiles in no time: x is int8 [1,8,8,3] with scale 0.5 and zero point -3, and y is int8 [1,10].
// --ignore-ops MAX_POOL_2D puts a CPU operator between two runs of NPU work.
#define SMALL_NETWORK                                                                                              \
    "{'inputs': [{'name': 'x', 'shape': [1, 8, 8, 3], 'scale': 0.5, 'zero_point': -3}], 'layers': ["               \
    "{'op': 'CONV_2D', 'filters': 16, 'kernel': [3, 3]}, {'op': 'MAX_POOL_2D', 'name': 'pool', 'kernel': [2, 2], " \
    "'stride': 2},"                                                                                                \
    "{'op': 'RESHAPE', 'shape': [1, -1]}, {'op': 'FULLY_CONNECTED', 'name': 'y', 'units': 10}]}"

// sandbox_open, with SMALL_NETWORK as net.json.
void sandbox_open_with_network(void);

void sandbox_write_array(const char *name, DataType type, Shape shape, const void *data);
Tensor sandbox_read_array(const char *name);
