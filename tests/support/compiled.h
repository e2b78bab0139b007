// For testing a pass on a network written in the test. A helper that finds a fault fails the test with the reason.
#pragma once

#include "compiler/compiler.h"
#include "compiler/ir/options.h"
#include "compiler/ir/program.h"
#include "tests/support/support.h"

// The default target for an NPU (NULL: ethos-u55-128), with one pass switched off (NULL: none).
CompileOptions test_options(Arena *arena, const char *accelerator, const char *disabled_pass);

// What the passes make of a model.
Program test_program(Arena *arena, const Model *model, const CompileOptions *options);

Compilation test_compilation(Arena *arena, const Model *model, const CompileOptions *options);

int count_parts(const Program *program, OperationKind kind); // on the NPU

// Compiles, simulates and compares with the reference, on random and on extreme inputs. CPU operators are allowed.
void assert_exact(Arena *arena, const Model *model, const CompileOptions *options);

// What assert_exact would fail with, or NULL.
const char *find_fault(Arena *arena, const Model *model, const CompileOptions *options);

// assert_exact for a JSON network given as to test_model_printf, all of which must run on the default NPU. Both return
// the number of parts.
int assert_on_npu(const char *format, ...) PRINTF_LIKE(1);
int assert_on_npu_without(const char *disabled_pass, const char *format, ...) PRINTF_LIKE(2);

// Some operator must stay on the CPU, for a reason that contains `reason`.
void assert_on_cpu(const char *reason, const char *format, ...) PRINTF_LIKE(2);
