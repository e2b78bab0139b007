// A rescale to 16 bits has too many steps to list for each channel of a large network. So its rounded product becomes a
// base of its own, which is the same for the same arithmetic, and only the clamp behind it is listed.
#include "compiler/prove/terms/terms.h"

static WideSum before_clamp(const Ramp *ramp, int64_t a) {
    WideSum centred = (WideSum)a - ramp->zero;
    return ((centred * ramp->multiplier + ramp->nudge + (centred < 0 ? ramp->if_negative : 0)) >> ramp->shift) +
           ramp->offset;
}

// A ramp is a second statement of its mapping, so it is held against the first.
static bool describes(const Mapping *mapping, ValueRange range) {
    enum { PROBES = 16 };
    const Ramp *ramp = &mapping->ramp;
    bool agrees = true;
    for (int i = 0; i < 2 * PROBES; i++) {
        int64_t a = clamp64(ramp->zero + ((i % 2 ? range.max : range.min) >> i / 2), range.min, range.max);
        agrees &= mapping_at(mapping, a, 0) ==
                  clamp64((int64_t)before_clamp(ramp, a), mapping->results.min, mapping->results.max);
    }
    return agrees;
}

static uint64_t key_of(const Terms *terms, const Ramp *ramp) {
    int twos = (int)min64(__builtin_ctzll((uint64_t)ramp->multiplier), ramp->shift);
    const int64_t numbers[] = {ramp->multiplier >> twos, ramp->nudge >> twos, (ramp->nudge + ramp->if_negative) >> twos,
                               ramp->shift - twos};
    uint64_t key = terms->outlines.seed + 7;
    for (int i = 0; i < COUNT_OF(numbers); i++)
        key = field_mix(key, (uint64_t)numbers[i]);
    return key;
}

// A compiled model has many rescales that stand for something else, so only those of its source count.
RampPlan plan_ramp(Terms *terms, const Mapping *mapping, ValueRange range) {
    const Ramp *ramp = &mapping->ramp;
    SourcePatterns *patterns = &terms->patterns;
    if (patterns->lists_ramps || !may_be_ramp(mapping) || !range_within(range, mapping->defined) ||
        !range_within(range, mapping->monotone) || !range_within(range, type_range(6, true)))
        return (RampPlan){0};
    WideSum least = before_clamp(ramp, range.min), most = before_clamp(ramp, range.max);
    uint64_t key = key_of(terms, ramp);
    if (most - least < LEAST_RAMP_STEPS || least < -LARGEST_VALUE || most > LARGEST_VALUE ||
        (patterns->is_complete && !number_find(&patterns->ramps, key)) || !describes(mapping, range))
        return (RampPlan){0};
    *number_slot(terms->arena, &patterns->ramps, key) = 1;
    Outlines *store = &terms->outlines;
    OutlineId unclamped = outline_line(store, (ValueRange){(int64_t)least, (int64_t)most}, 1, 0);
    return (RampPlan){outline_apply(store, mapping_clamp(store, mapping->results), unclamped), key};
}

RampPlan ramp_for_line(Terms *terms, const Mapping *mapping, OutlineId line) {
    SourcePatterns *patterns = &terms->patterns;
    uint32_t *number = number_slot(terms->arena, &patterns->planned_lines, (uint64_t)mapping->number << 32 | line);
    if (!*number) {
        PUSH(terms->arena, &patterns->ramp_plans, plan_ramp(terms, mapping, outline_at(&terms->outlines, line)->range));
        *number = (uint32_t)patterns->ramp_plans.count;
    }
    return patterns->ramp_plans.items[*number - 1];
}

TermForm form_of_ramp(const RampPlan *plan, const Mapping *mapping, Residue operand) {
    Residue product = field_mix(plan->key, field_add_small(operand, -mapping->ramp.zero));
    return (TermForm){field_add_small(product, mapping->ramp.offset), plan->outline};
}
