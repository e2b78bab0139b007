#include "common/isa/weights/stream.h"

#include "common/base/at_load.h"
#include "common/base/integers.h"

#include <inttypes.h>
#include <string.h>

typedef struct {
    Bytes bytes;
    uint64_t position; // in bits; it may pass the end, where zeros are read
} BitReader;

// At least the next 57 bits.
static inline uint64_t peek(const BitReader *reader) {
    uint64_t bits = 0;
    size_t byte = reader->position / 8;
    if (__builtin_expect(byte + sizeof bits <= reader->bytes.size, 1))
        memcpy(&bits, reader->bytes.data + byte, sizeof bits);
    else
        for (size_t i = byte; i < reader->bytes.size; i++)
            bits |= (uint64_t)reader->bytes.data[i] << 8 * (i - byte);
    return bits >> reader->position % 8;
}

static inline uint32_t take(BitReader *reader, int count) {
    uint32_t bits = peek(reader) & ((1U << count) - 1);
    reader->position += count;
    return bits;
}

// What four slots yield, given their bits of WUNARY0 and the next four bits of WUNARY1.
typedef struct {
    uint64_t quotients; // those that end here, 16 bits each
    uint8_t ended, bits_used;
    uint8_t carry; // the start of an unfinished quotient
} FourSlots;

// By WTRUNC, then by the eight bits. It is filled in once and never changes.
static FourSlots slot_table[2][256];

AT_LOAD static void fill_slot_table(void) {
    for (int i = 0; i < 2 * 256; i++) {
        FourSlots *entry = &slot_table[i / 256][i % 256];
        for (int slot = 0; slot < 4; slot++) {
            int added = i >> slot & 1 ? 1 + (i >> (4 + entry->bits_used++) & 1) : 0;
            entry->carry += added;
            if (added == 2 && i < 256)
                continue;
            entry->quotients |= (uint64_t)entry->carry << 16 * entry->ended++;
            entry->carry = 0;
        }
    }
}

typedef struct {
    BitReader reader;
    SliceHeader slice;
    Codebook codebook;
    int index_bits;                // the remainder's, which is all of an uncompressed index
    int16_t weight_of[CODE_COUNT]; // by index
    bool bad_index;
    int16_t *weights;
    int64_t count, done;
} WeightDecoder;

// The quotients of one chunk. Those past `count` are stale but harmless.
typedef struct {
    uint16_t values[CHUNK_SLOTS + 4];
    int count;
} Quotients;

// `first` is the chunk's WUNARY0, and the reader is at its WUNARY1.
static inline void read_quotients(BitReader *reader, const FourSlots *table, uint32_t first, uint32_t *carry,
                                  Quotients *quotients) {
    uint64_t second = peek(reader);
    int count = 0;
#pragma GCC unroll 3
    for (int slot = 0; slot < CHUNK_SLOTS; slot += 4) {
        const FourSlots *entry = &table[(first >> slot & 15) | (second & 15) << 4];
        uint64_t ended = entry->quotients + *carry;
        memcpy(&quotients->values[count], &ended, sizeof ended);
        count += entry->ended;
        *carry = entry->carry + (entry->ended ? 0 : *carry);
        second >>= entry->bits_used;
        reader->position += entry->bits_used;
    }
    *carry = (uint32_t)min64(*carry, CODE_COUNT);
    quotients->count = count;
}

// Joins quotients and remainders, four at a time. It always stores CHUNK_SLOTS indices, since a loop of fixed length
// costs no mispredicted branch.
static inline void read_indices(BitReader *reader, int bits, const Quotients *quotients, int count, int16_t *indices) {
    const uint64_t two_fields = (1ULL << 2 * bits) - 1, one_in_each_half = ((1ULL << bits) - 1) * 0x100000001;
#pragma GCC unroll 3
    for (int i = 0; i < CHUNK_SLOTS; i += 4) {
        uint64_t fields = peek(&(BitReader){reader->bytes, reader->position + (uint64_t)i * bits}), four;
        fields = (fields & two_fields) | fields >> 2 * bits << 32;
        fields = (fields & one_in_each_half) | (fields >> bits & one_in_each_half) << 16;
        memcpy(&four, &quotients->values[i], sizeof four);
        four = four << bits | fields;
        memcpy(&indices[i], &four, sizeof four);
    }
    reader->position += (uint64_t)count * bits;
}

// In place.
static void indices_to_weights(WeightDecoder *decoder, int16_t *values, int32_t count) {
    uint16_t all = 0;
    for (int32_t i = 0; i < count; i++)
        all |= (uint16_t)values[i];
    decoder->bad_index |= all >= CODE_COUNT;
    if (decoder->bad_index)
        return;
#pragma GCC unroll 4
    for (int32_t i = 0; i < count; i++)
        values[i] = decoder->weight_of[values[i]];
}

static inline void read_chunk_quotients(const WeightDecoder *decoder, BitReader *reader, uint32_t first,
                                        uint32_t *carry, Quotients *quotients) {
    if (decoder->slice.wdiv == WDIV_UNCOMPRESSED)
        quotients->count = uncompressed_chunk_weights(decoder->index_bits);
    else
        read_quotients(reader, slot_table[decoder->slice.truncated], first, carry, quotients);
}

static bool decode_dense_slice(WeightDecoder *decoder) {
    const int32_t count = decoder->slice.count;
    const int first_bits = decoder->slice.wdiv == WDIV_UNCOMPRESSED ? 0 : CHUNK_SLOTS, index_bits = decoder->index_bits;
    if (count > decoder->count - decoder->done)
        return false;
    BitReader reader = decoder->reader;
    int16_t *weights = decoder->weights + decoder->done;
    Quotients chunks[2] = {0};
    uint32_t carry = 0;
    for (int32_t ended = 0, done = 0, turn = 0; done < count; turn ^= 1) {
        if (ended < count) {
            read_chunk_quotients(decoder, &reader, take(&reader, first_bits), &carry, &chunks[turn]);
            ended += chunks[turn].count;
        }
        int ready = (int)min64(chunks[turn ^ 1].count, count - done);
        read_indices(&reader, index_bits, &chunks[turn ^ 1], ready, weights + done);
        done += ready;
    }
    indices_to_weights(decoder, weights, count);
    memset(weights + count, 0, CHUNK_SLOTS * sizeof *weights);
    decoder->reader = reader;
    decoder->done += count;
    return true;
}

// Weights and runs arrive at different times, and wait here for each other.
enum { QUEUE_FLUSH = 192, QUEUE_SIZE = QUEUE_FLUSH + 6 * CHUNK_SLOTS };
typedef struct {
    int16_t weights[QUEUE_SIZE]; // as indices until they leave
    int64_t runs[QUEUE_SIZE];
    int weight_count, run_count;
} WeightQueue;

static bool flush_queue(WeightDecoder *decoder, WeightQueue *queue) {
    int pairs = (int)min64(queue->weight_count, queue->run_count);
    int64_t done = decoder->done;
    indices_to_weights(decoder, queue->weights, pairs);
    for (int i = 0; i < pairs; i++) {
        if (done >= decoder->count)
            return false;
        decoder->weights[done] = queue->weights[i];
        done += 1 + queue->runs[i];
    }
    decoder->done = done;
    queue->weight_count -= pairs;
    queue->run_count -= pairs;
    memmove(queue->weights, queue->weights + pairs, queue->weight_count * sizeof queue->weights[0]);
    memmove(queue->runs, queue->runs + pairs, queue->run_count * sizeof queue->runs[0]);
    return done <= decoder->count;
}

// Stores the quotients that end in this chunk's ZUNARY, and returns their number.
static inline int read_run_quotients(BitReader *reader, int bits, int64_t *carry, int64_t *quotients) {
    uint32_t ends = ~take(reader, bits) & ((1U << bits) - 1);
    int64_t start = -*carry;
    int count = 0;
    for (; ends; ends &= ends - 1) {
        int end = __builtin_ctz(ends);
        quotients[count++] = end - start;
        start = end + 1;
    }
    *carry = bits - start;
    return count;
}

static inline void read_run_remainders(BitReader *reader, int bits, int64_t *runs, int count) {
    uint64_t remainders = peek(reader);
    for (int i = 0; bits && i < count; i++, remainders >>= bits)
        runs[i] = runs[i] << bits | (int64_t)(remainders & ((1U << bits) - 1));
    reader->position += (uint64_t)count * bits;
}

static bool decode_sparse_slice(WeightDecoder *decoder) {
    const SliceHeader slice = decoder->slice;
    const int first_bits = slice.wdiv == WDIV_UNCOMPRESSED ? 0 : CHUNK_SLOTS, index_bits = decoder->index_bits;
    BitReader reader = decoder->reader;
    Quotients chunks[2] = {0};
    WeightQueue queue;
    queue.weight_count = queue.run_count = 0;
    uint32_t weight_carry = 0;
    int64_t run_carry = 0;
    int32_t weights_ended = 0, runs_ended = 0, weights_left = slice.count, runs_left = slice_runs(&slice);
    int runs_waiting = 0; // quotients after the queue's runs, whose remainders come next
    bool opening_run = slice.new_codebook;

    for (int turn = 0; weights_left || runs_left; turn ^= 1) {
        bool has_weights = chunk_has_weights(&slice, weights_ended, runs_ended);
        bool has_runs = chunk_has_runs(&slice, weights_ended, runs_ended);
        uint32_t first = take(&reader, has_weights ? first_bits : 0);
        int64_t *runs = &queue.runs[queue.run_count];
        int new_runs =
            has_runs ? read_run_quotients(&reader, chunk_run_bits(&slice), &run_carry, runs + runs_waiting) : 0;
        runs_ended += new_runs;
        chunks[turn].count = 0;
        if (has_weights)
            read_chunk_quotients(decoder, &reader, first, &weight_carry, &chunks[turn]);
        weights_ended += chunks[turn].count;

        int ready = (int)min64(chunks[turn ^ 1].count, weights_left);
        read_indices(&reader, index_bits, &chunks[turn ^ 1], ready, &queue.weights[queue.weight_count]);
        queue.weight_count += ready;
        weights_left -= ready;

        ready = (int)min64(runs_waiting, runs_left);
        read_run_remainders(&reader, slice.zdiv, runs, ready);
        queue.run_count += ready;
        runs_left -= ready;
        runs_waiting = new_runs;
        if (opening_run && ready) {
            decoder->done += queue.runs[0];
            memmove(queue.runs, queue.runs + 1, (--queue.run_count + runs_waiting) * sizeof queue.runs[0]);
            opening_run = false;
        }
        if (queue.run_count >= QUEUE_FLUSH) {
            int64_t *waiting = &queue.runs[queue.run_count];
            if (!flush_queue(decoder, &queue))
                return false;
            memmove(&queue.runs[queue.run_count], waiting, runs_waiting * sizeof queue.runs[0]);
        }
    }
    decoder->reader = reader;
    return flush_queue(decoder, &queue);
}

static int16_t weight_of_code(int code) {
    return (int16_t)(code & 1 ? -(code >> 1) : code >> 1);
}

static void read_codebook(WeightDecoder *decoder) {
    Codebook *codebook = &decoder->codebook;
    codebook->direct_offset = (int)take(&decoder->reader, DIROFS_BITS);
    codebook->size = (int)take(&decoder->reader, PALSIZE_BITS);
    codebook->size += codebook->size > 0;
    codebook->bits = (int)take(&decoder->reader, PALBITS_BITS) + MIN_PALETTE_BITS;
    int shift = codebook->direct_offset - codebook->size;
    for (int i = 0; i < CODE_COUNT; i++)
        decoder->weight_of[i] = weight_of_code((i + shift) & (CODE_COUNT - 1));
    for (int i = 0; i < codebook->size; i++)
        decoder->weight_of[i] = weight_of_code((int)take(&decoder->reader, codebook->bits));
}

// Reads the rest of a header. `previous_zdiv` is ZDIV_END for the first slice.
static bool read_header(WeightDecoder *decoder, int zdiv, int previous_zdiv, Error *error) {
    SliceHeader *slice = &decoder->slice;
    slice->zdiv = zdiv;
    slice->count = (int32_t)take(&decoder->reader, SLICELEN_BITS) + 1;
    slice->wdiv = (int)take(&decoder->reader, WDIV_BITS);
    slice->truncated = take(&decoder->reader, 1);
    slice->new_codebook = take(&decoder->reader, 1);
    if (zdiv > MAX_ZDIV && zdiv != ZDIV_NO_RUNS)
        return FAIL_CHECK(error, "a slice has the reserved ZDIV %d", zdiv);
    if (slice->wdiv > MAX_WDIV && slice->wdiv != WDIV_UNCOMPRESSED)
        return FAIL_CHECK(error, "a slice has the reserved WDIV %d", slice->wdiv);
    if (slice->new_codebook)
        read_codebook(decoder);
    else if (previous_zdiv == ZDIV_END || (zdiv == ZDIV_NO_RUNS) != (previous_zdiv == ZDIV_NO_RUNS))
        return FAIL_CHECK(error, "a slice lacks the new palette that it needs");
    decoder->index_bits = slice->wdiv == WDIV_UNCOMPRESSED ? uncompressed_bits(&decoder->codebook) : slice->wdiv;
    return true;
}

static bool decode_slice(WeightDecoder *decoder, int zdiv, int previous_zdiv, Error *error) {
    if (!read_header(decoder, zdiv, previous_zdiv, error))
        return false;
    bool fits = zdiv == ZDIV_NO_RUNS ? decode_dense_slice(decoder) : decode_sparse_slice(decoder);
    if (!fits)
        return FAIL_CHECK(error, "it holds more than the %" PRId64 " weights that the operation takes", decoder->count);
    if (decoder->reader.position > decoder->reader.bytes.size * 8)
        return FAIL_CHECK(error, "it ends in the middle of a slice");
    return !decoder->bad_index || FAIL_CHECK(error, "a weight's index is above %d", CODE_COUNT - 1);
}

bool stream_decode(Bytes stream, int16_t *weights, int64_t count, Error *error) {
    WeightDecoder decoder = {.reader.bytes = stream, .weights = weights, .count = count};
    for (int previous_zdiv = ZDIV_END; decoder.reader.position + ZDIV_BITS <= stream.size * 8;) {
        size_t start = decoder.reader.position / 8;
        int zdiv = (int)take(&decoder.reader, ZDIV_BITS);
        if (zdiv == ZDIV_END)
            decoder.reader.position = round_up((int64_t)decoder.reader.position, 8);
        else if (!decode_slice(&decoder, zdiv, previous_zdiv, error))
            return FAIL_IN(error, "the weight stream is damaged at byte %zu of %zu", start, stream.size);
        previous_zdiv = zdiv;
    }
    if (decoder.done < count)
        return FAIL_CHECK(error,
                          "the weight stream is too short: it holds %" PRId64 " of the %" PRId64
                          " weights that the operation takes, so the NPU would wait for ever",
                          decoder.done, count);
    return true;
}
