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
void sandbox_write(const char *name, Bytes contents);
void sandbox_write_network(const char *name, const char *json);
Bytes sandbox_read(const char *name);
const char *sandbox_text(const char *name);

// It lasts until the sandbox closes.
const cJSON *parse_json(const char *text);

// Members by a path such as "counters.axi0_rd_beats" or "points.0.npu". A missing one fails the test.
const cJSON *json_at(const cJSON *root, const char *path);
double number_at(const cJSON *root, const char *path);
const char *text_at(const cJSON *root, const char *path);
