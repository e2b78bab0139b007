// Lifts the operations that have accumulators, and resizes.
#include "compiler/prove/lift/operations.h"

#include "common/isa/weight_codec.h"
#include "compiler/prove/lift/written_weights.h"
#include "sim/datapath/task.h"

int32_t *tap_positions(Arena *arena, const Window *window, Upscale upscale, int32_t outputs) {
    int32_t *positions = NEW_ARRAY(arena, int32_t, (int64_t)outputs * window->taps), *next = positions;
    int32_t inputs = window_inputs(window, outputs);
    for (int32_t output = 0; output < outputs; output++)
        for (int32_t tap = 0; tap < window->taps; tap++) {
            int32_t at = output * window->stride + tap * window->dilation - window->pad_before;
            bool is_there = at >= 0 && at < inputs && !(upscale == UPSCALE_ZEROS && at % 2);
            *next++ = !is_there ? -1 : upscale == UPSCALE_NONE ? at : at / 2;
        }
    return positions;
}

bool lies_in_its_region(const LiftedOperation *lifted, Span span) {
    return !span.length || (span.region < REGION_COUNT && span.offset >= 0 &&
                            span.offset + span.length <= lifted->stream->regions[span.region].size);
}

// Gathers spans into one region of plain bytes, and points them there. False unless they hold constants.
static bool gather_spans(const LiftedOperation *lifted, Span *spans, int count, size_t room_before, Memory *memory) {
    const ShadowMemory *shadow = lifted->lifter->shadow;
    size_t size = room_before;
    for (const Span *span = spans; span < spans + count; span++) {
        if (!lies_in_its_region(lifted, *span))
            return false;
        size += (size_t)span->length;
    }
    memory->regions[0] = (Region){arena_alloc(lifted->scratch, size), size, true};
    int64_t at = (int64_t)room_before;
    for (Span *span = spans; span < spans + count; at += span++->length) {
        Place place = lifted->stream->regions[span->length ? span->region : 0];
        if (span->length && !shadow_constants(shadow, &shadow->stores[place.store], place.offset + span->offset,
                                              span->length, memory->regions[0].data + at))
            return false;
        *span = (Span){0, at, span->length};
    }
    return true;
}

// The stripes of a cascade decode the same bytes in the same order, so those are the key to what is kept.
static const int16_t *weights_of(const LiftedOperation *lifted) {
    OperationLifter *lifter = lifted->lifter;
    Operation moved = *lifted->operation;
    struct {
        WeightOrder order;
        int64_t lengths[COUNT_OF(moved.weights)];
    } key;
    memset(&key, 0, sizeof key);
    key.order = weight_order_of(lifter->npu, &moved);
    for (int i = 0; i < COUNT_OF(moved.weights); i++)
        key.lengths[i] = moved.weights[i].length;
    Memory *memory = NEW(lifted->scratch, Memory);
    if (!gather_spans(lifted, moved.weights, COUNT_OF(moved.weights), sizeof key, memory))
        return NULL;
    void **kept = lifter_slot(lifter, memcpy(memory->regions[0].data, &key, sizeof key), memory->regions[0].size);
    int16_t *weights;
    Error error;
    if (!*kept && datapath_read_weights(lifted->terms->arena, lifter->npu, &moved, memory, &weights, &error))
        *kept = weights;
    return *kept;
}

static const ChannelScale *scales_of(const LiftedOperation *lifted) {
    Operation moved = *lifted->operation;
    Memory *memory = NEW(lifted->scratch, Memory);
    ChannelScale *scales;
    Error error;
    if (reads_scale_records(&moved) && !gather_spans(lifted, moved.scales, COUNT_OF(moved.scales), 0, memory))
        return NULL;
    return datapath_read_scales(lifted->scratch, &moved, memory, &scales, &error) ? scales : NULL;
}

// What a sum with its bias can be while the accumulator, which holds it without, does not overflow. Small biases count
// as one, so that their channels can share a mapping.
static ValueRange without_overflow(const Operation *operation, int64_t bias) {
    enum { SMALL_BIAS = 1 << 20 };
    int64_t limit = accumulator_limit(operation);
    if (bias && bias > -SMALL_BIAS && bias < SMALL_BIAS)
        return (ValueRange){SMALL_BIAS - limit, limit - SMALL_BIAS};
    return (ValueRange){bias - limit - 1, bias + limit};
}

typedef struct {
    LiftedOperation *lifted;
    SumLayer layer; // for any kind; only a convolution's has weights
    const ChannelScale *scales;
    const Term *starts; // what the accumulators hold at first, or NULL if they are reset
    int32_t start_zero; // to take off those
} WindowWork;

// From a channel's sum, with its bias, to its result. Accumulators that are handed on stay as they are.
static Mapping *sum_mapping(const WindowWork *work, int32_t channel, int64_t divisor) {
    const LiftedOperation *lifted = work->lifted;
    ValueRange defined = without_overflow(lifted->operation, work->scales[channel].bias);
    return lifted->operation->ofm.is_absent ? mapping_identity(&lifted->terms->outlines, defined)
                                            : finishing(lifted, work->scales[channel].scale, 0, divisor, defined);
}

static Mapping **sum_mappings(const WindowWork *work) {
    Mapping **mappings = NEW_ARRAY(work->lifted->terms->arena, Mapping *, work->layer.channels);
    for (int32_t c = 0; c < work->layer.channels; c++)
        mappings[c] = c && !reads_scale_records(work->lifted->operation) ? mappings[0] : sum_mapping(work, c, 0);
    return mappings;
}

// The results so far are bare sums, which the accumulators' starts and the biases are still to join.
static void add_starts(const WindowWork *work, Mapping *const *mappings) {
    LiftedOperation *lifted = work->lifted;
    for (int64_t i = 0, count = extent_elements(lifted->operation->ofm.extent); i < count; i++) {
        int64_t c = i % work->layer.channels;
        lifted->results[i] =
            term_sum(lifted->terms, mappings[c], (Addend[]){{lifted->results[i], 1}, {work->starts[i], 1}}, 2,
                     work->scales[c].bias - work->start_zero);
    }
}

static bool lift_convolution(WindowWork *work) {
    LiftedOperation *lifted = work->lifted;
    Arena *arena = lifted->terms->arena;
    SumLayer layer = work->layer;
    bool is_depthwise = lifted->operation->kind == OPERATION_DEPTHWISE;
    if (lifted->operation->ifm.element_bytes > 2 || !(layer.weights = weights_of(lifted)))
        return false;
    int64_t *biases = NEW_ARRAY(arena, int64_t, layer.channels);
    Mapping **mappings = sum_mappings(work),
            **first_mappings = work->starts ? NEW_ARRAY(arena, Mapping *, layer.channels) : mappings;
    for (int32_t c = 0; c < layer.channels; c++) {
        biases[c] = work->starts ? 0 : work->scales[c].bias;
        first_mappings[c] = work->starts ? mapping_identity(&lifted->terms->outlines, ALL_VALUES) : mappings[c];
    }
    layer.group_inputs = is_depthwise ? 1 : layer.depth;
    layer.group_outputs = is_depthwise ? 1 : layer.channels;
    layer.biases = biases;
    layer.mappings = first_mappings;
    Term first = terms_of_layer(lifted->terms, layer);
    for (Term term = first; term < lifted->terms->count; term++)
        lifted->results[term - first] = term;
    if (work->starts)
        add_starts(work, mappings);
    return true;
}

static bool lift_matrix_product(WindowWork *work) {
    LiftedOperation *lifted = work->lifted;
    const Operation *operation = lifted->operation;
    const SumLayer *layer = &work->layer;
    Extent weights = operation->ifm2.extent;
    int64_t count = extent_elements(operation->ofm.extent);
    if (!has_one_tap(&operation->arithmetic) || operation->arithmetic.start == START_FROM_IFM2 ||
        weights.width != layer->channels || weights.depth != layer->depth || layer->input_columns != layer->columns ||
        !terms_have_room(lifted->terms, count, 2 * (int64_t)layer->depth))
        return false;
    Mapping **mappings = sum_mappings(work), *bare = mapping_identity(&lifted->terms->outlines, ALL_VALUES);
    for (int64_t i = 0; i < count; i++) {
        int64_t c = i % layer->channels;
        lifted->results[i] = term_products(lifted->terms, work->starts ? bare : mappings[c],
                                           lifted->ifm + i / layer->channels * layer->depth, layer->zero_point,
                                           lifted->ifm2 + c * layer->depth, operation->ifm2.zero_point, layer->depth,
                                           work->starts ? 0 : work->scales[c].bias);
    }
    if (work->starts)
        add_starts(work, mappings);
    return true;
}

// Returns how many inputs lie under the window. The layer has no weights.
static int gather_window(const SumLayer *layer, int64_t pixel, int32_t channel, int32_t channels, Term *operands) {
    const int32_t *rows = layer->tap_rows + pixel / layer->columns * layer->taps_y;
    const int32_t *columns = layer->tap_columns + pixel % layer->columns * layer->taps_x;
    int count = 0;
    for (int y = 0; y < layer->taps_y; y++)
        for (int x = 0; x < layer->taps_x; x++)
            for (int32_t c = channel; rows[y] >= 0 && columns[x] >= 0 && c < channel + channels; c++)
                operands[count++] =
                    layer->inputs[((int64_t)rows[y] * layer->input_columns + columns[x]) * layer->depth + c];
    return count;
}

// For each output and input channel, the sum of the weights of all taps.
static const Term *sums_over_taps(const LiftedOperation *lifted, const SumLayer *layer, const Term *weights) {
    int32_t taps = layer->taps_y * layer->taps_x;
    Term *sums = NEW_ARRAY(lifted->scratch, Term, (int64_t)layer->channels * layer->depth);
    Addend *addends = NEW_ARRAY(lifted->scratch, Addend, taps);
    Mapping *same = mapping_line(&lifted->terms->outlines, 1, 0);
    for (int64_t i = 0; i < (int64_t)layer->channels * layer->depth; i++) {
        for (int32_t tap = 0; tap < taps; tap++)
            addends[tap] = (Addend){weights[(i / layer->depth * taps + tap) * layer->depth + i % layer->depth], 1};
        sums[i] = term_sum(lifted->terms, same, addends, taps, 0);
    }
    return sums;
}

// A convolution whose weights the NPU wrote is a matrix product, if all its taps read the same pixel.
static bool lift_written_product(WindowWork *work) {
    LiftedOperation *lifted = work->lifted;
    const SumLayer *layer = &work->layer;
    int64_t pixels = (int64_t)layer->rows * layer->columns,
            window = (int64_t)layer->taps_y * layer->taps_x * layer->depth;
    const Term *weights = work->starts || lifted->operation->ifm.element_bytes > 2 ? NULL : written_weights(lifted);
    if (!weights || !terms_have_room(lifted->terms, pixels * layer->channels + window * layer->channels, 2 * window))
        return false;
    weights = sums_over_taps(lifted, layer, weights);
    Term *operands = NEW_ARRAY(lifted->scratch, Term, window);
    Mapping **mappings = sum_mappings(work);
    for (int64_t pixel = 0; pixel < pixels; pixel++) {
        if (gather_window(layer, pixel, 0, layer->depth, operands) < window ||
            memcmp(operands, operands + layer->depth, sizeof *operands * (size_t)(window - layer->depth)) != 0)
            return false;
        for (int64_t c = 0; c < layer->channels; c++)
            lifted->results[pixel * layer->channels + c] =
                term_products(lifted->terms, mappings[c], operands, layer->zero_point, weights + c * layer->depth, 0,
                              layer->depth, work->scales[c].bias);
    }
    return true;
}

static bool lift_sums(WindowWork *work) {
    LiftedOperation *lifted = work->lifted;
    const Operation *operation = lifted->operation;
    const SumLayer *layer = &work->layer;
    bool divides = divides_by_taps(operation->kind, &operation->arithmetic);
    int32_t depth = operation->kind == OPERATION_REDUCE_SUM ? layer->depth : 1;
    int64_t pixels = (int64_t)layer->rows * layer->columns, most = (int64_t)layer->taps_y * layer->taps_x * depth + 1;
    if ((divides && (operation->arithmetic.upscale == UPSCALE_ZEROS || work->starts || operation->ofm.is_absent)) ||
        !terms_have_room(lifted->terms, pixels * layer->channels, most))
        return false;
    Term *operands = NEW_ARRAY(lifted->scratch, Term, most);
    Addend *addends = NEW_ARRAY(lifted->scratch, Addend, most);
    Mapping **mappings = sum_mappings(work), *quotient = NULL;
    for (int64_t pixel = 0, at = 0, divisor = 0; pixel < pixels; pixel++)
        for (int32_t c = 0; c < layer->channels; c++, at++) {
            int count = lifted->ifm
                            ? gather_window(layer, pixel, reads_all_channels(operation->kind) ? 0 : c, depth, operands)
                            : 0;
            int64_t constant = work->scales[c].bias - (int64_t)count * layer->zero_point - work->start_zero;
            if (divides && !count)
                return false;
            if (divides && divisor != count)
                quotient = sum_mapping(work, c, divisor = count);
            if (work->starts)
                operands[count++] = work->starts[at];
            for (int i = 0; i < count; i++)
                addends[i] = (Addend){operands[i], 1};
            lifted->results[at] = term_sum(lifted->terms, divides ? quotient : mappings[c], addends, count, constant);
        }
    return true;
}

// The accumulators hold an extreme less the zero point.
static bool lift_extremes(WindowWork *work) {
    LiftedOperation *lifted = work->lifted;
    const Operation *operation = lifted->operation;
    const SumLayer *layer = &work->layer;
    Terms *terms = lifted->terms;
    int64_t pixels = (int64_t)layer->rows * layer->columns, most = (int64_t)layer->taps_y * layer->taps_x + 1;
    if (operation->arithmetic.upscale == UPSCALE_ZEROS || !terms_have_room(terms, pixels * layer->channels, most))
        return false;
    Term *operands = NEW_ARRAY(lifted->scratch, Term, most);
    Mapping *uncentre = mapping_line(&terms->outlines, 1, layer->zero_point - work->start_zero);
    Mapping *finish = operation->ofm.is_absent
                          ? mapping_line(&terms->outlines, 1, -layer->zero_point)
                          : finishing(lifted, work->scales->scale, -layer->zero_point, 0, ALL_VALUES);
    for (int64_t pixel = 0, at = 0; pixel < pixels; pixel++)
        for (int32_t c = 0; c < layer->channels; c++, at++) {
            int count = gather_window(layer, pixel, c, 1, operands);
            if (work->starts) {
                ValueRange range = term_range(terms, work->starts[at]);
                if (!range_within(range, type_range(4, true)) ||
                    (layer->zero_point != work->start_zero && !range_within(range, type_range(3, true))))
                    return false;
                operands[count++] = term_apply(terms, uncentre, work->starts[at]);
            }
            if (!count)
                operands[count++] = term_constant(terms, reset_value(operation) + layer->zero_point);
            Term extreme =
                (operation->kind == OPERATION_MAX_POOL ? term_maximum : term_minimum)(terms, operands, count);
            lifted->results[at] = term_apply(terms, finish, term_as_matched_place(terms, extreme));
        }
    return true;
}

// The accumulators hold a tap's number above 16 bits of its value, which the output stage must drop.
static bool lift_places(WindowWork *work) {
    enum { TAP_UNIT = 1 << 16 };
    LiftedOperation *lifted = work->lifted;
    const Operation *operation = lifted->operation;
    const SumLayer *layer = &work->layer;
    int32_t taps = operation->kind == OPERATION_ARGMAX_X ? layer->taps_x : layer->taps_y;
    int64_t count = extent_elements(operation->ofm.extent);
    if (taps != layer->taps_y * layer->taps_x || is_padded(&operation->arithmetic) || work->starts ||
        operation->arithmetic.upscale != UPSCALE_NONE || reads_scale_records(operation) || operation->ofm.is_absent ||
        !terms_have_room(lifted->terms, count, taps))
        return false;
    Mapping *finish = sum_mapping(work, 0, 0);
    ValueRange held = {0, (int64_t)taps * TAP_UNIT - 1};
    bool drops_value = range_within(held, finish->monotone) && range_within(held, finish->defined);
    for (int64_t tap = 0; drops_value && tap < taps; tap++)
        drops_value = mapping_at(finish, tap * TAP_UNIT, 0) == mapping_at(finish, (tap + 1) * TAP_UNIT - 1, 0);
    Term *operands = NEW_ARRAY(lifted->scratch, Term, taps);
    for (int64_t i = 0; drops_value && i < count; i++) {
        gather_window(layer, i / layer->channels, (int32_t)(i % layer->channels), 1, operands);
        Addend place = {term_place(lifted->terms, operands, taps, false), TAP_UNIT};
        lifted->results[i] = term_sum(lifted->terms, finish, &place, 1, 0);
    }
    return drops_value;
}

static bool find_starts(WindowWork *work) {
    const LiftedOperation *lifted = work->lifted;
    const Operation *operation = lifted->operation;
    if (operation->arithmetic.start == START_RESET)
        return true;
    HeldTerms held = lifted->lifter->accumulators;
    if (operation->arithmetic.start == START_FROM_IFM2) {
        held = (HeldTerms){lifted->ifm2, operation->ifm2.extent, operation->ifm2.element_bytes};
        work->start_zero = operation->ifm2.zero_point;
    }
    return (work->starts = held.terms) && same_extent(held.extent, operation->ofm.extent);
}

bool lift_windows(LiftedOperation *lifted) {
    const Operation *operation = lifted->operation;
    const Arithmetic *arithmetic = &operation->arithmetic;
    Arena *arena = has_weights(operation->kind) ? lifted->terms->arena : lifted->scratch;
    Extent input = operation->ifm.extent, output = operation->ofm.extent;
    SumLayer layer = {lifted->ifm,
                      input.height,
                      input.width,
                      input.depth,
                      operation->ifm.zero_point,
                      output.height,
                      output.width,
                      output.depth,
                      arithmetic->y.taps,
                      arithmetic->x.taps,
                      .tap_rows = tap_positions(arena, &arithmetic->y, arithmetic->upscale, output.height),
                      .tap_columns = tap_positions(arena, &arithmetic->x, arithmetic->upscale, output.width)};
    WindowWork work = {lifted, layer, .scales = scales_of(lifted)};
    if (!work.scales || !find_starts(&work) || !lifted->ifm != (operation->kind == OPERATION_NULL_POOL) ||
        (lifted->ifm && !reads_all_channels(operation->kind) && input.depth != output.depth))
        return false;
    switch (operation->kind) {
    case OPERATION_CONV:
        return lift_convolution(&work) || lift_written_product(&work);
    case OPERATION_DEPTHWISE:
        return lift_convolution(&work);
    case OPERATION_MATMUL:
        return lift_matrix_product(&work);
    case OPERATION_AVERAGE_POOL:
    case OPERATION_SUM_POOL:
    case OPERATION_REDUCE_SUM:
    case OPERATION_NULL_POOL:
        return lift_sums(&work);
    case OPERATION_MAX_POOL:
    case OPERATION_MIN_POOL:
        return lift_extremes(&work);
    case OPERATION_ARGMAX_X:
    case OPERATION_ARGMAX_Y:
        return lift_places(&work);
    default:
        return false;
    }
}

bool lift_resize(LiftedOperation *lifted) {
    const Operation *operation = lifted->operation;
    Extent input = operation->ifm.extent, output = operation->ofm.extent;
    if ((operation->kind != OPERATION_RESIZE_BILINEAR && operation->kind != OPERATION_RESIZE_NEAREST) || !lifted->ifm ||
        input.depth != output.depth || operation->ofm.is_absent)
        return false;
    Mapping *mapping = finishing(lifted, global_scale_of(operation), 0, 0, ALL_VALUES);
    Term *result = lifted->results;
    for (int32_t y = 0; y < output.height; y++)
        for (int32_t x = 0; x < output.width; x++) {
            ResizeTap taps[RESIZE_TAPS];
            int count = resize_taps(operation, y, x, taps);
            for (int32_t c = 0; c < output.depth; c++) {
                Addend addends[RESIZE_TAPS];
                int64_t constant = 0;
                for (int i = 0; i < count; i++) {
                    addends[i] = (Addend){lifted->ifm[((int64_t)taps[i].y * input.width + taps[i].x) * input.depth + c],
                                          taps[i].weight};
                    constant -= (int64_t)taps[i].weight * operation->ifm.zero_point;
                }
                *result++ = term_sum(lifted->terms, mapping, addends, count, constant);
            }
        }
    return true;
}
