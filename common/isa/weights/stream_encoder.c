// The encoder first finds where zeros are better coded as runs, with codebooks that suit the whole. That cuts the
// weights into sections. Each section then gets a codebook of its own, and slices that suit that codebook.
#include "common/base/integers.h"
#include "common/isa/weights/search.h"
#include "common/isa/weights/slice_writer.h"

#include <string.h>

enum { MAX_SLICE_WEIGHTS = (1 << SLICELEN_BITS) - 1 };

typedef struct {
    Arena scratch;
    BitWriter writer;
    uint16_t *codes, *indices;
    uint32_t *runs;
} Encoder;

static bool is_sparse(const WeightSlice *slice) {
    return slice->header.zdiv != ZDIV_NO_RUNS;
}

static Histogram count_codes(const uint16_t *codes, int32_t count) {
    // Two sets of counters, so that a repeated code does not wait for its own last increment.
    Histogram even = {0}, odd = {0};
    for (int32_t i = 0; i + 1 < count; i += 2) {
        even.counts[codes[i]]++;
        odd.counts[codes[i + 1]]++;
    }
    even.counts[codes[count - 1]] += count % 2;
    for (int code = 0; code < CODE_COUNT; code++)
        even.counts[code] += odd.counts[code];
    return even;
}

static Codebook codebook_for(Histogram *histogram, bool sparse) {
    int64_t bits;
    int32_t zeros = histogram->counts[0];
    histogram->counts[0] = sparse ? 0 : zeros;
    Codebook codebook = choose_codebook(histogram, &bits);
    histogram->counts[0] = zeros;
    return codebook;
}

// Writes the coded weights [first, end) of a section, as several slices if they are too many for one.
static void write_weights(Encoder *encoder, SliceHeader header, const Codebook *codebook, int32_t first, int32_t end) {
    for (; first < end; first += header.count) {
        header.count = (int32_t)min64(end - first, MAX_SLICE_WEIGHTS);
        header.new_codebook = first == 0;
        write_slice(&encoder->scratch, &encoder->writer, &header, codebook, encoder->indices + first,
                    encoder->runs + first + !header.new_codebook);
    }
}

static void write_dense_section(Encoder *encoder, const uint16_t *codes, const Codebook *codebook, SliceList slices) {
    uint16_t index_of[CODE_COUNT];
    codebook_indices(codebook, index_of);
    FOR_EACH (slice, &slices) {
        for (int32_t i = slice->start; i < slice->end; i++)
            encoder->indices[i] = index_of[codes[i]];
        write_weights(encoder, slice->header, codebook, slice->start, slice->end);
    }
}

static int64_t run_bits(uint32_t run, int zdiv) {
    return (run >> zdiv) + zdiv;
}

// The search lets a slice start among zeros, but a run is coded in the slice of the weight before it. So that weight
// joins the later slice if it suits the run better. The bounds count coded weights.
static void move_bounds_before_runs(const Encoder *encoder, const Codebook *codebook, SliceList slices) {
    WeightSlice *before = NULL;
    FOR_EACH (slice, &slices) {
        if (before) {
            int32_t last = before->end - 1;
            uint32_t run = encoder->runs[last + 1];
            SliceHeader header = slice->start < slice->end ? slice->header : before->header;
            header.zdiv = slice->header.zdiv;
            int64_t saved = run_bits(run, before->header.zdiv) - run_bits(run, header.zdiv) +
                            index_length(&before->header, codebook, encoder->indices[last]) -
                            index_length(&header, codebook, encoder->indices[last]);
            if (saved > (slice->start < slice->end ? 0 : SLICE_HEADER_BITS + CHUNK_SLOTS)) {
                slice->header = header;
                slice->start = before->end = last;
            }
        }
        before = slice->start < slice->end ? slice : before;
    }
}

static void write_sparse_section(Encoder *encoder, const uint16_t *codes, const Codebook *codebook, SliceList slices) {
    uint16_t index_of[CODE_COUNT];
    codebook_indices(codebook, index_of);
    // Run i comes before weight i. The slices' bounds become counts of coded weights.
    int32_t coded = 0;
    uint32_t run = 0;
    FOR_EACH (slice, &slices) {
        int32_t first = coded;
        for (int32_t i = slice->start; i < slice->end; i++) {
            encoder->indices[coded] = index_of[codes[i]];
            encoder->runs[coded] = run;
            coded += codes[i] != 0;
            run = (run + 1) & -(uint32_t)(codes[i] == 0);
        }
        slice->start = first;
        slice->end = coded;
    }
    encoder->runs[coded] = run;
    move_bounds_before_runs(encoder, codebook, slices);
    FOR_EACH (slice, &slices)
        write_weights(encoder, slice->header, codebook, slice->start, slice->end);
    if (coded > 0)
        return;
    // A slice cannot be empty, so the first zero stands as a weight.
    encoder->indices[0] = 0;
    encoder->runs[0] = 0;
    encoder->runs[1] = run - 1;
    write_weights(encoder, (SliceHeader){.zdiv = MAX_ZDIV, .wdiv = WDIV_UNCOMPRESSED},
                  &(Codebook){.bits = MIN_PALETTE_BITS}, 0, 1);
}

static void write_section(Encoder *encoder, const uint16_t *codes, const Codebook *codebook, SliceList slices) {
    (is_sparse(slices.items) ? write_sparse_section : write_dense_section)(encoder, codes, codebook, slices);
}

static void encode_section(Encoder *encoder, const uint16_t *codes, int32_t count, bool sparse) {
    Histogram histogram = count_codes(codes, count);
    Codebook codebook = codebook_for(&histogram, sparse);
    write_section(encoder, codes, &codebook,
                  choose_slices(&encoder->scratch, codes, count, sparse ? NULL : &codebook, sparse ? &codebook : NULL));
}

// Whether some stretch has zeros enough. At best, runs save all but a bit of each zero and cost one bit for each
// weight.
static bool runs_may_pay(const uint16_t *codes, int32_t count) {
    int32_t saved = CODEBOOK_HEADER_BITS + SLICE_HEADER_BITS; // the first slice needs those anyway
    for (int32_t first = 0; first < count; first += GRANULE) {
        int16_t zeros = 0;
        for (int i = 0; i < GRANULE; i++)
            zeros += codes[first + i] == 0;
        saved = (int32_t)max64(0, saved + zeros * (MAX_WDIV + 1) - (GRANULE - zeros));
        if (saved > CODEBOOK_HEADER_BITS + SLICE_HEADER_BITS + CHUNK_SLOTS)
            return true;
    }
    return false;
}

static void encode_window(Encoder *encoder, const uint16_t *codes, int32_t count) {
    if (!runs_may_pay(codes, count)) {
        encode_section(encoder, codes, count, false);
        return;
    }
    Histogram histogram = count_codes(codes, count);
    Codebook dense = codebook_for(&histogram, false), sparse = codebook_for(&histogram, true);
    SliceList slices = choose_slices(&encoder->scratch, codes, count, &dense, &sparse);
    for (int first = 0, end; first < slices.count; first = end) {
        const WeightSlice *slice = &slices.items[first];
        for (end = first + 1; end < slices.count && is_sparse(&slices.items[end]) == is_sparse(slice);)
            end++;
        if (end - first == slices.count)
            write_section(encoder, codes, is_sparse(slice) ? &sparse : &dense, slices);
        else
            encode_section(encoder, codes + slice->start, slices.items[end - 1].end - slice->start, is_sparse(slice));
    }
}

Bytes stream_encode(Arena *arena, const int16_t *weights, int64_t count) {
    Encoder encoder = {0};
    int64_t window = round_up(divide_up(count, divide_up(count, MAX_SEARCH_CODES)), GRANULE);
    encoder.codes = NEW_ARRAY(&encoder.scratch, uint16_t, window);
    encoder.indices = NEW_ARRAY(&encoder.scratch, uint16_t, window + CHUNK_SLOTS);
    encoder.runs = NEW_ARRAY(&encoder.scratch, uint32_t, window + 2);
    for (int64_t first = 0; first < count; first += window) {
        int32_t length = (int32_t)min64(window, count - first);
        for (int32_t i = 0; i < length; i++)
            encoder.codes[i] = code_of_weight(weights[first + i]);
        // The search sees whole granules, so the last one is filled up with a code that is known to occur.
        for (int32_t i = length; i % GRANULE; i++)
            encoder.codes[i] = encoder.codes[length - 1];
        encode_window(&encoder, encoder.codes, length);
    }
    Bytes stream = finish_stream(&encoder.writer);
    stream.data = arena_copy(arena, stream.data, stream.size);
    arena_free(&encoder.scratch);
    return stream;
}
