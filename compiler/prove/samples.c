#include "compiler/prove/samples.h"

enum { CANNOT = 1 }; // in `known`; other numbers are two more than an index into `values`

static void remember(Sampler *sampler, Term term, const int64_t *values) {
    *number_slot(sampler->arena, &sampler->known, term) = values ? (uint32_t)sampler->values.count + 2 : CANNOT;
    if (values)
        PUSH(sampler->arena, &sampler->values, values);
}

void sampler_add_leaf(Sampler *sampler, Term term, const int64_t *values) {
    if (sampler_has_leaf(sampler, term) || term_is_constant(sampler->terms, term))
        return;
    *number_slot(sampler->arena, &sampler->leaves, term_fingerprint(sampler->terms, term)) = term;
    PUSH(sampler->arena, &sampler->leaf_terms, term);
    if (values)
        remember(sampler, term, values);
}

Term sampler_leaf(const Sampler *sampler, Term term) {
    return number_find(&sampler->leaves, term_fingerprint(sampler->terms, term));
}

bool sampler_has_leaf(const Sampler *sampler, Term term) {
    return sampler_leaf(sampler, term);
}

bool sampler_knows(const Sampler *sampler, Term term) {
    return number_find(&sampler->known, term) > CANNOT || sampler_has_leaf(sampler, term);
}

Term chain_parent(const Terms *terms, Term term) {
    const TermRecord *record = term_record(terms, term);
    if (record->kind != TERM_APPLY && record->kind != TERM_BINARY)
        return NO_TERM;
    const Term *operands = unweighted_operands(terms, term);
    bool is_chain =
        record->kind == TERM_APPLY || term_record(terms, operands[0])->base == term_record(terms, operands[1])->base;
    return is_chain ? operands[0] : NO_TERM;
}

// A compiler may have computed a function of a function from the first one's operand, and then it must get the same.
void sampler_add_leaves(Sampler *sampler, const Term *terms, int64_t count) {
    Arena scratch = {0};
    Sampler all = {.arena = &scratch, .terms = sampler->terms};
    for (int64_t i = 0; i < count; i++)
        sampler_add_leaf(&all, terms[i], NULL);
    FOR_EACH (leaf, &all.leaf_terms) {
        Term parent = chain_parent(sampler->terms, *leaf);
        while (parent && !sampler_has_leaf(&all, parent))
            parent = chain_parent(sampler->terms, parent);
        if (!parent)
            sampler_add_leaf(sampler, *leaf, NULL);
    }
    arena_free(&scratch);
}

ValueChoices choices_of(const Outline *outline) {
    ValueRange range = {max64(outline->range.min, INT32_MIN), min64(outline->range.max, INT32_MAX)};
    int64_t stride = max64(outline->stride, 1);
    if (outline->kind != OUTLINE_STAIRS)
        return (ValueChoices){outline, (range.max - range.min) / stride + 1, .first = range.min};
    if (outline->pair)
        return (ValueChoices){outline, .count = outline->pair->occurring->count};
    int first = staircase_step(outline->stairs, outline->domain.min);
    return (ValueChoices){outline, staircase_step(outline->stairs, outline->domain.max) - first + 1, first};
}

int64_t choice_at(const ValueChoices *choices, int64_t index) {
    const Outline *outline = choices->outline;
    if (outline->kind != OUTLINE_STAIRS)
        return choices->first + index * max64(outline->stride, 1);
    const Staircase *stairs = outline->stairs;
    return stairs->values[outline->pair ? staircase_step(stairs, outline->pair->occurring->starts[index])
                                        : choices->first + index];
}

// Each sample has a style that all leaves share: values about one centre with one spread, some of them far above the
// others, or the ends of the range. Those bring out what uniform noise hides, in a softmax for one.
static int64_t made_up_value(const ValueChoices *choices, Random style, Random own) {
    int64_t last = choices->count - 1;
    int bits = 64 - __builtin_clzll((uint64_t)last | 1), kind = (int)random_between(&style, 0, 7);
    int64_t spread = last >> random_between(&style, 0, bits - 1);
    int64_t centre = kind < 2 ? last / 2 : (int64_t)(random_unit(&style) * (double)last);
    int64_t step = kind == 0 ? random_between(&own, 0, last) : centre + random_between(&own, -spread, spread);
    if (kind >= 5 && random_between(&own, 0, INT64_C(1) << random_between(&style, 0, 9)))
        step = kind == 7 ? 0 : step - last / 2;
    if (kind == 4 && random_between(&own, 0, 3) == 0)
        step = random_between(&own, 0, 1) * last;
    return choice_at(choices, clamp64(step, 0, last));
}

static const int64_t *make_up(const Sampler *sampler, Term leaf, int64_t *values) {
    Residue print = term_fingerprint(sampler->terms, leaf);
    ValueChoices choices = choices_of(term_outline(sampler->terms, leaf));
    for (int i = 0; i < sampler->count; i++) {
        uint64_t style = field_mix(sampler->seed, (uint64_t)i);
        values[i] = made_up_value(&choices, (Random){style}, (Random){style ^ print});
    }
    return values;
}

static const int64_t *sample_call(Sampler *sampler, Term term) {
    const TermCall *call = &sampler->terms->calls.items[term_record(sampler->terms, term)->recipe];
    int64_t count = sampler->count;
    Arena scratch = {0};
    bool ok = call->compute && (sampler->work_left -= (call->input_count + call->result_count) * count) >= 0;
    const int64_t **operands = NEW_ARRAY(&scratch, const int64_t *, ok ? call->input_count : 0);
    for (int64_t i = 0; ok && i < call->input_count; i++)
        ok = (operands[i] = sample_term(sampler, call->inputs[i]));
    int64_t *inputs = NEW_ARRAY(&scratch, int64_t, ok ? call->input_count + call->result_count : 0);
    int64_t *all = ok ? NEW_ARRAY(sampler->arena, int64_t, call->result_count * count) : NULL;
    for (int64_t sample = 0; ok && sample < count; sample++) {
        for (int64_t i = 0; i < call->input_count; i++)
            inputs[i] = operands[i][sample];
        ok = call->compute(call->context, inputs, inputs + call->input_count);
        for (int64_t i = 0; i < call->result_count; i++)
            all[i * count + sample] = inputs[call->input_count + i];
    }
    arena_free(&scratch);
    for (Term i = 0; i < call->result_count; i++)
        if (!sampler_has_leaf(sampler, call->first + i))
            remember(sampler, call->first + i, ok ? all + i * count : NULL);
    return ok ? all + (term - call->first) * count : NULL;
}

// What the recipe's mapping is applied to. Sums wrap, far beyond what any mapping is defined for.
static int64_t combine(const TermRecipe *recipe, const int64_t *const *values, int sample) {
    if (recipe->kind == TERM_CHOICE)
        return values[1 + clamp64(values[0][sample], 0, recipe->operands.count - 2)][sample];
    const Addend *operands = recipe->operands.items;
    uint64_t sum = (uint64_t)recipe->constant;
    int64_t extreme = recipe->operands.count ? values[0][sample] : 0, place = 0;
    for (int i = 0; i < recipe->operands.count; i++) {
        int64_t value = values[i][sample];
        if (recipe->kind == TERM_MAXIMUM || recipe->kind == TERM_PLACE) {
            if (recipe->constant ? value < extreme : value > extreme)
                extreme = value, place = i;
        } else if (recipe->kind != TERM_PRODUCTS)
            sum += (uint64_t)value * (uint64_t)operands[i].weight;
        else if (i % 2)
            sum += (uint64_t)(value - operands[i].weight) * (uint64_t)(values[i - 1][sample] - operands[i - 1].weight);
    }
    if (recipe->kind == TERM_PLACE)
        return place;
    return recipe->kind == TERM_MAXIMUM || recipe->kind == TERM_BINARY ? extreme : (int64_t)sum;
}

static const int64_t *follow_recipe(Sampler *sampler, Term term) {
    Arena scratch = {0};
    TermRecipe recipe = {0};
    term_recipe(&scratch, sampler->terms, term, &recipe);
    const int64_t **operands = NEW_ARRAY(&scratch, const int64_t *, recipe.operands.count + 2);
    bool ok = recipe.kind != TERM_FREE;
    for (int i = 0; ok && i < recipe.operands.count; i++)
        ok = (operands[i] = sample_term(sampler, recipe.operands.items[i].term));
    sampler->work_left -= (int64_t)recipe.operands.count * (ok ? sampler->count : 8) / 8;
    int64_t *values = ok ? NEW_ARRAY(sampler->arena, int64_t, sampler->count) : NULL;
    for (int i = 0; ok && i < sampler->count; i++) {
        int64_t value = combine(&recipe, operands, i);
        ok = !recipe.mapping || range_within((ValueRange){value, value}, recipe.mapping->defined);
        values[i] = ok && recipe.mapping
                        ? mapping_at(recipe.mapping, value, recipe.kind == TERM_BINARY ? operands[1][i] : 0)
                        : value;
    }
    arena_free(&scratch);
    return ok ? values : NULL;
}

static const int64_t *derive(Sampler *sampler, Term term) {
    return term_record(sampler->terms, term)->kind == TERM_RESULT ? sample_call(sampler, term)
                                                                  : follow_recipe(sampler, term);
}

static const int64_t *sample_anew(Sampler *sampler, Term term) {
    Term leaf = sampler_leaf(sampler, term);
    if (leaf && leaf != term)
        return sample_term(sampler, leaf);
    if (!leaf && !term_is_constant(sampler->terms, term))
        return derive(sampler, term);
    int64_t *values = NEW_ARRAY(sampler->arena, int64_t, sampler->count);
    for (int i = 0; i < sampler->count; i++)
        values[i] = term_range(sampler->terms, term).min;
    return leaf ? make_up(sampler, leaf, values) : values;
}

const int64_t *sample_term(Sampler *sampler, Term term) {
    uint32_t known = number_find(&sampler->known, term);
    if (known)
        return known == CANNOT ? NULL : sampler->values.items[known - 2];
    if ((sampler->work_left -= sampler->count) < 0 || sampler->depth == MOST_SAMPLED_DEPTH)
        return NULL;
    sampler->depth++;
    const int64_t *values = sample_anew(sampler, term);
    sampler->depth--;
    remember(sampler, term, values);
    return values;
}
