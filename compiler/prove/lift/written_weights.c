// A byte of a raw slice decides one weight and nothing else. To learn which, the simulator's decoder is given streams
// in which each such byte holds one digit of its own address.
#include "compiler/prove/lift/written_weights.h"

#include "common/isa/weight_codec.h"
#include "common/isa/weights/raw_slice.h"
#include "sim/datapath/task.h"

enum { DIGIT_BITS = 7, ADDRESS_BITS = 4 * DIGIT_BITS, MOST_BYTES = (1 << ADDRESS_BITS) - 1 };

// The streams of all cores, one after the other.
typedef struct {
    Operation operation; // which reads them from there
    Term *terms;
    bool *is_unknown;
    Memory memory;
} WrittenStreams;

static bool read_streams(const LiftedOperation *lifted, WrittenStreams *streams) {
    ShadowMemory *shadow = lifted->lifter->shadow;
    Span *spans = streams->operation.weights;
    int64_t size = 0, at = 0;
    for (const Span *span = spans; span < spans + MAX_STREAMS; size += span++->length)
        if (!lies_in_its_region(lifted, *span) || size + span->length > MOST_BYTES)
            return false;
    uint8_t *bytes = arena_alloc(lifted->scratch, (size_t)size);
    streams->memory.regions[0] = (Region){bytes, (size_t)size, true};
    streams->terms = NEW_ARRAY(lifted->scratch, Term, size);
    streams->is_unknown = NEW_ARRAY(lifted->scratch, bool, size);
    for (Span *span = spans; span < spans + MAX_STREAMS; at += span++->length) {
        Place place = lifted->stream->regions[span->length ? span->region : 0];
        for (int64_t i = at; i < at + span->length; i++) {
            Term term =
                shadow_read(shadow, &shadow->stores[place.store], place.offset + span->offset + i - at, 1, true);
            streams->terms[i] = term;
            streams->is_unknown[i] = !term_is_constant(lifted->terms, term);
            bytes[i] = (uint8_t)term_range(lifted->terms, term).min;
        }
        if (!are_raw_weights((Bytes){bytes + at, (size_t)span->length}, streams->is_unknown + at))
            return false;
        *span = (Span){0, at, span->length};
    }
    return true;
}

// Each unknown byte stands for the digit of its address plus 1 that starts at bit `shift`.
static const int16_t *decode_digits(const LiftedOperation *lifted, WrittenStreams *streams, int shift) {
    const Region *region = &streams->memory.regions[0];
    for (size_t i = 0; i < region->size; i++)
        if (streams->is_unknown[i])
            region->data[i] = raw_byte_of_weight((int)((i + 1) >> shift & ((1 << DIGIT_BITS) - 1)));
    int16_t *weights;
    Error error;
    return datapath_read_weights(lifted->scratch, lifted->lifter->npu, &streams->operation, &streams->memory, &weights,
                                 &error)
               ? weights
               : NULL;
}

static int32_t weight_at(const void *parameters, int64_t a, int64_t b) {
    (void)parameters;
    (void)b;
    return weight_of_raw_byte((uint8_t)a);
}

const Term *written_weights(const LiftedOperation *lifted) {
    Terms *terms = lifted->terms;
    WeightOrder order = weight_order_of(lifted->lifter->npu, lifted->operation);
    WrittenStreams *streams = NEW(lifted->scratch, WrittenStreams);
    streams->operation = *lifted->operation;
    if (order.encoding || !read_streams(lifted, streams))
        return NULL;
    const int16_t *constants = decode_digits(lifted, streams, ADDRESS_BITS); // with zeros for the others
    int64_t count = (int64_t)order.outputs * order.height * order.width * order.inputs;
    if (!constants || !terms_have_room(terms, count, 1))
        return NULL;
    int32_t *places = NEW_ARRAY(lifted->scratch, int32_t, count);
    for (int shift = 0; streams->memory.regions[0].size >> shift; shift += DIGIT_BITS) {
        const int16_t *digits = decode_digits(lifted, streams, shift);
        if (!digits)
            return NULL;
        for (int64_t i = 0; i < count; i++)
            places[i] |= (digits[i] - constants[i]) << shift;
    }
    Mapping raw = {weight_at, NULL, {LEAST_RAW_WEIGHT, GREATEST_RAW_WEIGHT}, ALL_VALUES, .monotone = NO_VALUES};
    Mapping *mapping = mapping_of(&terms->outlines, raw, 0);
    Term *weights = NEW_ARRAY(lifted->scratch, Term, count);
    for (int64_t i = 0; i < count; i++)
        weights[i] =
            places[i] ? term_apply(terms, mapping, streams->terms[places[i] - 1]) : term_constant(terms, constants[i]);
    return weights;
}
