#include "viz/viewer/stepping/debugger.h"

#include "common/base/integers.h"

#include <math.h>

enum { USUAL_PLAYING_SECONDS = 20 };

static void place(Debugger *debugger, Cursor cursor, bool is_new_step) {
    Inference *inference = debugger->inference;
    debugger->cursor = cursor;
    debugger->moment = replay_moment(inference->recording->replay, cursor.cycle);
    // An operation may write over its own weights, so they are read before it has written anything.
    if (is_new_step && inference->recording->history)
        history_seek(inference->recording->history, cursor.step, 0);
    if (is_new_step)
        operands_read(&debugger->operands, inference, cursor.step);
    if (inference->recording->history)
        history_seek(inference->recording->history, cursor.step, cursor.blocks);
}

void debugger_start(Debugger *debugger, Inference *inference) {
    double speed = pow(10, round(log10(fmax((double)inference->cycles / USUAL_PLAYING_SECONDS, 1))));
    *debugger = (Debugger){inference, .speed = speed};
    int first = 0;
    while (first < inference->steps.count && !inference->steps.items[first].starts_layer)
        first++;
    place(debugger, cursor_at_step(inference, first % inference->steps.count), true);
}

void debugger_free(Debugger *debugger) {
    arena_free(&debugger->operands.arena);
}

void debugger_seek(Debugger *debugger, Cursor cursor) {
    debugger->playing = 0;
    place(debugger, cursor, cursor.step != debugger->cursor.step);
}

static Cursor end_towards(const Inference *inference, int direction) {
    return direction > 0 ? cursor_at_end(inference) : cursor_at_start(inference);
}

const Breakpoint *debugger_continue(Debugger *debugger, int direction) {
    Cursor stop = end_towards(debugger->inference, direction);
    const Breakpoint *hit =
        breakpoints_next_hit(debugger->inference, &debugger->breakpoints, debugger->cursor, direction, &stop);
    debugger_seek(debugger, stop);
    return hit;
}

void debugger_play(Debugger *debugger, int direction) {
    debugger->playing = direction;
    debugger->owed = 0;
    if (direction == 0)
        return;
    // Control runs ahead of the work, so a breakpoint later in the program may lie at a cycle that has passed.
    debugger->stop = debugger->cursor;
    do
        debugger->awaited = breakpoints_next_hit(debugger->inference, &debugger->breakpoints, debugger->stop, direction,
                                                 &debugger->stop);
    while (debugger->awaited && (debugger->stop.cycle - debugger->cursor.cycle) * direction < 0);
    if (!debugger->awaited)
        debugger->stop = end_towards(debugger->inference, direction);
}

const Breakpoint *debugger_advance(Debugger *debugger, double seconds) {
    if (!debugger->playing)
        return NULL;
    debugger->owed += seconds * debugger->speed;
    if (debugger->owed >= (double)((debugger->stop.cycle - debugger->cursor.cycle) * debugger->playing)) {
        debugger_seek(debugger, debugger->stop);
        return debugger->awaited;
    }
    int64_t cycles = (int64_t)debugger->owed;
    debugger->owed -= (double)cycles;
    int kept = step_is_kernel(debugger_step(debugger)) ? debugger->cursor.step : NO_STEP;
    Cursor cursor = cursor_at_cycle(debugger->inference, debugger->cursor.cycle + cycles * debugger->playing, kept);
    place(debugger, cursor, cursor.step != debugger->cursor.step);
    return NULL;
}

Box debugger_block(const Debugger *debugger) {
    const StepInfo *step = debugger_step(debugger);
    JobGrid grid = job_grid(step->operation);
    return block_at(step->operation, &grid, min64(debugger->cursor.blocks, step->block_count - 1));
}

bool debugger_has_written(const Debugger *debugger, Element at) {
    Box next = debugger_block(debugger);
    if (debugger->cursor.blocks == debugger_step(debugger)->block_count || at.y < next.y)
        return true;
    return at.y < next.y + next.extent.height &&
           (at.x < next.x || (at.x < next.x + next.extent.width && at.c < next.c));
}
