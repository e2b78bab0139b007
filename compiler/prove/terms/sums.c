// Sums. The base of one is the sum itself, unless all its values are multiples of some number apart: then it is the
// count of those multiples, so that two sums that differ only in scale share it.
#include "compiler/prove/terms/window_products.h"

#include <stdlib.h>

enum { MOST_MERGED = 81 }; // taps, among which equal operands are looked for

// What a sum can come to.
typedef struct {
    WideSum min, max;
    int64_t stride;
    int varying;           // operands
    Addend previous, last; // of those
} SumReach;

static inline void reach_add(SumReach *reach, Addend addend, const Outline *outline) {
    ValueRange range = outline->range;
    reach->min += (WideSum)addend.weight * (addend.weight > 0 ? range.min : range.max);
    reach->max += (WideSum)addend.weight * (addend.weight > 0 ? range.max : range.min);
    if (range.min == range.max || !addend.weight)
        return;
    reach->varying++;
    reach->previous = reach->last;
    reach->last = addend;
    int64_t stride;
    if (reach->stride != 1)
        reach->stride = __builtin_mul_overflow(llabs(addend.weight), outline->stride, &stride)
                            ? 1
                            : greatest_common_divisor(reach->stride, stride);
}

// How to get a form from the fingerprint of a sum.
typedef struct {
    OutlineId outline; // NO_OUTLINE if nothing is known of the result
    bool is_scaled;
    ValueRange range;
    Residue inverse; // of the stride
    RampPlan ramp;   // in place of all those, if it has an outline
} SumPlan;

static SumPlan plan_sum(Terms *terms, Mapping *mapping, const SumReach *reach) {
    if (reach->min < -LARGEST_VALUE || reach->max > LARGEST_VALUE)
        return (SumPlan){NO_OUTLINE, .range = NO_VALUES};
    Outlines *store = &terms->outlines;
    ValueRange range = {(int64_t)reach->min, (int64_t)reach->max};
    RampPlan ramp = plan_ramp(terms, mapping, range);
    if (ramp.outline)
        return (SumPlan){.ramp = ramp};
    if (reach->stride <= 1)
        return (SumPlan){.outline = outline_apply(store, mapping, outline_line(store, range, 1, 0)), .range = range};
    ValueRange multiples = {0, (range.max - range.min) / reach->stride};
    OutlineId line = outline_line(store, multiples, reach->stride, range.min);
    uint64_t stride = (uint64_t)reach->stride;
    bool is_power_of_two = !(stride & (stride - 1));
    return (SumPlan){outline_apply(store, mapping, line), true, range,
                     .inverse =
                         is_power_of_two ? UINT64_C(1) << (61 - __builtin_ctzll(stride)) : field_inverse(stride)};
}

static inline TermForm planned_form(Terms *terms, const SumPlan *plan, const Mapping *mapping, Residue sum) {
    if (plan->ramp.outline)
        return form_of_ramp(&plan->ramp, mapping, sum);
    if (!plan->outline)
        return plan->range.min > plan->range.max ? form_unknown(terms, mapping->results)
                                                 : form_unlisted(terms, mapping, plan->range, sum);
    if (plan->is_scaled)
        sum = field_product(field_reduce((WideSum)sum - plan->range.min), plan->inverse);
    return (TermForm){sum, plan->outline};
}

// A sum with one operand that varies is a function of that operand's base. This is the line that leads there, or NULL.
static Mapping *lone_line(Terms *terms, const SumReach *reach) {
    if (reach->varying != 1 || reach->min < INT32_MIN || reach->max > INT32_MAX)
        return NULL;
    ValueRange range = term_range(terms, reach->last.term);
    int64_t weight = reach->last.weight;
    WideSum offset = reach->min - (WideSum)weight * (weight > 0 ? range.min : range.max);
    return offset > INT64_MAX || offset < INT64_MIN ? NULL : mapping_line(&terms->outlines, weight, (int64_t)offset);
}

typedef struct {
    int64_t weights[2], zeros[2];
    int64_t multiplies;
} TwoOperands;

static int32_t two_operands_at(const void *parameters, int64_t a, int64_t b) {
    const TwoOperands *two = parameters;
    a = (a - two->zeros[0]) * two->weights[0];
    b = (b - two->zeros[1]) * two->weights[1];
    return saturate32(two->multiplies ? a * b : a + b);
}

// The outline of their sum or product, which fits 32 bits, if both are functions of one base. Otherwise NO_OUTLINE.
static OutlineId outline_of_two(Terms *terms, TwoOperands two, Term a, Term b) {
    TermForm first = term_form(terms, a), second = term_form(terms, b);
    if (first.base != second.base || term_is_constant(terms, a) || term_is_constant(terms, b))
        return NO_OUTLINE;
    Mapping mapping = {two_operands_at, &two, type_range(4, true), ALL_VALUES, .monotone = NO_VALUES};
    return outline_combine(&terms->outlines, mapping_of(&terms->outlines, mapping, sizeof two), first.outline,
                           second.outline);
}

// So is a sum of two that have one base, as where the two sides of a PRELU meet. Its outline is NO_OUTLINE otherwise.
static TermForm form_of_one_base(Terms *terms, const SumReach *reach) {
    if (reach->varying != 2 || reach->min < INT32_MIN || reach->max > INT32_MAX || reach->max - reach->min > INT32_MAX)
        return (TermForm){0};
    const Addend addends[] = {reach->previous, reach->last};
    TwoOperands two = {0};
    for (int i = 0; i < COUNT_OF(addends); i++) {
        ValueRange range = term_range(terms, addends[i].term);
        two.weights[i] = addends[i].weight;
        two.zeros[i] = addends[i].weight > 0 ? range.min : range.max;
    }
    TermForm form = {term_record(terms, addends[0].term)->base,
                     outline_of_two(terms, two, addends[0].term, addends[1].term)};
    return form.outline ? form_apply(terms, mapping_line(&terms->outlines, 1, (int64_t)reach->min), form) : form;
}

// A sum that equals one of the source's has no more values than that has, however it was got.
static void narrow_to_source(const Terms *terms, SumReach *reach, Residue sum) {
    OutlineId known = number_find(&terms->patterns.sums, sum);
    if (!known)
        return;
    ValueRange range = outline_at(&terms->outlines, known)->range;
    *reach = (SumReach){range.min, range.max, .stride = 1};
}

// Gathers equal operands, in place, and returns how many are left.
static int merge_addends(const Terms *terms, Addend *addends, int count) {
    Residue prints[MOST_MERGED];
    int kept = 0;
    for (int i = 0; i < count; i++) {
        int same = 0;
        prints[kept] = term_fingerprint(terms, addends[i].term);
        while (prints[same] != prints[kept])
            same++;
        int32_t weight;
        if (same < kept && !__builtin_add_overflow(addends[same].weight, addends[i].weight, &weight))
            addends[same].weight = weight;
        else
            addends[kept++] = addends[i];
    }
    return kept;
}

static TermForm form_of_sum(Terms *terms, Mapping *mapping, const Addend *addends, int count, int64_t constant) {
    Addend merged[MOST_MERGED];
    if (count && count <= MOST_MERGED) {
        count = merge_addends(terms, memcpy(merged, addends, (size_t)count * sizeof *addends), count);
        addends = merged;
    }
    SumReach reach = {.min = constant, .max = constant};
    WideSum sum = constant;
    for (const Addend *addend = addends; addend < addends + count; addend++) {
        reach_add(&reach, *addend, term_outline(terms, addend->term));
        sum += (WideSum)addend->weight * (int64_t)term_fingerprint(terms, addend->term);
    }
    Mapping *line = lone_line(terms, &reach);
    if (line)
        return form_apply(terms, mapping, form_apply(terms, line, term_form(terms, reach.last.term)));
    TermForm form = form_of_one_base(terms, &reach);
    if (form.outline)
        return form_apply(terms, mapping, form);
    if (reach.varying)
        narrow_to_source(terms, &reach, field_reduce(sum));
    SumPlan plan = plan_sum(terms, mapping, &reach);
    return planned_form(terms, &plan, mapping, field_reduce(sum));
}

Term term_sum(Terms *terms, Mapping *mapping, const Addend *addends, int count, int64_t constant) {
    TermForm form = form_of_sum(terms, mapping, addends, count, constant);
    return terms_add(terms, TERM_SUM, terms_add_recipe(terms, mapping, constant, addends, count), form.base,
                     form.outline);
}

static void reach_add_product(SumReach *reach, const Outline *a, int32_t a_zero, const Outline *b, int32_t b_zero) {
    WideSum least = 0, most = 0;
    for (int corner = 0; corner < 4; corner++) {
        WideSum product = (WideSum)((corner & 1 ? a->range.max : a->range.min) - a_zero) *
                          ((corner & 2 ? b->range.max : b->range.min) - b_zero);
        least = !corner || product < least ? product : least;
        most = !corner || product > most ? product : most;
    }
    reach->min += least;
    reach->max += most;
}

// With a constant in every product it is a plain sum, and must have the same form as one. Otherwise NO_TERM.
static Term products_as_sum(Terms *terms, Mapping *mapping, const Term *const *factors, const int32_t *zeros, int count,
                            int64_t constant) {
    terms->scratch.count = 0;
    for (int i = 0; i < count; i++) {
        int fixed = term_is_constant(terms, factors[1][i]);
        int64_t weight = term_range(terms, factors[fixed][i]).min - zeros[fixed];
        if (!term_is_constant(terms, factors[fixed][i]) || weight != (int32_t)weight)
            return NO_TERM;
        PUSH(terms->arena, &terms->scratch, (Addend){factors[!fixed][i], (int32_t)weight});
        constant -= weight * zeros[!fixed];
    }
    return term_sum(terms, mapping, terms->scratch.items, count, constant);
}

// Returns the product's fingerprint. A square, or any product of two functions of one base, is another such function.
static Residue add_product(Terms *terms, SumReach *reach, Term a, int32_t a_zero, Term b, int32_t b_zero) {
    SumReach own = {0};
    reach_add_product(&own, term_outline(terms, a), a_zero, term_outline(terms, b), b_zero);
    OutlineId id = own.min >= INT32_MIN && own.max <= INT32_MAX
                       ? outline_of_two(terms, (TwoOperands){{1, 1}, {a_zero, b_zero}, true}, a, b)
                       : NO_OUTLINE;
    const Outline *outline = id ? outline_at(&terms->outlines, id) : NULL;
    reach->min += outline ? outline->range.min : own.min;
    reach->max += outline ? outline->range.max : own.max;
    return outline ? outline_fingerprint(outline, term_record(terms, a)->base)
                   : field_product(field_reduce((WideSum)term_fingerprint(terms, a) - a_zero),
                                   field_reduce((WideSum)term_fingerprint(terms, b) - b_zero));
}

// A compiled model may add the constant in a later step.
static void note_sum(Terms *terms, const SumReach *reach, WideSum sum, int64_t constant) {
    if (terms->patterns.is_complete || reach->min < -LARGEST_VALUE / 2 || reach->max > LARGEST_VALUE / 2 ||
        llabs(constant) > LARGEST_VALUE / 2)
        return;
    for (int64_t less = constant;; less = 0) {
        ValueRange range = {(int64_t)reach->min - less, (int64_t)reach->max - less};
        OutlineId outline = outline_line(&terms->outlines, range, 1, 0);
        *number_slot(terms->arena, &terms->patterns.sums, field_reduce(sum - less)) = outline;
        if (!less)
            return;
    }
}

// Products of fingerprints are the fingerprint of the polynomial, just as sums are. The operands have at most 32 bits.
Term term_products(Terms *terms, Mapping *mapping, const Term *a, int32_t a_zero, const Term *b, int32_t b_zero,
                   int count, int64_t constant) {
    Term plain = products_as_sum(terms, mapping, (const Term *[]){a, b}, (int32_t[]){a_zero, b_zero}, count, constant);
    if (plain)
        return plain;
    SumReach reach = {.min = constant, .max = constant, .stride = 1};
    WideSum sum = constant;
    terms->scratch.count = 0;
    for (int i = 0; i < count; i++) {
        sum += add_product(terms, &reach, a[i], a_zero, b[i], b_zero);
        PUSH(terms->arena, &terms->scratch, (Addend){a[i], a_zero});
        PUSH(terms->arena, &terms->scratch, (Addend){b[i], b_zero});
    }
    if (count > 1)
        note_sum(terms, &reach, sum, constant);
    SumPlan plan = plan_sum(terms, mapping, &reach);
    TermForm form = planned_form(terms, &plan, mapping, field_reduce(sum));
    return terms_add(terms, TERM_PRODUCTS, terms_add_recipe(terms, mapping, constant, terms->scratch.items, 2 * count),
                     form.base, form.outline);
}

// One channel of all the pixels whose operands have the same ranges.
typedef struct {
    SumPlan sum;
    int32_t group;      // its first input
    Mapping *line;      // if just one operand varies:
    int32_t tap, input; // that one
    bool has_two;       // that vary, and so may have one base
} ChannelPlan;

typedef struct {
    Terms *terms;
    const SumLayer *layer;
    Arena *arena;
    int taps;
    int64_t *centred;                // each input's fingerprint, less the zero point
    int32_t *classes;                // of each input pixel: those of a class have the same ranges
    Residue *summaries;              // of each input pixel, to find equal ones
    int64_t *pixels;                 // under each tap of the window in hand, or -1
    const int64_t **under, *padding; // the centred inputs of those, and the zeros that stand for none
    int32_t *key;                    // the classes of those
    Map known_plans;
    LIST(ChannelPlan *) plans;
    WindowProducts *products; // or NULL
} LayerWork;

// Pixels are of one class if their channels have the same ranges and strides.
static int32_t class_of(const LayerWork *work, Map *known, int64_t pixel, int32_t *key) {
    const SumLayer *layer = work->layer;
    for (int64_t c = 0; c < layer->depth; c++) { // the inputs have at most 17 bits
        const Outline *outline = term_outline(work->terms, layer->inputs[pixel * layer->depth + c]);
        key[3 * c] = (int32_t)outline->range.min, key[3 * c + 1] = (int32_t)outline->range.max;
        key[3 * c + 2] = (int32_t)outline->stride;
    }
    int *class = map_slot(work->arena, known, (Bytes){(const uint8_t *)key, 3 * (size_t)layer->depth * sizeof *key});
    return *class = *class < 0 ? (int)pixel : *class;
}

static void survey_inputs(LayerWork *work) {
    const SumLayer *layer = work->layer;
    const Terms *terms = work->terms;
    int64_t pixels = (int64_t)layer->input_rows * layer->input_columns, depth = layer->depth, zero = layer->zero_point;
    work->centred = NEW_ARRAY(work->arena, int64_t, pixels * depth);
    work->classes = NEW_ARRAY(work->arena, int32_t, pixels);
    work->summaries = NEW_ARRAY(work->arena, Residue, pixels);
    int32_t *key = NEW_ARRAY(work->arena, int32_t, 3 * depth);
    OutlineId *previous = NEW_ARRAY(work->arena, OutlineId, depth);
    Map known = {0};
    for (int64_t pixel = 0; pixel < pixels; pixel++) {
        const Term *inputs = layer->inputs + pixel * depth;
        int64_t *restrict centred = work->centred + pixel * depth;
        Residue summary = 0;
        OutlineId changes = 0;
        for (int64_t c = 0; c < depth; c++) {
            const TermRecord record = *term_record(terms, inputs[c]);
            Residue print = outline_fingerprint(outline_at(&terms->outlines, record.outline), record.base);
            centred[c] = (int64_t)print - zero;
            summary = 3 * summary + print;
            changes |= previous[c] ^ record.outline;
            previous[c] = record.outline;
        }
        work->summaries[pixel] = summary;
        work->classes[pixel] = changes || !pixel ? class_of(work, &known, pixel, key) : work->classes[pixel - 1];
    }
}

// The inputs under the window in hand, laid out for the ranges of many channels' sums. They have at most 17 bits.
typedef struct {
    int32_t *least, *spread; // less the zero point; the greatest less the least
} WindowRanges;

static ChannelPlan plan_channel(LayerWork *work, const WindowRanges *window, int32_t channel) {
    const SumLayer *layer = work->layer;
    int32_t inputs = layer->group_inputs, group = channel / layer->group_outputs * inputs;
    const int16_t *weights = layer->weights + (int64_t)channel * work->taps * inputs;
    SumReach reach = {0};
    ChannelPlan plan = {.group = group};
    int64_t least = layer->biases[channel], below = 0, above = 0;
    for (int tap = 0; tap < work->taps; tap++, weights += inputs) {
        if (work->pixels[tap] < 0)
            continue;
        const int32_t *leasts = window->least + (int64_t)tap * layer->depth + group;
        const int32_t *spreads = window->spread + (int64_t)tap * layer->depth + group;
        for (int32_t i = 0; i < inputs; i++) {
            int32_t swing = weights[i] * spreads[i];
            least += (int64_t)weights[i] * leasts[i];
            below += swing < 0 ? swing : 0;
            above += swing > 0 ? swing : 0;
        }
        for (int32_t i = 0; i < inputs && (reach.stride != 1 || reach.varying < 3); i++)
            if (weights[i] && spreads[i]) {
                Term term = layer->inputs[work->pixels[tap] * layer->depth + group + i];
                reach_add(&reach, (Addend){term, weights[i]}, term_outline(work->terms, term));
                plan.tap = tap, plan.input = group + i;
            }
    }
    plan.has_two = reach.varying == 2;
    reach.min = least + below;
    reach.max = least + above;
    if (!(plan.line = lone_line(work->terms, &reach)))
        plan.sum = plan_sum(work->terms, layer->mappings[channel], &reach);
    return plan;
}

static const ChannelPlan *plans_for_window(LayerWork *work, const WindowRanges *window) {
    const SumLayer *layer = work->layer;
    int *slot = map_slot(work->arena, &work->known_plans,
                         (Bytes){(const uint8_t *)work->key, (size_t)work->taps * sizeof *work->key});
    if (*slot >= 0)
        return work->plans.items[*slot];
    *slot = work->plans.count;
    for (int64_t tap = 0; tap < work->taps; tap++)
        for (int32_t c = 0; work->pixels[tap] >= 0 && c < layer->depth; c++) {
            ValueRange range = term_range(work->terms, layer->inputs[work->pixels[tap] * layer->depth + c]);
            window->least[tap * layer->depth + c] = (int32_t)(range.min - layer->zero_point);
            window->spread[tap * layer->depth + c] = (int32_t)(range.max - range.min);
        }
    ChannelPlan *plans = NEW_ARRAY(work->arena, ChannelPlan, layer->channels);
    for (int32_t c = 0; c < layer->channels; c++)
        plans[c] = plan_channel(work, window, c);
    PUSH(work->arena, &work->plans, plans);
    return plans;
}

static void place_window(LayerWork *work, int64_t row, int64_t column) {
    const SumLayer *layer = work->layer;
    const int32_t *rows = layer->tap_rows + row * layer->taps_y, *columns = layer->tap_columns + column * layer->taps_x;
    for (int y = 0, tap = 0; y < layer->taps_y; y++)
        for (int x = 0; x < layer->taps_x; x++, tap++) {
            bool is_padding = rows[y] < 0 || columns[x] < 0;
            work->pixels[tap] = is_padding ? -1 : (int64_t)rows[y] * layer->input_columns + columns[x];
            work->under[tap] = is_padding ? work->padding : work->centred + work->pixels[tap] * layer->depth;
            work->key[tap] = is_padding ? -1 : work->classes[work->pixels[tap]];
        }
}

// As where a resize is done by a filter over repeated pixels. Pixels of constants do not count.
static bool window_repeats_pixels(const LayerWork *work) {
    const SumLayer *layer = work->layer;
    if (layer->group_inputs > 1 || work->taps > MOST_MERGED)
        return false;
    for (int i = 1; i < work->taps; i++)
        for (int j = 0; work->pixels[i] >= 0 && j < i; j++)
            if (work->pixels[j] >= 0 && work->summaries[work->pixels[i]] == work->summaries[work->pixels[j]])
                for (int32_t c = 0; c < layer->depth; c++)
                    if (!term_is_constant(work->terms, layer->inputs[work->pixels[i] * layer->depth + c]))
                        return true;
    return false;
}

static inline WideSum dot_product(const int16_t *weights, const int64_t *values, int32_t count) {
    WideSum even = 0, odd = 0;
    int32_t i = 0;
    for (; i + 1 < count; i += 2) {
        even += (WideSum)(int64_t)weights[i] * values[i];
        odd += (WideSum)(int64_t)weights[i + 1] * values[i + 1];
    }
    return even + odd + (i < count ? (WideSum)(int64_t)weights[i] * values[i] : 0);
}

static inline TermForm form_of_channel(const LayerWork *work, const ChannelPlan *plan, int32_t channel) {
    const SumLayer *layer = work->layer;
    Terms *terms = work->terms;
    if (plan->line) {
        Term lone = layer->inputs[work->pixels[plan->tap] * layer->depth + plan->input];
        return form_apply(terms, layer->mappings[channel], form_apply(terms, plan->line, term_form(terms, lone)));
    }
    int32_t inputs = layer->group_inputs;
    const int16_t *weights = layer->weights + (int64_t)channel * work->taps * inputs;
    WideSum sum = layer->biases[channel];
    if (work->products)
        return planned_form(terms, &plan->sum, layer->mappings[channel],
                            field_reduce(sum + window_product(work->products, channel)));
    for (int tap = 0; inputs == 1 && tap < work->taps; tap++)
        sum += (WideSum)(int64_t)weights[tap] * work->under[tap][plan->group];
    for (int tap = 0; inputs > 1 && tap < work->taps; tap++, weights += inputs)
        if (work->pixels[tap] >= 0)
            sum += dot_product(weights, work->under[tap] + plan->group, inputs);
    return planned_form(terms, &plan->sum, layer->mappings[channel], field_reduce(sum));
}

static TermForm merged_form(const LayerWork *work, int32_t channel) {
    Terms *terms = work->terms;
    int64_t constant;
    layer_operands(terms->arena, work->layer, terms->count - work->layer->first, &terms->scratch, &constant);
    return form_of_sum(terms, work->layer->mappings[channel], terms->scratch.items, terms->scratch.count, constant);
}

// `plans` may be NULL.
static void add_pixel(const LayerWork *work, const ChannelPlan *plans, uint32_t number) {
    for (int32_t c = 0, channels = work->layer->channels; c < channels; c++) {
        TermForm form = plans && !plans[c].has_two ? form_of_channel(work, &plans[c], c) : merged_form(work, c);
        terms_add(work->terms, TERM_LAYER, number, form.base, form.outline);
    }
}

Term terms_of_layer(Terms *terms, SumLayer layer) {
    Arena arena = {0};
    layer.first = terms->count;
    uint32_t number = (uint32_t)terms->layers.count;
    PUSH(terms->arena, &terms->layers, layer);
    int taps = layer.taps_y * layer.taps_x;
    LayerWork work = {terms,
                      &layer,
                      &arena,
                      taps,
                      .pixels = NEW_ARRAY(&arena, int64_t, taps),
                      .under = NEW_ARRAY(&arena, const int64_t *, taps),
                      .padding = NEW_ARRAY(&arena, int64_t, layer.depth),
                      .key = NEW_ARRAY(&arena, int32_t, taps)};
    WindowRanges window = {NEW_ARRAY(&arena, int32_t, (int64_t)taps * layer.depth),
                           NEW_ARRAY(&arena, int32_t, (int64_t)taps * layer.depth)};
    survey_inputs(&work);
    work.products = window_products_create(&arena, &layer, work.centred);
    for (int32_t row = 0; row < layer.rows; row++)
        for (int32_t column = 0; column < layer.columns; column++) {
            place_window(&work, row, column);
            if (work.products)
                window_products_load(work.products, work.pixels);
            const ChannelPlan *plans = window_repeats_pixels(&work) ? NULL : plans_for_window(&work, &window);
            add_pixel(&work, plans, number);
        }
    arena_free(&arena);
    return layer.first;
}
