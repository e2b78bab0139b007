// Channel shuffles and gathers move one element at a time, which is the slowest thing that the NPU can do. This traces
// each shuffled channel back to the part that computed it, and then moves whole runs of channels:
//
//     source -> put in order of destination -> runs copied side by side -> put in the order wanted -> shuffled buffer
//
// Each change of order is a convolution with weights of 0 and 1. It disappears if the convolutions beside it can take
// their channels in another order.
#include "compiler/ir/filters.h"
#include "compiler/ir/scaling.h"
#include "compiler/passes/channel_origins.h"
#include "compiler/passes/channels.h"
#include "compiler/passes/optimisations.h"

#include "compiler/legalise/pointwise.h"
#include <stdlib.h>

// Outside these, a convolution that stays could cost more than the copies.
enum { LEAST_PIXELS = 16, MOST_CHANNELS = 1024 };

typedef struct {
    View whole;
    const Origin *origins;
} Shuffle;

// A buffer that shuffles take channels from.
typedef struct {
    IntList order;  // its channels, as they are first wanted
    int *positions; // one more than each channel's place in `order`
    int32_t depth;
    View arranged; // once made: the channels in that order
    bool is_arranged;
} ShuffleSource;

typedef struct {
    Builder *builder;
    Shuffle *shuffles;      // for each buffer
    ShuffleSource *sources; // likewise
} Shuffling;

static View with_depth(View whole, int buffer, int32_t depth) {
    return dense_view(buffer, (Extent){whole.extent.height, whole.extent.width, depth}, whole.type, 0);
}

// Output channel c is input channel picks[c].
static void add_picking(Builder *builder, View from, View to, const int *picks) {
    int16_t *weights;
    Part part = new_part(OPERATION_CONV, from, to);
    part.filter = filter_new(builder->arena, (Filter){to.extent.depth, 1, 1, from.extent.depth, NULL}, &weights);
    for (int32_t c = 0; c < to.extent.depth; c++)
        weights[(int64_t)c * from.extent.depth + picks[c]] = 1;
    part.scales = uniform_scales(builder->arena, to.extent.depth, (ChannelScale){0, {1, 0}});
    part.arithmetic.global_scale = false;
    add_part(builder, &part);
}

static bool is_in_order(const int *picks, int count) {
    for (int i = 0; i < count; i++)
        if (picks[i] != i)
            return false;
    return true;
}

// Whether the channels fall into more runs than a concatenation of slices would.
static bool is_scattered(const Origin *origins, int32_t depth) {
    enum { SHORTEST_GOOD_RUN = 4 };
    int runs = 1;
    for (int32_t c = 1; c < depth; c++)
        runs += origins[c].buffer != origins[c - 1].buffer || origins[c].channel != origins[c - 1].channel + 1;
    return runs > 3 && runs * SHORTEST_GOOD_RUN > depth;
}

// As the first part that computes with the buffer sees it or, failing that, as its tensor is shaped.
static bool find_shape(Builder *builder, const BufferUses *uses, const ProgramTensor **tensors, int buffer,
                       View *whole) {
    const Limits *limits = target_limits(builder);
    const Program *program = builder->program;
    FOR_EACH (reader, &uses[buffer].readers) {
        *whole = *use_view(program, *reader);
        if (!is_copy(&program->parts.items[reader->part]) && view_is_whole(program, whole))
            return true;
    }
    if (!is_pinned(&uses[buffer]) || !tensors[buffer])
        return false;
    *whole = dense_view(buffer, tensors[buffer]->extent, tensors[buffer]->type, tensors[buffer]->zero_point);
    return whole->extent.height <= limits->extent && whole->extent.width <= limits->extent;
}

static bool note_shuffle(Shuffling *shuffling, OriginSearch *search, View whole) {
    Arena *scratch = search->scratch;
    int64_t pixels = (int64_t)whole.extent.height * whole.extent.width, pixel_bytes = pixels * type_bytes(whole.type);
    int32_t depth = whole.extent.depth;
    const Origin *origins =
        pixels < LEAST_PIXELS || depth > MOST_CHANNELS ? NULL : find_origins(search, whole.buffer, pixels, whole.type);
    if (!origins || !is_scattered(origins, depth))
        return false;
    for (int32_t c = 0; c < depth; c++) {
        int64_t source_depth = search->program->buffers.items[origins[c].buffer].bytes / pixel_bytes;
        const ShuffleSource *source = &shuffling->sources[origins[c].buffer];
        if (source_depth > MOST_CHANNELS ||
            (source->depth && (source->depth != source_depth || source->arranged.type != whole.type)))
            return false;
    }
    for (int32_t c = 0; c < depth; c++) {
        ShuffleSource *source = &shuffling->sources[origins[c].buffer];
        if (!source->depth) {
            source->depth = (int32_t)(search->program->buffers.items[origins[c].buffer].bytes / pixel_bytes);
            source->positions = NEW_ARRAY(scratch, int, source->depth);
            source->arranged = with_depth(whole, origins[c].buffer, source->depth);
        }
        if (!source->positions[origins[c].channel]) {
            PUSH(scratch, &source->order, origins[c].channel);
            source->positions[origins[c].channel] = source->order.count;
        }
    }
    shuffling->shuffles[whole.buffer] = (Shuffle){with_depth(whole, whole.buffer, depth), origins};
    return true;
}

static View arranged(Builder *builder, ShuffleSource *source) {
    if (!source->is_arranged && !is_in_order(source->order.items, source->order.count)) {
        View from = source->arranged;
        source->arranged = temporary_view(builder, with_depth(from, 0, source->order.count).extent, from.type, 0);
        add_picking(builder, from, source->arranged, source->order.items);
    }
    source->is_arranged = true;
    return source->arranged;
}

typedef struct {
    int buffer, position, channel;
} Pick;

static int by_source(const void *left, const void *right) {
    const Pick *a = left, *b = right;
    return a->buffer != b->buffer ? a->buffer - b->buffer : a->position - b->position;
}

static void add_shuffle(Shuffling *shuffling, const Shuffle *shuffle) {
    Builder *builder = shuffling->builder;
    int32_t depth = shuffle->whole.extent.depth, distinct = 0;
    Pick *picks = NEW_ARRAY(builder->scratch, Pick, depth);
    int *places = NEW_ARRAY(builder->scratch, int, depth);
    for (int32_t c = 0; c < depth; c++) {
        Origin origin = shuffle->origins[c];
        picks[c] = (Pick){origin.buffer, shuffling->sources[origin.buffer].positions[origin.channel] - 1, c};
    }
    qsort(picks, (size_t)depth, sizeof *picks, by_source);
    for (int32_t i = 0; i < depth; i++) {
        Pick pick = picks[i];
        if (distinct == 0 || by_source(&pick, &picks[distinct - 1]) != 0)
            picks[distinct++] = pick;
        places[pick.channel] = distinct - 1;
    }
    bool is_final = is_in_order(places, depth);
    View runs = is_final
                    ? shuffle->whole
                    : temporary_view(builder, with_depth(shuffle->whole, 0, distinct).extent, shuffle->whole.type, 0);
    for (int32_t first = 0, end; first < distinct; first = end) {
        for (end = first + 1; end < distinct && picks[end].buffer == picks[first].buffer &&
                              picks[end].position == picks[end - 1].position + 1;)
            end++;
        View source = arranged(builder, &shuffling->sources[picks[first].buffer]);
        source = with_depth(runs, source.buffer, source.extent.depth);
        add_copy(builder, view_array(view_channels(source, picks[first].position, end - first)),
                 view_array(view_channels(runs, first, end - first)));
    }
    if (!is_final)
        add_picking(builder, runs, shuffle->whole, places);
}

// Each shuffled buffer's copies give way to the new parts, where the last of them stood.
static void replace_copies(Shuffling *shuffling, const BufferUses *uses) {
    Builder *builder = shuffling->builder;
    __auto_type old = builder->program->parts;
    builder->program->parts = (__typeof__(old)){0};
    FOR_EACH (part, &old) {
        const UseList *writers = part->is_opaque ? NULL : &uses[part->output.buffer].writers;
        builder->source = part->source;
        if (!writers || !shuffling->shuffles[part->output.buffer].origins)
            add_part(builder, part);
        else if (writers->items[writers->count - 1].part == part - old.items)
            add_shuffle(shuffling, &shuffling->shuffles[part->output.buffer]);
    }
}

// What add_picking made the part from, or NULL if it is no such part or not a permutation.
static int *find_permutation(Arena *scratch, const Part *part) {
    int32_t depth = part->output.extent.depth;
    if (part->is_opaque || part->kind != OPERATION_CONV || !has_one_tap(&part->arithmetic) ||
        part->input.extent.depth != depth || part->scales[0].scale.multiplier != 1)
        return NULL;
    Part copy = *part;
    copy.kind = OPERATION_MAX_POOL;
    copy.scales = NULL;
    int *picks = NEW_ARRAY(scratch, int, depth);
    bool *taken = NEW_ARRAY(scratch, bool, depth);
    for (int32_t c = 0; c < depth; c++) {
        WeightSums sums = filter_sums(part->filter, c);
        if (sums.positive != 1 || sums.negative || part->scales[c].bias || !scale_is_unit(part->scales[c].scale))
            return NULL;
        while (!part->filter->weights[(int64_t)c * depth + picks[c]])
            picks[c]++;
        if (taken[picks[c]])
            return NULL;
        taken[picks[c]] = true;
    }
    return is_copy(&copy) ? picks : NULL;
}

static void absorb_permutations(Builder *builder) {
    Program *program = builder->program;
    Families families = find_families(builder->scratch, program);
    FOR_EACH (part, &program->parts) {
        int *picks = find_permutation(builder->scratch, part), depth = part->output.extent.depth;
        Family *input = picks ? family_of(&families, part->input.buffer) : NULL,
               *output = picks ? family_of(&families, part->output.buffer) : NULL;
        if (!picks || input->kept || output->kept || (input->depth != depth && output->depth != depth))
            continue;
        int *inverse = NEW_ARRAY(builder->scratch, int, depth);
        for (int c = 0; c < depth; c++)
            inverse[picks[c]] = c;
        if (input->depth == depth)
            *input = (Family){depth, depth, picks};
        else
            *output = (Family){depth, depth, inverse};
    }
    rearrange_channels(builder, &families);
    FOR_EACH (part, &program->parts) {
        const int *picks = find_permutation(builder->scratch, part);
        int source = part->source;
        if (picks && is_in_order(picks, part->output.extent.depth))
            *part = new_part(OPERATION_MAX_POOL, part->input, part->output);
        part->source = source;
    }
}

bool shuffle_channels(Builder *builder) {
    Program *program = builder->program;
    Arena *scratch = builder->scratch;
    int count = program->buffers.count;
    const ProgramTensor **tensors = NEW_ARRAY(scratch, const ProgramTensor *, count); // that each buffer holds, or NULL
    for (int tensor = 0; tensor < program->tensor_buffers.count; tensor++)
        if (program->tensor_buffers.items[tensor] != NO_BUFFER)
            tensors[program->tensor_buffers.items[tensor]] = &program->tensors.items[tensor];
    OriginSearch search = {
        scratch, program, target_limits(builder), find_uses(scratch, program), NEW_ARRAY(scratch, Origins, count), 0};
    Shuffling shuffling = {builder, NEW_ARRAY(scratch, Shuffle, count), NEW_ARRAY(scratch, ShuffleSource, count)};
    bool found = false;
    for (int index = 0; index < program->parts.count; index++) {
        const Part *part = &program->parts.items[index];
        View whole;
        if (is_copy(part) && search.uses[part->output.buffer].writers.items[0].part == index &&
            find_shape(builder, search.uses, tensors, part->output.buffer, &whole))
            found |= note_shuffle(&shuffling, &search, whole);
    }
    if (!found)
        return false;
    replace_copies(&shuffling, search.uses);
    remove_dead_parts(builder);
    absorb_permutations(builder);
    if (is_enabled(builder->options, SWITCH_REMOVE_IDENTITY))
        remove_identity(builder);
    return true;
}
