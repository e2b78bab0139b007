// The words of one line of assembly, and the fields that they give a command.
#pragma once

#include "common/base/list.h"
#include "common/isa/commands.h"

typedef struct {
    const char *text;
    int line, column; // from 1
} AsmWord;

// A command's name and each field, and one more so that a word too many can be pointed at.
enum { MAX_LINE_WORDS = MAX_FIELDS + 2 };

typedef struct {
    AsmWord words[MAX_LINE_WORDS];
    int count;
} AsmLine;

// Cuts the next line out of `*rest`, which is NULL after the last.
AsmLine asm_next_line(char **rest, int number);

// For `return FAIL_AT(error, word, ...)`.
#define FAIL_AT(error, word, ...) ((void)FAIL(error, __VA_ARGS__), FAIL_IN(error, "%d:%d", (word).line, (word).column))

// Turns the words after a command's name into its raw value. `is_signed` is for a FIELD_ELEMENT. A branch's target is
// left 0, and its label put in `*label`.
bool asm_parse_fields(Arena *arena, const NpuConfig *npu, const CommandInfo *info, const AsmLine *line, bool is_signed,
                      uint64_t *raw, AsmWord *label, Error *error);
