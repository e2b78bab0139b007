// A palette must hold every code that occurs below the direct offset. Each further entry brings a distant code near,
// but pushes all the direct ones up by one. The search tries those two numbers against each other.
#include "common/base/integers.h"
#include "common/isa/weights/search.h"

#include <string.h>

typedef struct {
    const int32_t *counts;
    int largest;                       // code that occurs
    int32_t at_least[CODE_COUNT + 1];  // how many codes are this large or larger
    uint16_t by_gain[2 * MAX_PALETTE]; // the codes that have most to gain from a place in the palette
    int gainers;
    int lowest_wdiv, highest_wdiv; // worth trying
    Codebook best;
    int64_t best_bits;
} CodebookSearch;

// Leaves out codes that could not even save the bits of their entry.
static void rank_by_gain(CodebookSearch *search) {
    int64_t gains[COUNT_OF(search->by_gain)] = {0};
    for (int code = 0; code <= search->largest; code++) {
        int64_t gain = (int64_t)search->counts[code] * code;
        bool full = search->gainers == COUNT_OF(gains);
        if (gain >> search->lowest_wdiv <= bit_length(code) || (full && gain <= gains[search->gainers - 1]))
            continue;
        int place = full ? search->gainers - 1 : search->gainers++;
        for (; place > 0 && gains[place - 1] < gain; place--) {
            gains[place] = gains[place - 1];
            search->by_gain[place] = search->by_gain[place - 1];
        }
        gains[place] = gain;
        search->by_gain[place] = (uint16_t)code;
    }
}

// Keeps the palette in order of frequency, which is best for every divisor.
static void add_entry(const CodebookSearch *search, Codebook *codebook, int code) {
    int place = codebook->size++;
    for (; place > 0 && search->counts[codebook->palette[place - 1]] < search->counts[code]; place--)
        codebook->palette[place] = codebook->palette[place - 1];
    codebook->palette[place] = (uint16_t)code;
    codebook->bits = (int)max64(codebook->bits, bit_length(code));
}

// The sum of all quotients.
static int64_t quotient_bits(const CodebookSearch *search, const Codebook *codebook, int wdiv) {
    int shift = codebook->size - codebook->direct_offset;
    int64_t sum = 0;
    for (int index = 1 << wdiv; index - shift <= search->largest; index += 1 << wdiv)
        sum += search->at_least[max64(index - shift, codebook->direct_offset)];
    for (int i = 0; i < codebook->size; i++) {
        int code = codebook->palette[i];
        int direct = code >= codebook->direct_offset ? (code + shift) >> wdiv : 0;
        sum += (int64_t)search->counts[code] * ((i >> wdiv) - direct);
    }
    return sum;
}

static int64_t golomb_rice_bits(const CodebookSearch *search, const Codebook *codebook, int wdiv) {
    return (int64_t)search->at_least[0] * (1 + wdiv) + quotient_bits(search, codebook, wdiv);
}

// For a palette that holds every code.
static int64_t whole_palette_bits(const CodebookSearch *search, const Codebook *codebook) {
    int64_t best = (int64_t)search->at_least[0] * uncompressed_bits(codebook);
    for (int wdiv = 0; wdiv <= MAX_WDIV; wdiv++) {
        int64_t bits = golomb_rice_bits(search, codebook, wdiv);
        for (int i = 2 << wdiv; codebook->size <= 3 << wdiv && i < codebook->size; i++)
            bits -= search->counts[codebook->palette[i]]; // truncation saves the last bit of a 2
        best = min64(best, bits);
    }
    return best;
}

static void keep_if_better(CodebookSearch *search, const Codebook *codebook, int64_t bits) {
    bits += codebook_bits(codebook);
    if (bits < search->best_bits) {
        search->best = *codebook;
        search->best_bits = bits;
    }
}

// Returns the length, or 0 if the format does not allow the codebook.
static int64_t try_palette(CodebookSearch *search, const Codebook *codebook) {
    if (codebook->size < 2 || search->largest + codebook->size - codebook->direct_offset >= CODE_COUNT)
        return 0;
    int64_t bits = INT64_MAX;
    for (int wdiv = search->lowest_wdiv; wdiv <= search->highest_wdiv; wdiv++)
        bits = min64(bits, golomb_rice_bits(search, codebook, wdiv));
    keep_if_better(search, codebook, bits);
    return bits + codebook_bits(codebook);
}

static void try_no_palette(CodebookSearch *search) {
    Codebook codebook = {0};
    while (codebook.direct_offset < min64(MAX_DIRECT_OFFSET, search->largest) &&
           !search->counts[codebook.direct_offset])
        codebook.direct_offset++;
    codebook.bits = (int)max64(MIN_PALETTE_BITS, bit_length(search->largest - codebook.direct_offset));
    int64_t best = INT64_MAX;
    for (int wdiv = MAX_WDIV; wdiv >= 0; wdiv--) {
        int64_t bits = golomb_rice_bits(search, &codebook, wdiv);
        if (bits > best)
            break;
        best = bits;
        search->highest_wdiv = wdiv;
    }
    search->lowest_wdiv = (int)max64(0, search->highest_wdiv - 2);
    keep_if_better(search, &codebook, min64(best, (int64_t)search->at_least[0] * codebook.bits));
}

static void try_whole_palette(CodebookSearch *search) {
    Codebook codebook = {.bits = MIN_PALETTE_BITS};
    for (int code = 0; code <= search->largest; code++) {
        if (search->counts[code] && codebook.size == MAX_PALETTE)
            return;
        if (search->counts[code])
            add_entry(search, &codebook, code);
    }
    if (codebook.size < 2) // the format's least
        add_entry(search, &codebook, !search->largest);
    keep_if_better(search, &codebook, whole_palette_bits(search, &codebook));
}

// `codebook` holds the codes below its offset. Once entries have twice made things worse, only a full
// palette is still tried: that wins if the codes are few and far apart.
static void try_further_entries(CodebookSearch *search, Codebook codebook) {
    int64_t before = try_palette(search, &codebook);
    for (int i = 0, added = 0, setbacks = 0; i < search->gainers && codebook.size < MAX_PALETTE; i++) {
        if (search->by_gain[i] < codebook.direct_offset)
            continue;
        add_entry(search, &codebook, search->by_gain[i]);
        bool is_last = codebook.size == MAX_PALETTE || i == search->gainers - 1;
        if (!is_last && (setbacks >= 2 || (++added > 4 && codebook.size % 4)))
            continue;
        int64_t bits = try_palette(search, &codebook);
        setbacks += before && bits > before;
        before = bits;
    }
}

static void start_search(CodebookSearch *search, const Histogram *histogram) {
    *search = (CodebookSearch){.counts = histogram->counts, .largest = CODE_COUNT - 1, .best_bits = INT64_MAX};
    while (search->largest > 0 && !search->counts[search->largest])
        search->largest--;
    for (int code = search->largest; code >= 0; code--)
        search->at_least[code] = search->at_least[code + 1] + search->counts[code];
    try_no_palette(search);
    try_whole_palette(search);
}

int64_t estimate_code_bits(const Histogram *histogram) {
    CodebookSearch search;
    start_search(&search, histogram);
    // Most of what a palette gains comes from closing the gap at -0, and from the largest weight of each channel.
    Codebook codebook = {.bits = MIN_PALETTE_BITS, .direct_offset = 2};
    add_entry(&search, &codebook, 0);
    for (int code = search.largest; code >= max64(search.largest - 1, codebook.direct_offset); code--)
        add_entry(&search, &codebook, code);
    try_palette(&search, &codebook);
    return search.best_bits - codebook_bits(&search.best);
}

Codebook choose_codebook(const Histogram *histogram, int64_t *bits) {
    CodebookSearch search;
    start_search(&search, histogram);
    rank_by_gain(&search);

    static const uint8_t offsets[] = {2, 4, 8, 16, MAX_DIRECT_OFFSET};
    Codebook codebook = {.bits = MIN_PALETTE_BITS};
    for (int i = 0; i < COUNT_OF(offsets) && codebook.direct_offset <= search.largest; i++) {
        for (int *offset = &codebook.direct_offset; *offset < MAX_DIRECT_OFFSET; ++*offset) {
            if (search.counts[*offset] && *offset >= offsets[i])
                break;
            if (search.counts[*offset])
                add_entry(&search, &codebook, *offset);
        }
        try_further_entries(&search, codebook);
    }
    *bits = search.best_bits;
    search.best.largest = search.largest;
    return search.best;
}

void codebook_indices(const Codebook *codebook, uint16_t index_of[CODE_COUNT]) {
    int shift = codebook->size - codebook->direct_offset;
    for (int code = 0; code < CODE_COUNT; code++)
        index_of[code] = (code + shift) & (CODE_COUNT - 1);
    for (int i = 0; i < codebook->size; i++)
        index_of[codebook->palette[i]] = (uint16_t)i;
}
