#include "sim/datapath/window_plan.h"

#include "sim/datapath/byte_pairs.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    int64_t plain, absolute;
} WeightTotals;

// One brick after another, in the kernels' WeightLayout.
typedef struct {
    int patch_bytes;
    int32_t segments, segment_terms;
    Cell *cells;
    const ExtraTerms *extras;
    WeightTotals *sums; // by channel, and 0 up to a whole brick
    int64_t largest_sum;
} PackedWeights;

static uint16_t patch_flip(const FeatureMap *ifm) {
    return ifm->element_bytes == 1 ? (ifm->is_signed ? 0x80 : 0) : (ifm->is_signed ? 0 : 0x8000);
}

static int32_t patch_zero(const FeatureMap *ifm) {
    return (int32_t)(ifm->zero_point + patch_range(ifm).min - type_range(ifm->element_bytes, ifm->is_signed).min);
}

static bool has_kernel(const Operation *operation) {
    const Arithmetic *arithmetic = &operation->arithmetic;
    switch (operation->kind) {
    case OPERATION_MATMUL: // its weights must be no larger than a stream's
        return largest_input(&operation->ifm2) <= UINT8_MAX && arithmetic->y.taps == 1 && arithmetic->x.taps == 1;
    case OPERATION_AVERAGE_POOL:
    case OPERATION_SUM_POOL:
    case OPERATION_MAX_POOL:
    case OPERATION_MIN_POOL:
        return true;
    default:
        return has_weights(operation->kind);
    }
}

bool can_plan_windows(const Operation *operation) {
    if (!has_kernel(operation) || operation->ifm.element_bytes >= 4)
        return false;
    int32_t zero = patch_zero(&operation->ifm);
    // A maximum is padded with the lowest element, so an inserted zero must not be lower still. A minimum likewise.
    int32_t lowest = operation->kind == OPERATION_MAX_POOL ? (int32_t)patch_range(&operation->ifm).min : INT16_MIN;
    int32_t highest = operation->kind == OPERATION_MIN_POOL ? (int32_t)patch_range(&operation->ifm).max : INT16_MAX;
    return zero >= lowest && zero <= highest;
}

static int narrowest_patch(const FeatureMap *ifm) {
    return ifm->element_bytes == 1 && patch_zero(ifm) >= 0 && patch_zero(ifm) <= UINT8_MAX ? 1 : 2;
}

static bool fail_for_memory(Error *error) {
    return FAIL(error, "there is not enough memory for the operation's weights and scales");
}

// Returns whether all of them fit a byte.
static bool sum_weights(const int16_t *weights, int64_t count, WeightTotals *sums) {
    uint16_t beyond_byte = 0;
    for (int64_t first = 0; first < count; first += SAFE_TERMS) {
        // This many 9-bit weights add up within 16 bits, which is twice as fast as 32.
        int16_t plain = 0, absolute = 0;
        int length = (int)min64(SAFE_TERMS, count - first);
        for (int i = 0; i < length; i++) {
            int16_t weight = weights[first + i];
            plain = (int16_t)(plain + weight);
            absolute = (int16_t)(absolute + (weight < 0 ? -weight : weight));
            beyond_byte |= (uint16_t)(weight - INT8_MIN);
        }
        sums->plain += plain;
        sums->absolute += absolute;
    }
    return beyond_byte <= UINT8_MAX;
}

// Packs one channel's weights for a segment, `per_term` of them in each four bytes, which lie `pitch` bytes apart.
static void pack_segment(const int16_t *weights, int64_t count, int per_term, uint8_t *to, int64_t pitch) {
    int64_t whole = count / per_term;
    if (per_term == 4)
        for (int64_t term = 0; term < whole; term++) {
            uint64_t four;
            memcpy(&four, weights + 4 * term, sizeof four);
            four &= 0x00FF00FF00FF00FF;
            four |= four >> 8;
            four = (four & 0xFFFF) | four >> 32 << 16;
            memcpy(to + term * pitch, &four, 4);
        }
    else
        for (int64_t term = 0; term < whole; term++)
            memcpy(to + term * pitch, weights + 2 * term, 4);
    int bytes = per_term == 4 ? 1 : 2;
    for (int64_t i = whole * per_term; i < count; i++)
        memcpy(to + whole * pitch + i % per_term * bytes, &weights[i], bytes);
}

typedef struct {
    WeightOrder order;
    int32_t narrowest_patch;
} WeightsKey;

static bool pack_cells(const Task *task, const SegmentedFilter *filter, PackedWeights *packed) {
    const Kernels *kernels = task->datapath->kernels;
    bool depthwise = task->operation->kind == OPERATION_DEPTHWISE;
    bool in_rows = !depthwise && kernels->weight_layout == WEIGHTS_IN_ROWS;
    int per_term = 4 / packed->patch_bytes;
    packed->segment_terms = (int32_t)round_up(divide_up(filter->length, per_term), in_rows ? ROW_TERMS : 1);
    int64_t bricks = divide_up(filter->outputs, LANES), terms = (int64_t)packed->segments * packed->segment_terms;
    int64_t term_pitch = in_rows ? 4 : sizeof(Cell), lane_pitch = in_rows ? 4 * terms : 4;
    packed->cells = cache_alloc(task->cache, bricks * terms * sizeof(Cell));
    if (!packed->cells)
        return false;
    for (int64_t c = 0; c < filter->outputs; c++) {
        uint8_t *channel = (uint8_t *)&packed->cells[c / LANES * terms] + c % LANES * lane_pitch;
        for (int64_t segment = 0; segment < filter->segments; segment++)
            pack_segment(filter->weights + (c * filter->segments + segment) * filter->length, filter->length, per_term,
                         channel + segment * packed->segment_terms * term_pitch, term_pitch);
    }
    if (depthwise)
        kernels->arrange_pairs(packed->cells, bricks * terms);
    return true;
}

static const PackedWeights *pack_weights(Task *task, const WeightsKey *key, const int16_t *weights) {
    const WeightOrder *order = &key->order;
    int64_t count = weights_per_channel(order);
    PackedWeights *packed = cache_alloc(task->cache, sizeof *packed);
    WeightTotals *sums = cache_alloc(task->cache, round_up(order->outputs, LANES) * sizeof *sums);
    if (!packed || !sums)
        return NULL;
    bool fit_bytes = true;
    for (int32_t c = 0; c < order->outputs; c++) {
        fit_bytes &= sum_weights(weights + c * count, count, &sums[c]);
        packed->largest_sum = max64(packed->largest_sum, sums[c].absolute);
    }
    packed->sums = sums;
    // With dilation, a convolution's taps are not next to each other in the patch.
    packed->segments = task->operation->kind == OPERATION_DEPTHWISE
                           ? 1
                           : order->height * (task->operation->arithmetic.x.dilation == 1 ? 1 : order->width);
    const SegmentedFilter filter = {weights, order->outputs, packed->segments, count / packed->segments};
    // An extra term belongs to a whole segment, so with them the sums must not be in pieces.
    ExtraTermCounts extras = {0};
    if (key->narrowest_patch == 1 && task->datapath->kernels->weight_layout == WEIGHTS_IN_LANES_OF_BYTE_PAIRS)
        fit_bytes = packed->largest_sum * UINT8_MAX <= INT32_MAX && count_extra_terms(task->cache, &filter, &extras);
    packed->patch_bytes = fit_bytes ? key->narrowest_patch : 2;
    if (filter.length > INT32_MAX || !pack_cells(task, &filter, packed) ||
        (fit_bytes && extras.count > 0 &&
         !(packed->extras = split_large_terms(task->cache, &filter, extras, packed->cells))))
        return NULL;
    return packed;
}

static CacheKey key_of(const void *settings, size_t size, const Bytes streams[MAX_STREAMS]) {
    CacheKey key = {{{settings, size}}};
    for (int stream = 0; stream < MAX_STREAMS; stream++)
        key.parts[1 + stream] = streams[stream];
    return key;
}

static WeightOrder order_of(const Task *task) {
    const Operation *operation = task->operation;
    if (operation->kind != OPERATION_MATMUL)
        return weight_order_of(task->datapath->npu, operation);
    return (WeightOrder){
        .outputs = operation->ofm.extent.depth, .height = 1, .width = 1, .inputs = operation->ifm.extent.depth};
}

static const CacheKey *key_if_writable(const Task *task, const CacheEntry *entry, const Span spans[MAX_STREAMS]) {
    for (int stream = 0; stream < MAX_STREAMS; stream++)
        if (entry->key.parts[1 + stream].size > 0 && !task->regions[spans[stream].region].read_only)
            return &entry->key;
    return NULL;
}

static bool holds_streams(const CacheKey *key, const Bytes streams[MAX_STREAMS]) {
    for (int stream = 0; key && stream < MAX_STREAMS; stream++)
        if (streams[stream].size &&
            memcmp(key->parts[1 + stream].data, streams[stream].data, streams[stream].size) != 0)
            return false;
    return true;
}

bool plan_is_current(const Task *task, const WindowPlan *plan) {
    return holds_streams(plan->weights_key, task->weight_streams) &&
           holds_streams(plan->scales_key, task->scale_streams);
}

// The entry's value is PackedWeights.
static const CacheEntry *packed_weights(Task *task, Error *error) {
    const Operation *operation = task->operation;
    Datapath *datapath = task->datapath;
    WeightLayout layout = datapath->kernels->weight_layout;
    bool needs_halves =
        operation->kind == OPERATION_DEPTHWISE || layout == WEIGHTS_IN_LANES || layout == WEIGHTS_IN_ROWS ||
        (layout == WEIGHTS_IN_LANES_OF_BYTE_PAIRS && operation->kind == OPERATION_MATMUL); // which packs on every run
    struct {
        WeightsKey weights;
        int32_t dilation;
    } settings = {{order_of(task), needs_halves ? 2 : narrowest_patch(&operation->ifm)},
                  operation->arithmetic.x.dilation};
    CacheKey key = key_of(&settings, sizeof settings, task->weight_streams);
    const CacheEntry *found = cache_find(task->cache, &key);
    if (found)
        return found;
    const int16_t *weights = task_weights(task, error);
    if (!weights)
        return NULL;
    const PackedWeights *packed = pack_weights(task, &settings.weights, weights);
    if (packed)
        return cache_add(task->cache, &key, packed);
    fail_for_memory(error);
    return NULL;
}

static LanePlan plan_lane(const Task *task, const WindowPlan *plan, WeightTotals sums, int32_t channel) {
    const Operation *operation = task->operation;
    bool exists = channel < operation->ofm.extent.depth;
    return (LanePlan){.correction = -plan->zero * sums.plain,
                      .bound = largest_input(&operation->ifm) * sums.absolute,
                      .channel = exists ? task_channel_scale(task, channel) : (ChannelScale){0}};
}

static Tier least_tier(const Task *task, const WindowPlan *plan) {
    return plan->in_pieces || plan->may_overflow || task->accumulators ? TIER_WIDE : TIER_NARROW;
}

// `packed` is NULL for a pool, whose channels all have `pool_sums`. The entry's value is a BrickScale for each brick.
static const CacheEntry *brick_scales(Task *task, const WindowPlan *plan, const PackedWeights *packed,
                                      WeightTotals pool_sums) {
    const Operation *operation = task->operation;
    Cache *cache = task->cache;
    Scale global = reads_scale_records(operation) ? (Scale){0} : global_scale_of(operation);
    int32_t depth = operation->ofm.extent.depth;
    const int64_t settings[] = {(intptr_t)packed,
                                pool_sums.plain,
                                plan->zero,
                                largest_input(&operation->ifm),
                                least_tier(task, plan),
                                operation->arithmetic.rounding,
                                depth,
                                scale_format_of(operation).streams,
                                operation->arithmetic.accumulator,
                                global.multiplier,
                                global.shift};
    CacheKey key = key_of(settings, sizeof settings, task->scale_streams);
    const CacheEntry *found = cache_find(cache, &key);
    if (found)
        return found;
    BrickScale *scales = cache_alloc(cache, divide_up(depth, LANES) * sizeof *scales);
    if (!scales)
        return NULL;
    for (int32_t first = 0; first < depth; first += LANES) {
        LanePlan lanes[LANES];
        for (int32_t c = first; c < first + LANES; c++)
            lanes[c - first] = plan_lane(task, plan, packed ? packed->sums[c] : pool_sums, c);
        plan_brick_scale(lanes, LANES, operation->arithmetic.rounding, least_tier(task, plan), &scales[first / LANES]);
    }
    return cache_add(cache, &key, scales);
}

bool plan_windows(Task *task, WindowPlan *plan, BrickScale *spare, Error *error) {
    const Operation *operation = task->operation;
    const Arithmetic *arithmetic = &operation->arithmetic;
    *plan = (WindowPlan){.patch_bytes = narrowest_patch(&operation->ifm),
                         .zero = patch_zero(&operation->ifm),
                         .flip = patch_flip(&operation->ifm),
                         .segments = arithmetic->y.taps,
                         .segment_terms = arithmetic->x.taps};
    int64_t pooled = picks_one_tap(operation->kind) ? 1 : (int64_t)arithmetic->y.taps * arithmetic->x.taps;
    int64_t largest_sum = pooled;
    const PackedWeights *packed = NULL;
    if (has_weights(operation->kind) || operation->kind == OPERATION_MATMUL) {
        const CacheEntry *entry = packed_weights(task, error);
        if (!entry)
            return false;
        packed = entry->value;
        plan->weights_key = key_if_writable(task, entry, operation->weights);
        plan->patch_bytes = packed->patch_bytes;
        plan->segments = packed->segments;
        plan->segment_terms = packed->segment_terms;
        plan->weights = packed->cells;
        plan->extras = packed->extras;
        largest_sum = packed->largest_sum;
    }
    if (reads_all_channels(operation->kind) && plan->patch_bytes == 1 &&
        task->datapath->kernels->weight_layout == WEIGHTS_IN_LANES_OF_SIGNED_BYTES) {
        plan->flip ^= 0x80;
        plan->zero += INT8_MIN;
    }
    int64_t largest_element = max64(llabs(plan->zero), operation->ifm.element_bytes == 1 ? UINT8_MAX : -INT16_MIN);
    plan->in_pieces = largest_sum * largest_element > INT32_MAX;
    plan->may_overflow = largest_sum * largest_input(&operation->ifm) > accumulator_limit(operation);

    plan->scales_alike = !packed && !reads_scale_records(operation);
    if (plan->scales_alike) {
        LanePlan lane = plan_lane(task, plan, (WeightTotals){pooled, pooled}, 0);
        bool divides = divides_by_taps(operation->kind, arithmetic);
        plan->scales =
            uniform_scale(task, lane, arithmetic->rounding, divides ? TIER_WIDE : least_tier(task, plan), spare);
        return true;
    }
    const CacheEntry *entry = brick_scales(task, plan, packed, (WeightTotals){pooled, pooled});
    if (!entry)
        return fail_for_memory(error);
    plan->scales = entry->value;
    plan->scales_key = key_if_writable(task, entry, operation->scales);
    return true;
}
