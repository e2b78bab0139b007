// From the words of a command stream to its operations.
#pragma once

#include "common/isa/commands.h"
#include "common/isa/operation.h"

// A place in a stream. Start it with the first three members.
typedef struct {
    const NpuConfig *npu;
    const uint32_t *words;
    int word_count;
    int position; // of the next command; a caller may move it
    RegisterFile registers;
    struct {
        int links; // so far; 0 if no chain is open
        FeatureMap result;
        uint8_t blockdep;
    } chain;
} StreamReader;

// Reads on to the next command that issues an operation, and fills in a zeroed one. It fails as decode_stream does.
bool decode_next(StreamReader *reader, Operation *operation, Error *error);

// Decodes up to and including the first STOP that no branch passes over, as if no branch were taken.
// What an operation does not use is left 0, whatever the registers hold.
//
// An ERROR_CHECK that starts "word 12 (CONV)" reports an unknown command, one that this NPU lacks, a reserved value in
// a register that is used, a broken chain, or a missing STOP; `operations` then holds those that came before. Values
// that fit their fields but break the hardware's limits are left to the checker.
bool decode_stream(Arena *arena, const NpuConfig *npu, const uint32_t *words, int word_count, OperationList *operations,
                   Error *error);

// The place in a decoded stream of the operation that this word sets a register for, or issues.
int operation_at_word(const OperationList *operations, int word);

// Marks the registers that the operation reads.
void registers_used(const NpuConfig *npu, const Operation *operation, bool used[MAX_COMMANDS]);
