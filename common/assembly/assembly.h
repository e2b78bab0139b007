// Command streams as text that people edit. Each operation lists all the registers that it uses, so that it does not
// depend on what comes before it. Names and fields are those of the generation's command table. docs/use/viewer.md has
// the language.
#pragma once

#include "common/image/stream.h"
#include "common/isa/commands.h"

#include <stdio.h>

// The comment for an operation.
typedef const char *OperationRemark(Arena *arena, void *context, int operation);

// Writes the operations that could be decoded, without the lines that name the NPU and the stream.
void assembly_write(FILE *text, const NpuConfig *npu, const Stream *stream, OperationRemark *remark, void *context);

typedef struct {
    int number; // among all the streams of a file
    int line;   // that starts it
    LIST(uint32_t) words;
} AssembledStream;

typedef struct {
    const NpuConfig *npu;
    LIST(AssembledStream) streams;
} AssembledText;

// `npu` is that of the file that the streams are for, or NULL if the text is to name it. Messages start with the line
// and column, as "12:5".
bool assembly_read(Arena *arena, Bytes text, const NpuConfig *npu, AssembledText *assembly, Error *error);

// A command's name in the text. Values there are in real units, so the "_M1" of a register that holds one less is left
// out.
const char *assembly_name(Arena *arena, const CommandInfo *info);

// The field of a branch that holds its target, in bytes, or -1 for any other command.
int branch_target_field(const CommandInfo *info);
