#include "viz/viewer/stepping/listing.h"

#include "common/base/integers.h"
#include "common/isa/buffers.h"
#include "common/isa/decoder.h"
#include "viz/report/operation_text.h"
#include "viz/report/terminal.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

const char *step_heading(Arena *arena, const Inference *inference, int index) {
    const StepInfo *step = &inference->steps.items[index];
    if (step->layer != NO_LAYER_INDEX)
        return layer_label(arena, &inference->recording->layers, step->layer);
    return step->stream ? "Words that cannot be decoded" : "No operators";
}

const char *step_name(const Inference *inference, int index) {
    const StepInfo *step = &inference->steps.items[index];
    return step->operation ? operation_name(step->operation->kind) : step->stream ? "ILLEGAL" : "CPU";
}

const char *extent_label(Arena *arena, Extent extent) {
    return arena_printf(arena, "%d×%d×%d", extent.height, extent.width, extent.depth);
}

static const char *first_shape(Arena *arena, const Graph *graph, const IntList *tensors) {
    bool present = tensors->count > 0 && tensors->items[0] != NO_TENSOR;
    return present ? shape_text(arena, &graph->tensors.items[tensors->items[0]].shape) : "nothing";
}

const char *step_brief(Arena *arena, const Inference *inference, int index) {
    const StepInfo *step = &inference->steps.items[index];
    const Operation *operation = step->operation;
    if (step->cpu)
        return arena_printf(arena, "→ %s", first_shape(arena, inference->compiled->graph, &step->cpu->outputs));
    if (step_is_kernel(step))
        return operation->ofm.is_chained  ? "→ chain"
               : operation->ofm.is_absent ? "→ sums"
                                          : arena_printf(arena, "→ %s", extent_label(arena, operation->ofm.extent));
    if (operation && operation->kind == OPERATION_DMA)
        return bytes_text(arena, operation->dma.source.length);
    bool waits = operation && (operation->kind == OPERATION_DMA_WAIT || operation->kind == OPERATION_KERNEL_WAIT);
    return waits ? arena_printf(arena, "%d", operation->parameter) : "";
}

const char *step_detail(Arena *arena, const Inference *inference, int index) {
    const StepInfo *step = &inference->steps.items[index];
    const Graph *graph = inference->compiled->graph;
    if (step->cpu)
        return arena_printf(arena, "%s -> %s", first_shape(arena, graph, &step->cpu->inputs),
                            first_shape(arena, graph, &step->cpu->outputs));
    return step->operation ? operation_text(arena, inference->compiled->npu, step->operation)
           : step->stream  ? step->stream->fault
                           : "";
}

static const char *window_explanation(Arena *arena, const Operation *operation) {
    const Window *y = &operation->arithmetic.y, *x = &operation->arithmetic.x;
    const char *window = arena_printf(arena, "a %d×%d window", y->taps, x->taps);
    const char *moves =
        y->stride * x->stride == 1 ? "" : arena_printf(arena, " The stride is %d×%d.", y->stride, x->stride);
    const char *channels = counted_text(arena, operation->ifm.extent.depth, "input channel");
    switch (operation->kind) {
    case OPERATION_CONV:
        return arena_printf(arena, "Each output is %s of %s times the weights, summed with a bias and rescaled.%s",
                            window, channels, moves);
    case OPERATION_DEPTHWISE:
        return arena_printf(arena,
                            "Each output is %s of its own channel times the weights, summed with a bias and "
                            "rescaled.%s",
                            window, moves);
    case OPERATION_MATMUL:
        return arena_printf(arena, "Each output is %s times a row of the second input, summed and rescaled.", channels);
    case OPERATION_NULL_POOL:
        return "Each output is its accumulator, rescaled. It reads no window.";
    case OPERATION_ARGMAX_X:
    case OPERATION_ARGMAX_Y:
        return arena_printf(arena, "Each output is the place of the largest value in %s of its own channel.", window);
    case OPERATION_RESIZE_BILINEAR:
        return "Each output blends the four inputs around its place.";
    case OPERATION_RESIZE_NEAREST:
    case OPERATION_RESIZE_REPLICATE:
        return "Each output is the input nearest to its place.";
    case OPERATION_REDUCE_SUM:
        return arena_printf(arena, "Each output is the sum of %s at one place, rescaled.", channels);
    default:
        if (y->taps == 1 && x->taps == 1)
            return arena_printf(arena, "A 1×1 pool copies each input, and may rescale it or look it up in a table.%s",
                                moves);
        return arena_printf(arena, "Each output is the %s of %s of its own channel.%s",
                            operation->kind == OPERATION_MAX_POOL                      ? "largest"
                            : operation->kind == OPERATION_MIN_POOL                    ? "smallest"
                            : divides_by_taps(operation->kind, &operation->arithmetic) ? "average"
                                                                                       : "rescaled sum",
                            window, moves);
    }
}

static const char *span_place(Arena *arena, const Inference *inference, const Stream *stream, Span span) {
    Place place = span.region == REGION_INTERNAL ? (Place){.store = NO_STORE} : stream->regions[span.region];
    const char *name = place.store != NO_STORE          ? inference->compiled->stores.items[place.store].name
                       : span.region == REGION_INTERNAL ? internal_memory_name(inference->compiled->npu)
                                                        : arena_printf(arena, "region %d", span.region);
    return arena_printf(arena, "%s 0x%" PRIx64, name, (uint64_t)(place.offset + span.offset));
}

static const char *kernel_explanation(Arena *arena, const Operation *operation) {
    if (!is_elementwise(operation->kind))
        return window_explanation(arena, operation);
    return arena_printf(
        arena, "Each output is the %s of the input at the same place%s.", operation_name(operation->kind),
        operation->arithmetic.uses_scalar ? arena_printf(arena, " and the scalar %d", operation->arithmetic.scalar)
        : is_binary(operation->kind)      ? " and the second input"
                                          : "");
}

// What the operation takes from the one before it, or hands to the next, without memory.
static const char *hand_over_explanation(const Operation *operation) {
    if (operation->ofm.is_chained)
        return continues_chain(operation) ? " It hands its result on along a chain."
                                          : " It starts a chain, and writes no memory.";
    if (continues_chain(operation))
        return " It ends a chain.";
    if (operation->ofm.is_absent)
        return " Its sums stay in the accumulators for the next operation.";
    return operation->arithmetic.start == START_KEPT ? " It adds to the sums that the operation before it left." : "";
}

const char *step_explanation(Arena *arena, const Inference *inference, int index) {
    const StepInfo *step = &inference->steps.items[index];
    const Operation *operation = step->operation;
    if (!operation)
        return step->cpu ? "This operator runs on the CPU, so it takes none of the NPU's cycles."
                         : step_detail(arena, inference, index);
    if (is_kernel_operation(operation->kind))
        return arena_printf(arena, "%s%s", kernel_explanation(arena, operation), hand_over_explanation(operation));
    switch (operation->kind) {
    case OPERATION_DMA:
        return arena_printf(arena, "The DMA copies %s%s from %s to %s, while later operations go ahead.",
                            operation->dma.dimensions > 1 ? "rows of " : "",
                            bytes_text(arena, operation->dma.source.length),
                            span_place(arena, inference, step->stream, operation->dma.source),
                            span_place(arena, inference, step->stream, operation->dma.destination));
    case OPERATION_DMA_WAIT:
    case OPERATION_KERNEL_WAIT:
        return arena_printf(arena, "Control parses no further until at most %d %s unfinished.", operation->parameter,
                            operation->kind == OPERATION_DMA_WAIT ? "DMA copies are" : "kernel operations are");
    case OPERATION_STOP:
        return "The stream ends: the NPU finishes its work and interrupts the CPU.";
    case OPERATION_IRQ:
        return "The NPU interrupts the CPU and carries on.";
    case OPERATION_PMU_MASK:
        return "This switches the performance counters on or off.";
    case OPERATION_BRANCH:
        return "Control continues at another command.";
    default:
        return "Control continues at another command if bit 0 of the last output is set.";
    }
}

const char *step_counterpart(Arena *arena, const Inference *inference, int index, bool with_name) {
    const StepInfo *step = &inference->steps.items[index];
    if (inference->recording->uncompared || !step_is_kernel(step))
        return "";
    if (!writes_ofm(step->operation))
        return "keeps its result inside the NPU";
    if (inference->recording->staged)
        return step->match ? "runs on an input chosen for it" : "is not compared";
    if (!step->match)
        return inference->recording->matching.differs ? "matches no source tensor" : "writes an intermediate result";
    const Tensor *tensor = &model_entry(inference->recording->source)->tensors.items[step->match->tensor];
    Extent extent = step->operation->ofm.extent;
    int64_t first = INT64_MAX, last = 0, count = shape_elements(&tensor->shape);
    for (int32_t c = 0; c < extent.depth; c++) {
        int64_t top = match_element(step->match, 0, 0, c);
        int64_t bottom = match_element(step->match, extent.height - 1, extent.width - 1, c);
        first = min64(first, min64(top, bottom));
        last = max64(last, max64(top, bottom));
    }
    if (first < 0 || last >= count)
        return "";
    const char *part = (int64_t)extent.height * extent.width * extent.depth == count
                           ? "all"
                           : arena_printf(arena, "%s to %s", element_label(arena, &tensor->shape, first),
                                          element_label(arena, &tensor->shape, last));
    return arena_printf(arena, "writes %s of %s%s", part, with_name ? arena_printf(arena, "'%s' ", tensor->name) : "",
                        shape_text(arena, &tensor->shape));
}

const char *step_suspects(Arena *arena, const Inference *inference, int index) {
    const Mismatch *first = &inference->recording->matching.first;
    if (!inference->recording->matching.differs || !first->unchecked.count || first->stream == NO_STREAM ||
        inference->stream_steps[first->stream] + first->operation != index)
        return "";
    return arena_printf(
        arena, "\nThe cause may lie earlier, where nothing could be compared: in %s%s.",
        source_operator_label(arena, model_entry(inference->recording->source), first->unchecked.items[0]),
        first->unchecked.count > 1 ? arena_printf(arena, " or %d more", first->unchecked.count - 1) : "");
}

const char *register_text(Arena *arena, const NpuConfig *npu, const RegisterFile *registers, int id, uint64_t raw) {
    FieldValue values[MAX_FIELDS];
    char text[COMMAND_TEXT_SIZE];
    if (command_fields(npu, registers, id, raw, values) == 0)
        return "";
    int64_t value = values[0].value;
    const Field *field = &command_info(npu, id)->fields[0];
    switch (field->style) {
    case SHOW_SCALE:
        return arena_printf(arena, "%.4g (%" PRId64 " >> %" PRId64 ")", ldexp((double)value, -(int)values[1].value),
                            value, values[1].value);
    case SHOW_BYTES:
        return arena_printf(arena, "%" PRId64 " B", value);
    case SHOW_ADDRESS:
        return arena_printf(arena, "0x%" PRIx64, (uint64_t)value);
    case SHOW_POSITION:
        return arena_printf(arena, "%s %" PRId64, field->unit, value);
    case SHOW_COUNT: // the register's name says "minus one", and the value is not
        return counted_text(arena, value, field->unit);
    case SHOW_PLAIN:
        break;
    }
    return arena_printf(arena, "%s", command_text(npu, registers, id, raw, text));
}

CommandLine command_line(Arena *arena, const Inference *inference, const Stream *stream, const RegisterFile *registers,
                         int word) {
    StreamCommand command;
    Error error;
    if (word >= stream->word_count)
        return (CommandLine){"(end)", "", "The stream has no more words"};
    if (!command_read(inference->compiled->npu, stream->words, stream->word_count, word, &command, &error))
        return (CommandLine){"(unknown)", arena_printf(arena, "0x%08" PRIx32, stream->words[word]),
                             arena_printf(arena, "%s", error.message)};
    const CommandInfo *info = command_info(inference->compiled->npu, command.id);
    return (CommandLine){info->name, register_text(arena, inference->compiled->npu, registers, command.id, command.raw),
                         info->help};
}

// A step's own text and its heading count as part of its last command.
static bool word_matches(Arena *arena, const Inference *inference, int index, const RegisterFile *registers, int word,
                         const char *text) {
    const StepInfo *step = &inference->steps.items[index];
    if (step->stream) {
        CommandLine line = command_line(arena, inference, step->stream, registers, word);
        if (strcasestr(arena_printf(arena, "%s %s", line.name, line.value), text))
            return true;
    }
    if (word != step->last_word)
        return false;
    return (step->starts_layer && strcasestr(step_heading(arena, inference, index), text)) ||
           strcasestr(arena_printf(arena, "%s %s", step_name(inference, index), step_detail(arena, inference, index)),
                      text);
}

// The nearest word of the step that matches and lies beyond `after` in this direction, or -1.
static int search_step(const Inference *inference, int index, int after, const char *text, int direction) {
    const StepInfo *step = &inference->steps.items[index];
    RegisterFile registers = inference_registers(inference, index, step->last_word);
    Arena arena = {0};
    int found = -1;
    for (int word = step->first_word; word <= step->last_word && (found < 0 || direction < 0);
         word = step->stream ? command_after(step->stream, word) : word + 1)
        if ((direction > 0 ? word > after : word < after) &&
            word_matches(&arena, inference, index, &registers, word, text))
            found = word;
    arena_free(&arena);
    return found;
}

bool listing_search(const Inference *inference, Cursor from, const char *text, int direction, Cursor *found) {
    int count = inference->steps.count;
    for (int i = 0; i <= count; i++) {
        int index = (from.step + count + i * direction) % count;
        int word = search_step(inference, index, i == 0 ? from.word : direction > 0 ? -1 : INT32_MAX, text, direction);
        if (word >= 0) {
            *found = cursor_at_word(inference, index, word);
            return true;
        }
    }
    return false;
}
