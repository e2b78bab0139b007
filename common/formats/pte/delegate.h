// What ExecuTorch's Ethos-U backend stores for each part of a program that runs on the NPU.
#pragma once

#include "common/formats/pte/pte_file.h"

typedef struct {
    Bytes blob;          // all of it, as named blocks
    Bytes command_block; // within that, with its header and padding
    Bytes payload, weights;
    int64_t scratch_bytes, persistent_bytes;
    Bytes persistent_start; // what the persistent region holds at first; the rest of it is zero
    Bytes inputs, outputs;  // for delegate_operand
    int input_count, output_count;
} PteDelegate;

// Where an input or an output lies in the scratch region.
typedef struct {
    Shape shape;
    int element_bytes;
    int64_t offset;
} DelegateOperand;

// A delegate for another backend is refused by name.
bool delegate_read(const PteFile *file, const FlatRecord *record, PteDelegate *delegate, Error *error);

// The inputs are numbered first, and then the outputs.
bool delegate_operand(const PteDelegate *delegate, int index, DelegateOperand *operand, Error *error);

// The delegate's blob with another driver payload.
Bytes delegate_with_payload(Arena *arena, const PteDelegate *delegate, Bytes payload);

// The value of one of the compiler's options, such as "--memory-mode", as the delegate records it, or NULL.
const char *delegate_flag(Arena *arena, const FlatRecord *record, const char *option);
