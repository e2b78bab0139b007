#include "viz/viewer/stepping/breakpoints.h"

#include <inttypes.h>
#include <string.h>

// The search within one step. Cycles are left until the hit is known, since they are the costly part.
typedef struct {
    const Inference *inference;
    Cursor from, best;
    int direction;
    const Breakpoint *trying, *found;
} BreakpointSearch;

int breakpoint_find(const Breakpoints *breakpoints, Breakpoint wanted) {
    for (int i = 0; i < breakpoints->count; i++) {
        const Breakpoint *item = &breakpoints->items[i];
        if (item->kind == wanted.kind && item->stream == wanted.stream && item->word == wanted.word &&
            item->id == wanted.id && item->layer == wanted.layer && item->store == wanted.store &&
            item->bytes.start == wanted.bytes.start && item->bytes.end == wanted.bytes.end)
            return i;
    }
    return -1;
}

bool breakpoint_toggle(Breakpoints *breakpoints, Breakpoint breakpoint) {
    int index = breakpoint_find(breakpoints, breakpoint);
    if (index >= 0)
        breakpoints->items[index] = breakpoints->items[--breakpoints->count];
    else if (breakpoints->count < MAX_BREAKPOINTS)
        breakpoints->items[breakpoints->count++] = breakpoint;
    else
        return false;
    return true;
}

const char *breakpoint_text(Arena *arena, const Inference *inference, const Breakpoint *breakpoint) {
    switch (breakpoint->kind) {
    case BREAK_WORD:
        return inference->compiled->streams.count > 1
                   ? arena_printf(arena, "word %d of stream %d", breakpoint->word, breakpoint->stream)
                   : arena_printf(arena, "word %d", breakpoint->word);
    case BREAK_COMMAND:
        return arena_printf(arena, "any %s", command_info(inference->compiled->npu, breakpoint->id)->name);
    case BREAK_OPERATOR:
        return arena_printf(arena, "operator %s", layer_label(arena, &inference->recording->layers, breakpoint->layer));
    case BREAK_WRITE:
        return arena_printf(
            arena, "a write to %" PRId64 " B at %s 0x%" PRIx64, breakpoint->bytes.end - breakpoint->bytes.start,
            inference->compiled->stores.items[breakpoint->store].name, (uint64_t)breakpoint->bytes.start);
    default:
        return "any finding";
    }
}

static bool is_ahead(const BreakpointSearch *hunt, Cursor place) {
    return cursor_compare(place, hunt->from) * hunt->direction > 0;
}

static void consider(BreakpointSearch *hunt, Cursor place) {
    if (is_ahead(hunt, place) && (!hunt->found || cursor_compare(place, hunt->best) * hunt->direction < 0)) {
        hunt->best = place;
        hunt->found = hunt->trying;
    }
}

static void hunt_commands(BreakpointSearch *hunt, int index) {
    const StepInfo *step = &hunt->inference->steps.items[index];
    const Breakpoint *wanted = hunt->trying;
    if (!step->stream)
        return;
    for (int word = step->first_word; word <= step->last_word && word < step->stream->word_count;
         word = command_after(step->stream, word))
        if (wanted->kind == BREAK_WORD
                ? wanted->stream == step->at.stream && wanted->word == word
                : (uint16_t)step->stream->words[word] == command_info(hunt->inference->compiled->npu, wanted->id)->code)
            consider(hunt, cursor_at_word(hunt->inference, index, word));
}

static void hunt_blocks(BreakpointSearch *hunt, int index, const Footprint *watched) {
    const StepInfo *step = &hunt->inference->steps.items[index];
    JobGrid grid = job_grid(step->operation);
    for (int64_t i = 0; i < grid.block_count; i++) {
        int64_t block = hunt->direction > 0 ? i : grid.block_count - 1 - i;
        Cursor place = {index, step->last_word, block + 1, 0};
        if (!is_ahead(hunt, place))
            continue;
        Footprint written;
        footprint_of_write(&written, &step->operation->ofm, block_at(step->operation, &grid, block));
        if (footprints_overlap(&written, watched, NULL)) {
            consider(hunt, place);
            return;
        }
    }
}

static void hunt_writes(BreakpointSearch *hunt, int index) {
    const StepInfo *step = &hunt->inference->steps.items[index];
    Interval bytes = hunt->trying->bytes;
    if (hunt->inference->recording->liveness.step_count == 0) // the streams cannot run
        return;
    Place place;
    Footprint written, watched;
    for (int i = 0; step_write(hunt->inference->compiled, step->at, i, &place, &written); i++) {
        if (place.store != hunt->trying->store)
            continue;
        footprint_of_span(&watched, (Span){written.region, bytes.start - place.offset, bytes.end - bytes.start});
        if (!footprints_overlap(&written, &watched, NULL))
            continue;
        if (step_is_kernel(step))
            hunt_blocks(hunt, index, &watched);
        else
            consider(hunt, (Cursor){index, step->last_word, 1, 0});
    }
}

static void hunt_step(BreakpointSearch *hunt, int index) {
    const StepInfo *step = &hunt->inference->steps.items[index];
    BreakpointKind kind = hunt->trying->kind;
    if (kind == BREAK_WORD || kind == BREAK_COMMAND)
        hunt_commands(hunt, index);
    else if (kind == BREAK_WRITE)
        hunt_writes(hunt, index);
    else if (kind == BREAK_FINDING ? step->has_hazard || step->has_warning
                                   : step->starts_layer && step->layer == hunt->trying->layer)
        consider(hunt, cursor_at_step(hunt->inference, index));
}

const Breakpoint *breakpoints_next_hit(const Inference *inference, const Breakpoints *breakpoints, Cursor from,
                                       int direction, Cursor *hit) {
    BreakpointSearch hunt = {inference, from, .direction = direction};
    for (int index = from.step; !hunt.found && index >= 0 && index < inference->steps.count; index += direction)
        for (int i = 0; i < breakpoints->count; i++) {
            hunt.trying = &breakpoints->items[i];
            hunt_step(&hunt, index);
        }
    if (hunt.found)
        *hit =
            hunt.found->kind == BREAK_WRITE ? cursor_at_block(inference, hunt.best.step, hunt.best.blocks) : hunt.best;
    return hunt.found;
}
