#include "viz/viewer/stepping/element_text.h"

#include <inttypes.h>
#include <math.h>

static const char *source_element(Arena *arena, const Inference *inference, const Match *match, Element at) {
    const Tensor *tensor = &model_entry(inference->recording->source)->tensors.items[match->tensor];
    return arena_printf(arena, "\nIn the source: %s of '%s'",
                        element_label(arena, &tensor->shape, source_element_at(inference, match, at)), tensor->name);
}

static const char *output_notes(Arena *arena, const Debugger *debugger, Element at, double value) {
    const StepInfo *step = debugger_step(debugger);
    const char *text = "";
    double expected, real;
    if (reference_value(debugger->inference, debugger->cursor.step, at, &expected, &real)) {
        text = expected == value ? arena_printf(arena, "\nEquals the reference, and stands for %.5g", real)
                                 : arena_printf(arena, "\nWRONG: the reference has %.0f", expected);
        text = arena_printf(arena, "%s%s", source_element(arena, debugger->inference, step->match, at), text);
    }
    if (debugger->operands.scales) {
        const ChannelScale *record = &debugger->operands.scales[at.c];
        text = arena_printf(arena, "%s\nIts channel has bias %" PRId64 " and scale %.4g", text, record->bias,
                            ldexp(record->scale.multiplier, -record->scale.shift));
    }
    Volume before = debugger->operands.volumes[OPERAND_OUTPUT];
    before.memory = history_memory(debugger->inference->recording->history, MEMORY_NOW, step->at.stream);
    if (!debugger_has_written(debugger, at))
        text = arena_printf(arena, "%s\nNot written yet: memory holds %.0f", text, volume_value(&before, 0, at));
    return text;
}

const char *element_text(Arena *arena, const Debugger *debugger, KernelOperand role, int32_t filter, Element at) {
    const Volume *volume = &debugger->operands.volumes[role];
    const StepInfo *step = debugger_step(debugger);
    double value = volume_value(volume, filter, at);
    if (!box_holds((Box){.extent = volume->extent}, at))
        return "Padding\nThe NPU supplies it and reads no memory for it";
    if (volume->is_weights)
        return arena_printf(arena, "Weight %.0f\nKernel row %d, column %d, from input channel %d to output channel %d",
                            value, at.y, at.x, at.c, volume->is_depthwise ? at.c : filter);
    const char *text = arena_printf(arena, "%s[y %d, x %d, c %d] = %.10g", volume->title, at.y, at.x, at.c, value);
    if (!volume->memory)
        return text;
    Place place = element_place(step, &volume->map, at);
    if (isnan(value) || place.store == NO_STORE)
        return "Nothing is stored here";
    if (!step_is_kernel(step))
        text = arena_printf(arena, "Byte %" PRId64 " = 0x%02x",
                            place.offset - element_place(step, &volume->map, (Element){0}).offset, (unsigned)value);
    text = arena_printf(arena, "%s\nAt %s 0x%" PRIx64, text,
                        debugger->inference->compiled->stores.items[place.store].name, (uint64_t)place.offset);
    if (!step_is_kernel(step))
        return text;
    text = arena_printf(arena, "%s, zero point %d", text, volume->map.zero_point);
    return role == OPERAND_OUTPUT ? arena_printf(arena, "%s%s", text, output_notes(arena, debugger, at, value)) : text;
}
