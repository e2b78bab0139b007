// `verify PROGRAM.bpte`: runs the tests that an ExecuTorch program was bundled with.
#pragma once

#include "viz/request/subject.h"

bool verify_bundle(Arena *arena, const Arguments *arguments, const Subject *program, Error *error);
