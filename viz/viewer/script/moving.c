// The verbs that move the cursor, and breakpoints.
#include "viz/viewer/script/verbs.h"

#include "common/base/integers.h"
#include "common/base/text.h"
#include "viz/viewer/stepping/listing.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static const int64_t MOST_SPEED = 1000000000, MOST_COUNT = (int64_t)1 << 48;

static bool move(ScriptLine *line, int direction) {
    int stride;
    int64_t count = 1;
    if (!LINE_CHOICE(line, stride_names, &stride) || !line_optional_integer(line, 0, MOST_COUNT, &count))
        return false;
    viewer_seek(line->viewer, cursor_move(line->inference, line->debugger->cursor, stride, count * direction));
    return true;
}

bool verb_step(ScriptLine *line) {
    return move(line, 1);
}

bool verb_back(ScriptLine *line) {
    return move(line, -1);
}

// N [STREAM], or with nothing left the cursor's command.
static bool read_word(ScriptLine *line, Cursor *place) {
    const Inference *inference = line->inference;
    const StepInfo *current = debugger_step(line->debugger);
    *place = line->debugger->cursor;
    if (inference->compiled->streams.count == 0 || (line_is_over(line) && !current->stream))
        return FAIL(line->error, "a CPU operator has no commands");
    int64_t word, stream = max64(current->at.stream, 0);
    if (line_is_over(line))
        return true;
    if (!line_integer(line, 0, INT32_MAX, &word) ||
        !line_optional_integer(line, 0, inference->compiled->streams.count - 1, &stream))
        return false;
    for (int i = inference->stream_steps[stream]; i < inference->steps.count; i++) {
        const StepInfo *step = &inference->steps.items[i];
        if (step->at.stream == stream && word < command_after(step->stream, step->last_word)) {
            *place = cursor_at_word(inference, i, (int)word);
            return true;
        }
    }
    return FAIL(line->error, "stream %" PRId64 " ends before word %" PRId64, stream, word);
}

// By the number or the name that the list shows, or with nothing left the cursor's.
static bool read_operator(ScriptLine *line, int *layer) {
    const Layers *layers = &line->inference->recording->layers;
    *layer = debugger_step(line->debugger)->layer;
    const char *name;
    if (line_is_over(line) || !line_text(line, &name))
        return *layer != NO_LAYER_INDEX || FAIL(line->error, "there is no operator here");
    int64_t number;
    bool is_number = text_to_integer(name, &number);
    for (*layer = 0; *layer < layers->list.count; ++*layer)
        if (is_number ? layer_number(layers, *layer) == number : strcmp(layers->list.items[*layer].name, name) == 0)
            return true;
    return FAIL(line->error, "no operator in the list is '%s'; it may have been merged with a neighbour", name);
}

// Numbers of operators need not be unique, so the panes name one by its first step.
static bool read_step(ScriptLine *line, int *step) {
    int64_t index;
    if (!line_integer(line, 0, line->inference->steps.count - 1, &index))
        return false;
    *step = (int)index;
    return true;
}

static bool goto_mismatch(ScriptLine *line) {
    const Inference *inference = line->inference;
    const Mismatch *first = &inference->recording->matching.first;
    if (inference->recording->uncompared)
        return FAIL(line->error, "%s", inference->recording->uncompared);
    if (!inference->recording->matching.differs)
        return FAIL_CHECK(line->error, "there is no mismatch: on this input every output equals the reference");
    Element element;
    viewer_seek(line->viewer, mismatch_cursor(inference, &element));
    line->viewer->view.selected = element;
    const Tensor *tensor = &model_entry(inference->recording->source)->tensors.items[first->tensor];
    Arena arena = {0};
    viewer_tell(line->viewer, "First mismatch: %s of '%s' is %.10g, and the reference has %.10g.%s",
                element_label(&arena, &tensor->shape, first->element), short_tensor_name(&arena, tensor->name),
                first->actual, first->expected,
                first->never_written     ? " Nothing wrote it."
                : first->unchecked.count ? " Earlier operators that could not be compared may be the cause."
                                         : "");
    arena_free(&arena);
    return true;
}

static bool read_place(ScriptLine *line, int kind, Cursor *place) {
    enum { START, END, CYCLE, WORD, OPERATOR, STEP };
    const Inference *inference = line->inference;
    int64_t cycle = 0;
    int index = 0;
    if (kind == WORD)
        return read_word(line, place);
    if ((kind == CYCLE && !line_integer(line, 0, inference->cycles, &cycle)) ||
        (kind == OPERATOR && !read_operator(line, &index)) || (kind == STEP && !read_step(line, &index)))
        return false;
    *place = kind == START   ? cursor_at_start(inference)
             : kind == END   ? cursor_at_end(inference)
             : kind == CYCLE ? cursor_at_cycle(inference, cycle, NO_STEP)
                             : cursor_at_step(inference, kind == STEP ? index : layer_first_step(inference, index));
    return true;
}

bool verb_goto(ScriptLine *line) {
    static const char *const places[] = {"start", "end", "cycle", "word", "operator", "step", "mismatch"};
    int kind;
    Cursor place;
    if (!LINE_CHOICE(line, places, &kind))
        return false;
    if (kind == COUNT_OF(places) - 1)
        return goto_mismatch(line);
    if (!read_place(line, kind, &place))
        return false;
    viewer_seek(line->viewer, place);
    return true;
}

static bool goto_finding(ScriptLine *line, int direction) {
    const Inference *inference = line->inference;
    int count = inference->steps.count;
    for (int i = 1; i <= count; i++) {
        int index = (line->debugger->cursor.step + count + i * direction) % count;
        if (inference->steps.items[index].has_hazard || inference->steps.items[index].has_warning) {
            viewer_seek(line->viewer, cursor_at_step(inference, index));
            return true;
        }
    }
    return FAIL_CHECK(line->error, "the checker has no findings");
}

static bool goto_match(ScriptLine *line, int direction) {
    Cursor found;
    if (!line->viewer->search[0])
        return FAIL(line->error, "nothing has been searched for; press / first");
    if (!listing_search(line->inference, line->debugger->cursor, line->viewer->search, direction, &found))
        return FAIL_CHECK(line->error, "no command, operation or operator has '%s'", line->viewer->search);
    viewer_seek(line->viewer, found);
    return true;
}

static bool goto_neighbour(ScriptLine *line, int direction) {
    static const char *const kinds[] = {"finding", "match"};
    int kind;
    return LINE_CHOICE(line, kinds, &kind) && (kind == 0 ? goto_finding : goto_match)(line, direction);
}

bool verb_next(ScriptLine *line) {
    return goto_neighbour(line, 1);
}

bool verb_previous(ScriptLine *line) {
    return goto_neighbour(line, -1);
}

bool verb_find(ScriptLine *line) {
    const char *text;
    if (!line_text(line, &text))
        return false;
    snprintf(line->viewer->search, sizeof line->viewer->search, "%s", text);
    return goto_match(line, 1);
}

static bool read_watched_element(ScriptLine *line, Breakpoint *breakpoint) {
    const Volume *output = &line->debugger->operands.volumes[OPERAND_OUTPUT];
    Element element;
    if (!line_element(line, &element))
        return false;
    if (!output->memory || isnan(volume_value(output, 0, element)))
        return FAIL(line->error, "the NPU does not write this; give an address");
    Place place = element_place(debugger_step(line->debugger), &output->map, element);
    *breakpoint = (Breakpoint){BREAK_WRITE, .store = place.store, .bytes = {place.offset, place.offset + place.size}};
    return true;
}

static bool read_watched_bytes(ScriptLine *line, Breakpoint *breakpoint) {
    if (line_is_over(line))
        return read_watched_element(line, breakpoint);
    *breakpoint = (Breakpoint){BREAK_WRITE, .store = line->viewer->view.store};
    return line_bytes(line, 1, &breakpoint->bytes);
}

static bool read_breakpoint(ScriptLine *line, Breakpoint *breakpoint) {
    enum { ELEMENT = BREAK_FINDING + 1, STEP };
    static const char *const kinds[] = {"word", "command", "operator", "write", "finding", "element", "step"};
    int kind, index;
    Cursor place;
    if (!LINE_CHOICE(line, kinds, &kind))
        return false;
    *breakpoint = (Breakpoint){.kind = kind == STEP ? BREAK_OPERATOR : (BreakpointKind)kind};
    switch (kind) {
    case BREAK_WORD:
        if (!read_word(line, &place))
            return false;
        breakpoint->stream = line->inference->steps.items[place.step].at.stream;
        breakpoint->word = place.word;
        return true;
    case BREAK_COMMAND:
        return line_command(line, &breakpoint->id);
    case BREAK_OPERATOR:
        return read_operator(line, &breakpoint->layer);
    case STEP:
        return read_step(line, &index) &&
               ((breakpoint->layer = line->inference->steps.items[index].layer) != NO_LAYER_INDEX ||
                FAIL(line->error, "there is no operator there"));
    case BREAK_WRITE:
        return read_watched_bytes(line, breakpoint);
    default:
        return kind != ELEMENT || read_watched_element(line, breakpoint);
    }
}

bool verb_break(ScriptLine *line) {
    Breakpoints *breakpoints = &line->debugger->breakpoints;
    Breakpoint breakpoint;
    if (!read_breakpoint(line, &breakpoint))
        return false;
    if (!breakpoint_toggle(breakpoints, breakpoint))
        return FAIL(line->error, "there are %d breakpoints already; remove some", MAX_BREAKPOINTS);
    viewer_tell(line->viewer, "%s at %s.",
                breakpoint_find(breakpoints, breakpoint) >= 0 ? "Breakpoint set" : "Breakpoint removed",
                breakpoint_text(line->arena, line->inference, &breakpoint));
    debugger_play(line->debugger, line->debugger->playing);
    return true;
}

bool verb_delete(ScriptLine *line) {
    line->debugger->breakpoints.count = 0;
    debugger_play(line->debugger, line->debugger->playing);
    return true;
}

bool verb_continue(ScriptLine *line) {
    int direction = line_accept(line, "back") ? -1 : 1;
    Cursor before = line->debugger->cursor;
    const Breakpoint *hit = debugger_continue(line->debugger, direction);
    viewer_follow(line->viewer, before);
    if (hit)
        viewer_tell_hit(line->viewer, hit);
    else
        viewer_tell(line->viewer, "Reached the %s without meeting a breakpoint.", direction > 0 ? "end" : "start");
    return true;
}

bool verb_play(ScriptLine *line) {
    int direction = line_accept(line, "back") ? -1 : 1, playing = line->debugger->playing;
    if (!playing && direction > 0 && line->debugger->cursor.cycle == line->inference->cycles)
        viewer_seek(line->viewer, cursor_at_start(line->inference));
    debugger_play(line->debugger, playing == direction || (playing && direction > 0) ? 0 : direction);
    return true;
}

// Faster and slower go by 1, 3, 10, 30...
bool verb_speed(ScriptLine *line) {
    int change = line_accept(line, "faster") ? 1 : line_accept(line, "slower") ? -1 : 0;
    int64_t speed, rung = max64(lround(2 * log10(line->debugger->speed)) + change, 0), decade = rung / 2;
    if (change)
        speed = min64(llround(pow(10, (double)decade)) * (rung % 2 ? 3 : 1), MOST_SPEED);
    else if (!line_integer(line, 1, MOST_SPEED, &speed))
        return false;
    line->debugger->speed = (double)speed;
    return true;
}

bool verb_wait(ScriptLine *line) {
    int64_t milliseconds;
    if (!line_integer(line, 0, INT32_MAX, &milliseconds))
        return false;
    viewer_advance(line->viewer, (double)milliseconds / 1000);
    return true;
}
