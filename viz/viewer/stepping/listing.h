// Steps and commands as text, and searching that text.
#pragma once

#include "viz/viewer/stepping/cursor.h"

const char *step_heading(Arena *arena, const Inference *inference, int index); // its layer: "3 CONV_2D 'stem'"
const char *step_name(const Inference *inference, int index);                  // "CONV", "DMA_WAIT", "CPU"
const char *step_brief(Arena *arena, const Inference *inference, int index);   // "49×10×1 → 25×5×64"
const char *step_detail(Arena *arena, const Inference *inference, int index);  // as disasm sums it up

// What the step does, for someone who is new to the NPU.
const char *step_explanation(Arena *arena, const Inference *inference, int index);

// Which part of which tensor of the source a kernel operation writes. It is empty if nothing was compared.
const char *step_counterpart(Arena *arena, const Inference *inference, int index, bool with_name);

// For the step that writes the first mismatch, a line on earlier operators that could be its cause. Otherwise empty.
const char *step_suspects(Arena *arena, const Inference *inference, int index);

const char *extent_label(Arena *arena, Extent extent); // "49×10×1"

// A register's fields, with addresses in hexadecimal and with units: "1,600 B", "1395864371 >> 38 = 0.00508".
const char *register_text(Arena *arena, const NpuConfig *npu, const RegisterFile *registers, int id, uint64_t raw);

typedef struct {
    const char *name, *value, *help;
} CommandLine;

// `registers` are those at the end of the command's step.
CommandLine command_line(Arena *arena, const Inference *inference, const Stream *stream, const RegisterFile *registers,
                         int word);

// The nearest command, operation or operator beyond `from` whose text holds `text`, in any letter case. It goes on
// from the other end.
bool listing_search(const Inference *inference, Cursor from, const char *text, int direction, Cursor *found);
