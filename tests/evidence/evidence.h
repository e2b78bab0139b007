// The files under tests/evidence, which other programs made. docs/testing.md says what they are.
#pragma once

#include "tests/viz/cli/drive.h"

// sandbox_open, with `evidence` as a link to tests/evidence.
void evidence_open(void);

// The paths in the sandbox that match a shell pattern, up to a NULL. There must be some.
char **evidence_paths(const char *pattern);

// Every file that Vela compiled, as a shell pattern for a generation's folder.
#define VELA_FILES(folder) "evidence/" folder "/*.tflite evidence/" folder "/*.npz"

// Runs `npusim COMMAND` on the input_N.npy of a folder, and compares its outputs with the folder's expected_N.npy.
// Returns the report.
const cJSON *assert_gives_expected(const char *command, const char *folder);
