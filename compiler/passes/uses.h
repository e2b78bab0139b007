// Who reads and writes each buffer, for the passes that rewrite the list of parts.
#pragma once

#include "compiler/passes/builder.h"

typedef enum { SLOT_INPUT, SLOT_INPUT2, SLOT_OUTPUT, SLOT_COUNT } Slot;

typedef struct {
    int part;
    Slot slot;
} Use;

typedef LIST(Use) UseList;

typedef struct {
    UseList readers, writers; // among the NPU's parts
    bool is_interface;        // holds an input or output of the graph
    bool is_variable;
    bool on_cpu; // a CPU operator reads or writes it
} BufferUses;

// Only the parts' views are the passes' to change, so others rely on how such a buffer is laid out.
static inline bool is_pinned(const BufferUses *uses) {
    return uses->is_interface || uses->is_variable || uses->on_cpu;
}

// One for each buffer, with uses in the order of the parts.
BufferUses *find_uses(Arena *scratch, const Program *program);

View *part_view(Part *part, Slot slot);
View *use_view(const Program *program, Use use);

// A removed part keeps its place, so that indices stay good, until sweep_parts.
void remove_part(Part *part);
bool is_removed(const Part *part);
void sweep_parts(Program *program);

// Says that these buffers no longer hold their tensors' bytes. `changed` has a flag for each buffer.
void forget_tensors(Program *program, const bool *changed);

bool has_one_tap(const Part *part);      // no stride, padding or upscaling either
bool is_unscaled_pool(const Part *part); // with one tap, so all that it can do is shift, clamp or look up
bool is_copy(const Part *part);          // it moves elements unchanged

int64_t view_bytes(const View *view);
bool view_is_dense(const View *view);                         // its elements follow each other in order
bool view_is_whole(const Program *program, const View *view); // dense, and all of its buffer

bool is_identity(const Program *program, const Part *part); // a copy of one whole buffer to another, in order
