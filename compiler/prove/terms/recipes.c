// Keeps how each term was made, in as few words as will do.
#include "compiler/prove/terms/terms.h"

enum { PAGE_WORDS = 1 << 14 };

static uint32_t *words_at(const Terms *terms, uint32_t start) {
    return terms->recipe_pages.items[start / PAGE_WORDS] + start % PAGE_WORDS;
}

// A recipe lies within one page, or in a run of new ones.
static uint32_t take_words(Terms *terms, uint32_t count) {
    uint32_t start = terms->recipe_words, end = (uint32_t)terms->recipe_pages.count * PAGE_WORDS;
    if (start % PAGE_WORDS + count > PAGE_WORDS)
        start = count > PAGE_WORDS ? end : (uint32_t)divide_up(start, PAGE_WORDS) * PAGE_WORDS;
    if (start == end) {
        int64_t pages = divide_up(count, PAGE_WORDS);
        uint32_t *words = NEW_ARRAY(terms->arena, uint32_t, pages * PAGE_WORDS);
        for (int64_t page = 0; page < pages; page++)
            PUSH(terms->arena, &terms->recipe_pages, words + page * PAGE_WORDS);
    }
    terms->bytes_left -= (int64_t)sizeof(uint32_t) * (start + count - terms->recipe_words);
    terms->recipe_words = start + count;
    return start;
}

// The words: the mapping's number plus 1, or 0; twice the count, plus 1 if there are weights; then the constant and the
// weighted operands, or the operands alone.
uint32_t terms_add_recipe(Terms *terms, const Mapping *mapping, int64_t constant, const Addend *operands, int count) {
    bool weighted = constant != 0;
    for (int i = 0; i < count; i++)
        weighted |= operands[i].weight != 1;
    uint32_t start = take_words(terms, weighted ? 4 + 2 * (uint32_t)count : 2 + (uint32_t)count),
             *word = words_at(terms, start);
    *word++ = mapping ? mapping->number + 1 : 0;
    *word++ = 2 * (uint32_t)count + weighted;
    for (int half = 0; weighted && half < 2; half++)
        *word++ = (uint32_t)((uint64_t)constant >> 32 * half);
    for (int i = 0; i < count; i++) {
        *word++ = operands[i].term;
        if (weighted)
            *word++ = (uint32_t)operands[i].weight;
    }
    return start;
}

void layer_operands(Arena *arena, const SumLayer *layer, int64_t element, AddendList *operands, int64_t *constant) {
    int64_t channel = element % layer->channels, pixel = element / layer->channels;
    const int32_t *rows = layer->tap_rows + pixel / layer->columns * layer->taps_y;
    const int32_t *columns = layer->tap_columns + pixel % layer->columns * layer->taps_x;
    const int16_t *weights = layer->weights + channel * layer->taps_y * layer->taps_x * layer->group_inputs;
    const Term *group = layer->inputs + channel / layer->group_outputs * layer->group_inputs;
    *constant = layer->biases[channel];
    operands->count = 0;
    for (int y = 0; y < layer->taps_y; y++)
        for (int x = 0; x < layer->taps_x; x++, weights += layer->group_inputs) {
            if (rows[y] < 0 || columns[x] < 0)
                continue;
            const Term *inputs = group + ((int64_t)rows[y] * layer->input_columns + columns[x]) * layer->depth;
            for (int i = 0; i < layer->group_inputs; i++)
                if (weights[i]) {
                    PUSH(arena, operands, (Addend){inputs[i], weights[i]});
                    *constant -= (int64_t)weights[i] * layer->zero_point;
                }
        }
}

void term_recipe(Arena *arena, const Terms *terms, Term term, TermRecipe *recipe) {
    const TermRecord *record = term_record(terms, term);
    *recipe = (TermRecipe){record->kind, .operands = {recipe->operands.items, 0, recipe->operands.capacity}};
    if (record->kind == TERM_FREE || record->kind == TERM_RESULT)
        return;
    if (record->kind == TERM_LAYER) {
        const SumLayer *layer = &terms->layers.items[record->recipe];
        recipe->mapping = layer->mappings[(term - layer->first) % (uint32_t)layer->channels];
        layer_operands(arena, layer, term - layer->first, &recipe->operands, &recipe->constant);
        return;
    }
    const uint32_t *words = words_at(terms, record->recipe);
    uint32_t count = words[1] / 2, weighted = words[1] % 2;
    recipe->mapping = words[0] ? terms->outlines.mappings.items[words[0] - 1] : NULL;
    recipe->constant = weighted ? (int64_t)((uint64_t)words[3] << 32 | words[2]) : 0;
    for (words += weighted ? 4 : 2; count; count--, words += 1 + weighted)
        PUSH(arena, &recipe->operands, (Addend){words[0], weighted ? (int32_t)words[1] : 1});
    const TermOptions *options = record->kind == TERM_CHOICE ? &terms->options.items[recipe->constant] : NULL;
    for (int i = 0; options && i < options->count; i++)
        PUSH(arena, &recipe->operands, (Addend){options->terms[i], 1});
}

const Term *unweighted_operands(const Terms *terms, Term term) {
    return words_at(terms, term_record(terms, term)->recipe) + 2;
}

int operand_count(const Terms *terms, Term term) {
    const TermRecord *record = term_record(terms, term);
    if (record->kind == TERM_CHOICE)
        return INT32_MAX;
    if (record->kind != TERM_LAYER)
        return record->kind == TERM_FREE || record->kind == TERM_RESULT ? 0
                                                                        : (int)(words_at(terms, record->recipe)[1] / 2);
    const SumLayer *layer = &terms->layers.items[record->recipe];
    return layer->taps_y * layer->taps_x * layer->group_inputs;
}
