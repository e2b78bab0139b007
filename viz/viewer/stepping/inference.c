#include "viz/viewer/stepping/inference.h"

#include "common/base/integers.h"
#include "common/ref/tflite/tflite_reference.h"

enum { STEPS_PER_REGISTER_FILE = 32 };

int command_after(const Stream *stream, int word) {
    return word + (word + 1 < stream->word_count && stream->words[word] & PAYLOAD_FLAG ? 2 : 1);
}

static void add_step(Inference *inference, StepInfo step) {
    const StepInfo *before = inference->steps.count ? &inference->steps.items[inference->steps.count - 1] : NULL;
    step.block_count = step_is_kernel(&step) ? job_grid(step.operation).block_count : 1;

    step.previous_kernel = !before                                                 ? NO_STEP
                           : step_is_kernel(before) && !step_is_inner_link(before) ? inference->steps.count - 1
                                                                                   : before->previous_kernel;
    PUSH(inference->arena, &inference->steps, step);
}

// It ends with the first word that is no command, or else with the stream.
static void add_undecoded(Inference *inference, const Stream *stream, Step at) {
    int first = stream->operations.count ? stream->operations.items[stream->operations.count - 1].end_word : 0;
    int last = first;
    const NpuConfig *npu = inference->compiled->npu;
    StreamCommand command;
    Error unreadable;
    while (last < stream->word_count &&
           command_read(npu, stream->words, stream->word_count, last, &command, &unreadable) &&
           !command_info(npu, command.id)->issues && last + command.words < stream->word_count)
        last += command.words;
    add_step(inference, (StepInfo){at, stream, .layer = NO_LAYER_INDEX, .first_word = first, .last_word = last});
}

static void add_stream(Inference *inference, int index) {
    const Stream *stream = &inference->compiled->streams.items[index];
    const StreamTiming *timing = &inference->recording->result->streams[index];
    inference->stream_steps[index] = inference->steps.count;
    for (int i = 0; i < stream->operations.count; i++) {
        const Operation *operation = &stream->operations.items[i];
        const OperationTiming *record = &timing->operations[i];
        const Match *match =
            inference->recording->uncompared ? NULL : &inference->recording->matching.streams[index][i];
        add_step(
            inference,
            (StepInfo){{stream->operator_index, index, i},
                       stream,
                       operation,
                       .layer =
                           inference->recording->layers.step_layers[step_of(&inference->recording->layers, stream, i)],
                       .first_word = operation->first_word,
                       .last_word = operation_word(operation),
                       .issue = timing->start + record->issue,
                       .start = timing->start + record->start,
                       .end = timing->start + record->end,
                       .match = match && match->kind != MATCH_NONE ? match : NULL});
    }
    if (stream->fault)
        add_undecoded(inference, stream, (Step){stream->operator_index, index, NO_OPERATION});
}

// The steps of a branch that is not taken are listed, and take no time.
static void pass_over_stream(Inference *inference, int stream, int64_t cycle) {
    for (int i = inference->stream_steps[stream]; i < inference->steps.count; i++)
        inference->steps.items[i].issue = inference->steps.items[i].start = inference->steps.items[i].end = cycle;
}

static void list_steps(Inference *inference) {
    const Image *compiled = inference->compiled;
    const Layers *layers = &inference->recording->layers;
    inference->stream_steps = NEW_ARRAY(inference->arena, int, compiled->streams.count);
    int64_t cycle = 0;
    for (int i = 0; i < compiled->operators.count; i++) {
        int stream = compiled->operators.items[i].stream;
        if (stream != NO_STREAM) {
            const StreamTiming *timing = &inference->recording->result->streams[stream];
            add_stream(inference, stream);
            if (!timing->runs && image_may_jump(compiled))
                pass_over_stream(inference, stream, cycle);
            else
                cycle += timing->counters.cycles;
            continue;
        }
        add_step(inference, (StepInfo){{i, NO_STREAM, NO_OPERATION},
                                       .cpu = &compiled->operators.items[i],
                                       .layer = layers->step_layers[layers->first_steps[i]],
                                       .issue = cycle,
                                       .start = cycle,
                                       .end = cycle});
    }
    if (inference->steps.count == 0)
        add_step(inference, (StepInfo){{0, NO_STREAM, NO_OPERATION}, .layer = NO_LAYER_INDEX});
}

static void group_steps(Inference *inference) {
    StepInfo *steps = inference->steps.items;
    for (int i = inference->steps.count - 1, next = steps[i].layer; i >= 0; i--)
        steps[i].heading = next = step_is_work(&steps[i]) || !steps[i].operation ? steps[i].layer : next;
    for (int i = 0, layer = NO_LAYER_INDEX; i < inference->steps.count; i++) {
        StepInfo *step = &steps[i];
        if (i > 0 && step->layer != step->heading && step->first_word > 0)
            step->heading = step[-1].heading;
        step->row = i == 0 ? 1 : step[-1].row + 1 + (step[-1].heading != step->heading);
        step->starts_layer = step_is_work(step) && step->layer != layer;
        layer = step->starts_layer ? step->layer : layer;
    }
}

static void replay_step(const Inference *inference, RegisterFile *registers, const StepInfo *step, int last_word) {
    if (step->first_word == 0)
        *registers = (RegisterFile){0};
    if (step->stream)
        registers_replay(inference->compiled->npu, registers, step->stream->words, step->stream->word_count,
                         step->first_word, last_word + 1);
}

static void keep_registers(Inference *inference) {
    inference->registers =
        NEW_ARRAY(inference->arena, RegisterFile, divide_up(inference->steps.count, STEPS_PER_REGISTER_FILE));
    RegisterFile registers = {0};
    for (int i = 0; i < inference->steps.count; i++) {
        if (i % STEPS_PER_REGISTER_FILE == 0)
            inference->registers[i / STEPS_PER_REGISTER_FILE] = registers;
        replay_step(inference, &registers, &inference->steps.items[i], inference->steps.items[i].last_word);
    }
}

RegisterFile inference_registers(const Inference *inference, int step, int word) {
    RegisterFile registers = inference->registers[step / STEPS_PER_REGISTER_FILE];
    for (int i = step - step % STEPS_PER_REGISTER_FILE; i <= step; i++)
        replay_step(inference, &registers, &inference->steps.items[i],
                    i < step ? inference->steps.items[i].last_word : word);
    return registers;
}

// A finding about no one operation goes to the end of its stream.
static void place_findings(Inference *inference, const FindingList *findings, bool are_hazards) {
    const Image *compiled = inference->compiled;
    FOR_EACH (finding, findings) {
        int index = inference->steps.count - 1;
        if (finding->stream >= 0 && finding->stream < compiled->streams.count) {
            const Stream *stream = &compiled->streams.items[finding->stream];
            int last = stream->operations.count - !stream->fault;
            index = inference->stream_steps[finding->stream] + (finding->operation < 0 ? last : finding->operation);
        }
        StepInfo *step = &inference->steps.items[index];
        *(are_hazards ? &step->has_hazard : &step->has_warning) = true;
        PUSH(inference->arena, &inference->findings, (PlacedFinding){finding, are_hazards, index});
    }
}

Inference *inference_create(Arena *arena, const RecordingRequest *request, Error *error) {
    Recording *recording = recording_create(arena, request, error);
    if (!recording)
        return NULL;
    const RunResult *result = recording->result;
    Inference *inference = NEW(arena, Inference);
    *inference = (Inference){arena, recording, recording->compiled, .cycles = result->counters.cycles};
    list_steps(inference);
    group_steps(inference);
    keep_registers(inference);
    place_findings(inference, &result->findings.hazards, true);
    place_findings(inference, &result->findings.warnings, false);
    return inference;
}

void inference_destroy(Inference *inference) {
    if (inference)
        recording_destroy(inference->recording);
}

Interval lifetime_cycles(const Inference *inference, const Lifetime *lifetime) {
    const StepInfo *steps = inference->steps.items;
    const StepInfo *first = &steps[clamp64(lifetime->first_step, 0, inference->steps.count - 1)];
    const StepInfo *last = &steps[clamp64(lifetime->last_step, 0, inference->steps.count - 1)];
    // Control runs ahead, so a wait or a DMA may end long before the kernel operation in front of it.
    int64_t end = max64(first->end, last->end);
    if (last->previous_kernel != NO_STEP && last->previous_kernel >= lifetime->first_step)
        end = max64(end, steps[last->previous_kernel].end);
    bool is_given = inference->recording->liveness.contents.items[lifetime->content].kind == CONTENT_TENSOR;
    return (Interval){is_given ? 0 : first->start, end};
}
