// Slices, concatenations, paddings and transpositions as addressing: a copy goes away if the parts on one side of it
// can use the other side's bytes. Copies of whole buffers are remove-identity's.
#include "common/base/integers.h"
#include "compiler/ir/geometry.h"
#include "compiler/ir/rewriting.h"
#include "compiler/passes/optimisations.h"
#include "compiler/passes/relocate.h"

// Bounds the search of each reader among a buffer's writers.
enum { MOST_WRITERS = 32 };

typedef struct {
    Program *program;
    Arena *scratch;
    BufferUses *uses;
    bool *emptied;       // for each buffer
    bool has_slow_arena; // what the caller or the CPU sees lies in slower memory than the rest
} Forwarding;

static Forwarding start_forwarding(Builder *builder) {
    Program *program = builder->program;
    return (Forwarding){program, builder->scratch, find_uses(builder->scratch, program),
                        NEW_ARRAY(builder->scratch, bool, program->buffers.count),
                        builder->options->target.dedicated_cache};
}

static bool has_dense_line(const View *view) {
    return view->extent.depth == 1 && view->extent.width > 1 && view->stride_x == type_bytes(view->type);
}

static View line_as_depth(View view) {
    view.extent = (Extent){1, view.extent.height, view.extent.width};
    view.stride_x = view.stride_y;
    view.stride_y *= view.extent.width;
    return view;
}

// Where two transpositions have cancelled, a copy of single elements can move whole lines of them. One between dense
// views is left in the shape of its neighbours.
static bool deepen_copy(Part *copy) {
    View from = copy->input, to = copy->output;
    if (!has_dense_line(&from) || !has_dense_line(&to)) {
        from = view_swapped(from);
        to = view_swapped(to);
    }
    if (has_dense_line(&from) && has_dense_line(&to) && !(view_is_dense(&from) && view_is_dense(&to))) {
        copy->input = line_as_depth(from);
        copy->output = line_as_depth(to);
        return true;
    }
    return false;
}

// Whether the program has changed.
static bool finish_forwarding(const Forwarding *forwarding) {
    bool deepened = false;
    FOR_EACH (part, &forwarding->program->parts)
        deepened |= is_copy(part) && deepen_copy(part);
    forget_tensors(forwarding->program, forwarding->emptied);
    return sweep_parts(forwarding->program) || deepened;
}

// The lists are not kept clean: a use may have moved to another buffer, or its part may be gone.
static bool is_current(const Forwarding *forwarding, Use use, int buffer) {
    return use_view(forwarding->program, use)->buffer == buffer;
}

static void move_use(Forwarding *forwarding, Use use, View view) {
    BufferUses *uses = &forwarding->uses[view.buffer];
    *use_view(forwarding->program, use) = view;
    PUSH(forwarding->scratch, use.operand == PART_OUTPUT ? &uses->writers : &uses->readers, use);
}

static int last_reader(const BufferUses *uses) {
    int last = 0;
    FOR_EACH (reader, &uses->readers)
        last = (int)max64(last, reader->part);
    return last;
}

// A constant was copied to bring it closer, and a variable may change. A small piece of a large buffer is worth its
// copy too, if the rest could be freed well before the piece is read.
static bool is_worth_reading(const Forwarding *forwarding, const Part *copy, int reader) {
    enum { SOON = 4, MOST_READERS = 256 };
    const Buffer *source = &forwarding->program->buffers.items[copy->input.buffer];
    const BufferUses *uses = &forwarding->uses[copy->input.buffer];
    if (source->constant || uses->is_variable || copy->input.buffer == copy->output.buffer)
        return false;
    return 4 * view_bytes(&copy->input) >= source->bytes || uses->readers.count > MOST_READERS ||
           reader <= last_reader(uses) + SOON;
}

static bool takes_short_bursts(const View *view) {
    enum { LEAST_BURST_BYTES = 32 };
    return !view_rows_are_dense(view) && view->extent.depth * type_bytes(view->type) < LEAST_BURST_BYTES;
}

// No input may come to be read backwards. And in slow memory, a copy in long bursts beats a use in short ones.
static bool relocate_use(const Forwarding *forwarding, Use use, View *view, const View *from, const View *to) {
    View moved = *view;
    if (!relocate_view(&moved, from, to) || (use.operand != PART_OUTPUT && (moved.stride_y < 0 || moved.stride_x < 0)))
        return false;
    if (forwarding->has_slow_arena && is_pinned(&forwarding->uses[to->buffer]) && takes_short_bursts(&moved) &&
        !takes_short_bursts(to))
        return false;
    *view = moved;
    return true;
}

static bool find_source(const Forwarding *forwarding, Use reader, View *view) {
    *view = *use_view(forwarding->program, reader);
    FOR_EACH (writer, &forwarding->uses[view->buffer].writers) {
        const Part *copy = &forwarding->program->parts.items[writer->part];
        if (is_copy(copy) && is_worth_reading(forwarding, copy, reader.part) &&
            relocate_use(forwarding, reader, view, &copy->output, &copy->input))
            return true;
    }
    return false;
}

static void read_past(Forwarding *forwarding, int buffer) {
    const BufferUses *uses = &forwarding->uses[buffer];
    View view;
    if (is_pinned(uses) || uses->writers.count > MOST_WRITERS)
        return;
    FOR_EACH (reader, &uses->readers)
        if (is_current(forwarding, *reader, buffer) && !find_source(forwarding, *reader, &view))
            return;
    for (int i = 0; i < uses->readers.count; i++)
        if (is_current(forwarding, uses->readers.items[i], buffer) &&
            find_source(forwarding, uses->readers.items[i], &view))
            move_use(forwarding, uses->readers.items[i], view);
    FOR_EACH (writer, &uses->writers)
        remove_part(&forwarding->program->parts.items[writer->part]);
    forwarding->emptied[buffer] = true;
}

// From the last copy back, so that a reader moves up a whole chain of them.
bool read_in_place(Builder *builder) {
    Forwarding forwarding = start_forwarding(builder);
    for (int index = builder->program->parts.count - 1; index >= 0; index--) {
        const Part *part = &builder->program->parts.items[index];
        if (is_copy(part) && !is_identity(builder->program, part) && part->input.buffer != part->output.buffer)
            read_past(&forwarding, part->output.buffer);
    }
    return finish_forwarding(&forwarding);
}

// Moves the uses of the copy's input to its output, or with `commit` false only checks that they can go.
static bool relocate_uses(Forwarding *forwarding, const UseList *list, const Part *copy, bool commit) {
    FOR_EACH (use, list) {
        View view = *use_view(forwarding->program, *use);
        if (view.buffer != copy->input.buffer || &forwarding->program->parts.items[use->part] == copy)
            continue;
        if (!relocate_use(forwarding, *use, &view, &copy->input, &copy->output))
            return false;
        if (commit)
            move_use(forwarding, *use, view);
    }
    return true;
}

bool write_in_place(Builder *builder) {
    Forwarding forwarding = start_forwarding(builder);
    Program *program = builder->program;
    for (int index = program->parts.count - 1; index >= 0; index--) {
        Part *copy = &program->parts.items[index];
        int from = copy->input.buffer, to = copy->output.buffer;
        if (!is_copy(copy) || is_identity(program, copy) || from == to || program->buffers.items[from].constant)
            continue;
        const BufferUses *uses = &forwarding.uses[from];
        if (is_pinned(uses) || forwarding.uses[to].is_variable ||
            view_bytes(&copy->input) != program->buffers.items[from].bytes ||
            !relocate_uses(&forwarding, &uses->writers, copy, false) ||
            !relocate_uses(&forwarding, &uses->readers, copy, false))
            continue;
        relocate_uses(&forwarding, &uses->writers, copy, true);
        relocate_uses(&forwarding, &uses->readers, copy, true);
        forwarding.emptied[from] = true;
        remove_part(copy);
    }
    return finish_forwarding(&forwarding);
}
