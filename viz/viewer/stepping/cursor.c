#include "viz/viewer/stepping/cursor.h"

#include "common/base/integers.h"

const char *const stride_names[STRIDE_COUNT] = {"cycle", "block", "command", "operation", "operator"};

int cursor_compare(Cursor a, Cursor b) {
    if (a.step != b.step)
        return a.step - b.step;
    return a.word != b.word ? a.word - b.word : (a.blocks > b.blocks) - (a.blocks < b.blocks);
}

static int64_t blocks_written(const Inference *inference, const StepInfo *step, int64_t cycle) {
    if (cycle >= step->end && (inference->cycles > 0 || step->cpu))
        return step->block_count;
    if (!step_is_kernel(step) || cycle <= step->issue)
        return 0;
    TimingProgress progress = replay_moment(inference->recording->replay, cycle).progress;
    for (int i = 0; i < PAIR; i++)
        if (progress.kernels[i].present && progress.kernels[i].operation == step_account(step))
            return progress.kernels[i].index;
    return 0;
}

static Cursor cursor_of(const Inference *inference, int index, int64_t cycle) {
    const StepInfo *step = &inference->steps.items[index];
    return (Cursor){index, step->last_word, blocks_written(inference, step, cycle), cycle};
}

Cursor cursor_at_start(const Inference *inference) {
    return (Cursor){0, inference->steps.items->first_word, 0, 0};
}

Cursor cursor_at_end(const Inference *inference) {
    return cursor_of(inference, inference->steps.count - 1, inference->cycles);
}

Cursor cursor_at_step(const Inference *inference, int step) {
    return cursor_of(inference, step, inference->steps.items[step].issue);
}

Cursor cursor_at_word(const Inference *inference, int index, int word) {
    const StepInfo *step = &inference->steps.items[index];
    if (word >= step->last_word)
        return cursor_at_step(inference, index);
    int start = step->first_word;
    while (command_after(step->stream, start) <= word)
        start = command_after(step->stream, start);
    return (Cursor){index, start, 0, step->issue};
}

static int64_t block_cycle(const Inference *inference, const StepInfo *step, int64_t blocks) {
    int64_t low = step->issue, high = step->end;
    while (low < high) {
        int64_t middle = low + (high - low) / 2;
        if (blocks_written(inference, step, middle) >= blocks)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

Cursor cursor_at_block(const Inference *inference, int index, int64_t blocks) {
    const StepInfo *step = &inference->steps.items[index];
    int64_t cycle = block_cycle(inference, step, blocks);
    // Block by block, time never runs backwards: a kernel operation takes over where the one before it leaves off.
    if (blocks == 0 && step_is_kernel(step) && step->previous_kernel != NO_STEP) {
        const StepInfo *before = &inference->steps.items[step->previous_kernel];
        cycle = max64(cycle, block_cycle(inference, before, before->block_count));
    }
    return (Cursor){index, step->last_word, blocks, cycle};
}

static int last_issued(const Inference *inference, int64_t cycle) {
    int low = 0, high = inference->steps.count - 1;
    while (low < high) {
        int middle = (low + high + 1) / 2;
        if (inference->steps.items[middle].issue <= cycle)
            low = middle;
        else
            high = middle - 1;
    }
    return low;
}

Cursor cursor_at_cycle(const Inference *inference, int64_t cycle, int kept) {
    const StepInfo *steps = inference->steps.items;
    cycle = clamp64(cycle, 0, inference->cycles);
    if (kept != NO_STEP && cycle >= steps[kept].issue && cycle <= steps[kept].end)
        return cursor_of(inference, kept, cycle);
    int index = last_issued(inference, cycle);
    while (steps[index].previous_kernel != NO_STEP && steps[steps[index].previous_kernel].end > cycle)
        index = steps[index].previous_kernel;
    return cursor_of(inference, index, cycle);
}

static bool is_stop(const StepInfo *step, Stride stride) {
    return stride == BY_OPERATOR ? step->starts_layer
                                 : stride != BY_BLOCK || (step_is_work(step) && !step_is_inner_link(step));
}

// The nearest step beyond `from` at which this stride stops, or NO_STEP.
static int next_stop(const Inference *inference, int from, Stride stride, int direction) {
    for (int i = from + direction; i >= 0 && i < inference->steps.count; i += direction)
        if (is_stop(&inference->steps.items[i], stride))
            return i;
    return NO_STEP;
}

// A kernel operation has a stop before its first block and after each. A CPU operator has one, after it.
static Cursor move_blocks(const Inference *inference, Cursor from, int64_t count) {
    int direction = count > 0 ? 1 : -1, index = from.step;
    int64_t blocks = from.blocks, left = count * direction;
    while (left > 0) {
        const StepInfo *step = &inference->steps.items[index];
        int64_t room = !step_is_kernel(step) || step_is_inner_link(step) || !inference->cycles ? 0
                       : direction > 0 ? step->block_count - blocks
                                       : blocks;
        blocks += direction * min64(room, left);
        left -= min64(room, left);
        int next = left > 0 ? next_stop(inference, index, BY_BLOCK, direction) : NO_STEP;
        if (next == NO_STEP)
            break;
        step = &inference->steps.items[index = next];
        blocks = step->cpu || (direction < 0 && inference->cycles) ? step->block_count : 0;
        left--;
    }
    return index == from.step && blocks == from.blocks ? from : cursor_at_block(inference, index, blocks);
}

static Cursor move_command(const Inference *inference, Cursor from, int direction) {
    const StepInfo *step = &inference->steps.items[from.step];
    if (from.word != (direction > 0 ? step->last_word : step->first_word))
        return cursor_at_word(inference, from.step,
                              direction > 0 ? command_after(step->stream, from.word) : from.word - 1);
    int next = next_stop(inference, from.step, BY_COMMAND, direction);
    if (next == NO_STEP)
        return from;
    step = &inference->steps.items[next];
    return cursor_at_word(inference, next, direction > 0 ? step->first_word : step->last_word);
}

// From within a step, the first stop either way is where that step is issued.
static Cursor move_step(const Inference *inference, Cursor from, Stride stride, int direction) {
    const StepInfo *step = &inference->steps.items[from.step];
    Cursor here = cursor_at_step(inference, from.step);
    if (is_stop(step, stride) && (direction > 0 ? from.word < here.word : from.blocks > here.blocks))
        return here;
    int next = next_stop(inference, from.step, stride, direction);
    return next == NO_STEP ? from : cursor_at_step(inference, next);
}

Cursor cursor_move(const Inference *inference, Cursor from, Stride stride, int64_t count) {
    if (stride == BY_CYCLE)
        return cursor_at_cycle(inference, from.cycle + clamp64(count, -from.cycle, inference->cycles), from.step);
    if (stride == BY_BLOCK)
        return move_blocks(inference, from, count);
    for (int direction = count > 0 ? 1 : -1; count != 0; count -= direction) {
        Cursor next = stride == BY_COMMAND ? move_command(inference, from, direction)
                                           : move_step(inference, from, stride, direction);
        if (cursor_compare(next, from) == 0)
            break;
        from = next;
    }
    return from;
}

int layer_first_step(const Inference *inference, int layer) {
    int first = NO_STEP;
    for (int i = 0; i < inference->steps.count; i++) {
        const StepInfo *step = &inference->steps.items[i];
        if (step->layer == layer && step->starts_layer)
            return i;
        if (step->layer == layer && first == NO_STEP)
            first = i;
    }
    return first;
}
