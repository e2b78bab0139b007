// The files under tests/evidence, which other programs made. docs/internals/testing.md says what they are.
#pragma once

#include "tests/viz/cli/drive.h"

// Makes `name` in the sandbox a link to a folder.
void evidence_link(const char *name, const char *folder);

// sandbox_open, with `evidence` as a link to tests/evidence.
void evidence_open(void);

// The paths in the sandbox that match a shell pattern, up to a NULL. There must be some.
char **evidence_paths(const char *pattern);

// Runs `npusim COMMAND` on the input_N.npy of a folder. Each output may differ from the folder's expected_N.npy by
// `tolerance` steps. Returns the report.
const cJSON *assert_gives_expected(const char *command, const char *folder, int tolerance);

// A shell pattern for the compiled files in a folder of tests/evidence.
#define COMPILED_FILES(folder) "evidence/" folder "/*.tflite evidence/" folder "/*.npz"

// Each file, named NETWORK.NPU and then perhaps a variant, must run without a hazard and give TFLite's outputs.
void assert_compiled_files_hold(const char *pattern);

void sandbox_write_json(const char *name, const cJSON *document);
