// Where operations read and write: memory, chain buffers and the table area.
#include "compiler/prove/lift/operations.h"

#include "sim/datapath/regions.h"

void **lifter_slot(OperationLifter *lifter, const void *key, size_t size) {
    Arena *arena = lifter->shadow->terms->arena;
    int *slot = map_slot(arena, &lifter->known_bytes, (Bytes){key, size});
    if (*slot < 0) {
        *slot = lifter->kept.count;
        PUSH(arena, &lifter->kept, NULL);
    }
    return &lifter->kept.items[*slot];
}

// The datapath's own check, on a region that has a size but no bytes of its own.
static bool is_in_bounds(const LiftedOperation *lifted, const FeatureMap *map, bool written) {
    Memory memory = {0};
    Place place = lifted->stream->regions[map->region % REGION_COUNT];
    if (map->region >= REGION_COUNT || place.store == NO_STORE)
        return false;
    memory.regions[map->region] =
        (Region){memory.tables, (size_t)place.size, lifted->lifter->shadow->stores[place.store].fixed != NULL};
    Error error;
    return check_map(&memory, map, "map", written, &error);
}

// Mappings work on 32 signed bits. Only accumulators are loaded from more.
static bool is_readable(const LiftedOperation *lifted, const FeatureMap *map, int most_bytes) {
    const HeldTerms *chain = &lifted->lifter->chain;
    if (!is_known_map(map) || map->arrangement != STORE_AS_COMPUTED || map->element_bytes > most_bytes ||
        (map->element_bytes >= 4 && (!map->is_signed || map->zero_point)))
        return false;
    if (!map->is_chained)
        return map->is_absent || is_in_bounds(lifted, map, false);
    return chain->terms && same_extent(chain->extent, map->extent) && chain->element_bytes == map->element_bytes;
}

// NOLINTBEGIN(bugprone-macro-parentheses): it is the head of a loop
#define FOR_EACH_ELEMENT(map)                             \
    for (int32_t y = 0; y < (map)->extent.height; y++)    \
        for (int32_t x = 0; x < (map)->extent.width; x++) \
            for (int32_t c = 0; c < (map)->extent.depth; c++)
// NOLINTEND(bugprone-macro-parentheses)

// Channels lie side by side at least as far as a brick goes. `previous` is the offset of the element before.
static inline int64_t next_offset(const FeatureMap *map, int32_t y, int32_t x, int32_t c, int64_t previous) {
    return c % BRICK_DEPTH ? previous + map->element_bytes : element_offset(map, y, x, c);
}

static const Term *read_map(const LiftedOperation *lifted, const FeatureMap *map, Arena *arena) {
    ShadowMemory *shadow = lifted->lifter->shadow;
    Term *terms = NEW_ARRAY(arena, Term, extent_elements(map->extent)), *next = terms;
    if (map->is_chained) {
        for (int64_t i = 0, count = extent_elements(map->extent); i < count; i++)
            terms[i] = stored_term(lifted->terms, lifted->lifter->chain.terms[i], map->element_bytes, map->is_signed);
        return terms;
    }
    Place place = lifted->stream->regions[map->region];
    const ShadowStore store = shadow->stores[place.store];
    const FeatureMap from = *map; // copies, which a store to `terms` cannot change
    int64_t offset = 0;
    FOR_EACH_ELEMENT (&from) {
        offset = next_offset(&from, y, x, c, offset);
        *next++ = shadow_read(shadow, &store, place.offset + offset, from.element_bytes, from.is_signed);
    }
    return terms;
}

int64_t output_offset(const FeatureMap *ofm, int32_t y, int32_t x, int32_t c) {
    if (ofm->arrangement == STORE_AS_COMPUTED)
        return element_offset(ofm, y, x, c);
    Box at = stored_box(ofm, (Box){y, x, c, {1, 1, 1}});
    return element_offset(ofm, at.y, at.x, at.c);
}

// `terms` is NULL if they are not known.
static void put_out(const LiftedOperation *lifted, const Term *terms) {
    const FeatureMap *ofm = &lifted->operation->ofm;
    OperationLifter *lifter = lifted->lifter;
    lifter->accumulators.terms = NULL;
    if (!writes_ofm(lifted->operation)) {
        size_t bytes = (size_t)extent_elements(ofm->extent) * sizeof *terms;
        *(ofm->is_absent ? &lifter->accumulators : &lifter->chain) =
            (HeldTerms){terms ? arena_copy(lifted->terms->arena, terms, bytes) : NULL, ofm->extent, ofm->element_bytes};
        return;
    }
    Place place = lifted->stream->regions[ofm->region];
    ShadowStore store = lifter->shadow->stores[place.store];
    const FeatureMap to = *ofm;
    int64_t offset = 0;
    FOR_EACH_ELEMENT (&to) {
        offset = to.arrangement == STORE_AS_COMPUTED ? next_offset(&to, y, x, c, offset) : output_offset(ofm, y, x, c);
        shadow_write(&store, place.offset + offset, to.element_bytes, terms ? *terms++ : NO_TERM);
    }
}

// The map that an operation copies to its OFM unchanged, or NULL. A copy may be moving the halves of wider elements, or
// the bits of real numbers, so it moves bytes and not terms.
static const FeatureMap *copied_map(const LiftedOperation *lifted) {
    const Operation *operation = lifted->operation;
    const Arithmetic *arithmetic = &operation->arithmetic;
    OperationKind kind = operation->kind;
    bool is_pool = kind == OPERATION_MAX_POOL || kind == OPERATION_MIN_POOL || kind == OPERATION_AVERAGE_POOL ||
                   kind == OPERATION_SUM_POOL;
    const FeatureMap *from = &operation->ifm;
    if (!is_pool || arithmetic->start != START_RESET || lifted->table || arithmetic->y.taps != 1 ||
        arithmetic->x.taps != 1 || is_padded(arithmetic) || arithmetic->upscale == UPSCALE_ZEROS ||
        reads_scale_records(operation) || !reads_ifm(operation) || !writes_ofm(operation) ||
        from->element_bytes != operation->ofm.element_bytes)
        return NULL;
    Outlines *store = &lifted->terms->outlines;
    OutlineId any = outline_line(store, type_range(from->element_bytes, from->is_signed), 1, 0);
    Mapping *mapping = finishing(lifted, global_scale_of(operation), -from->zero_point, 0, ALL_VALUES);
    return outline_apply(store, mapping, any) == any ? from : NULL;
}

static void copy_map(const LiftedOperation *lifted, const FeatureMap *ifm) {
    ShadowMemory *shadow = lifted->lifter->shadow;
    const Arithmetic *arithmetic = &lifted->operation->arithmetic;
    const FeatureMap *ofm = &lifted->operation->ofm;
    const int32_t *rows = tap_positions(lifted->scratch, &arithmetic->y, arithmetic->upscale, ofm->extent.height);
    const int32_t *columns = tap_positions(lifted->scratch, &arithmetic->x, arithmetic->upscale, ofm->extent.width);
    Place from = lifted->stream->regions[ifm->region], to = lifted->stream->regions[ofm->region];
    FOR_EACH_ELEMENT (ofm)
        shadow_copy(shadow, &shadow->stores[to.store], to.offset + output_offset(ofm, y, x, c),
                    &shadow->stores[from.store], from.offset + element_offset(ifm, rows[y], columns[x], c),
                    ofm->element_bytes);
    lifted->lifter->accumulators.terms = NULL;
}

static bool has_known_operands(const LiftedOperation *lifted) {
    const Operation *operation = lifted->operation;
    const FeatureMap *ifm2 = &operation->ifm2;
    OperandStorage second = ifm2_storage(operation);
    if (!is_known_arithmetic(&operation->arithmetic) || !is_readable(lifted, &operation->ifm, 4))
        return false;
    if (second == STORAGE_SCALAR)
        return ifm2->element_bytes < 4 || (ifm2->element_bytes == 4 && ifm2->is_signed && !ifm2->zero_point);
    if (second == STORAGE_NONE)
        return !is_binary(operation->kind);
    return !ifm2->is_absent && is_readable(lifted, ifm2, operation->arithmetic.start == START_FROM_IFM2 ? 8 : 4);
}

static Term doubted(const LiftedOperation *lifted, Term result) {
    const FeatureMap *ofm = &lifted->operation->ofm;
    if (ofm->is_absent || ofm->element_bytes > 4)
        return term_unknown(lifted->terms, ALL_VALUES);
    bool is_signed = ofm->is_signed || ofm->element_bytes == 4;
    return term_doubted(lifted->terms, stored_term(lifted->terms, result, ofm->element_bytes, is_signed),
                        type_range(ofm->element_bytes, is_signed));
}

static void finish_results(const LiftedOperation *lifted, TermsMark start) {
    const FeatureMap *ofm = &lifted->operation->ofm;
    Terms *terms = lifted->terms;
    bool is_narrow = ofm->element_bytes <= 2 && !ofm->is_absent;
    bool may_end_formula = is_narrow && !has_weights(lifted->operation->kind);
    bool may_change = may_end_formula || lifted->table || ofm->element_bytes == 4;
    for (Term *result = lifted->results; may_change && result < lifted->results + extent_elements(ofm->extent);
         result++) {
        if (may_end_formula)
            *result = term_as_formula(terms, *result, lifted->table ? 4 : ofm->element_bytes,
                                      lifted->table || ofm->is_signed);
        if (lifted->table)
            *result = term_apply(terms, lifted->table, *result);
        if (lifted->table && is_narrow) // an entry is only bits, until the OFM gives it a sign
            *result = stored_term(terms, *result, ofm->element_bytes, ofm->is_signed);
        if (may_end_formula)
            *result = term_as_pair(terms, *result, ofm->element_bytes, ofm->is_signed);
        if (ofm->element_bytes == 4)
            *result = term_as_place(terms, *result);
    }
    if (lifted->standing == RESULT_SPECIFIED)
        return;
    terms_doubt(terms, start);
    for (Term *result = lifted->results; result < lifted->results + extent_elements(ofm->extent); result++)
        *result = doubted(lifted, *result);
}

// Returns whether the terms that the operation made are gone.
static bool take_twins(LiftedOperation *lifted, TermsMark start) {
    int64_t count = extent_elements(lifted->operation->ofm.extent);
    Term *twins = NEW_ARRAY(lifted->scratch, Term, count);
    if (!lifted->lifter->find_twins(lifted->lifter->twins, lifted->results, twins, count,
                                    lifted->operation->ofm.extent.depth))
        return false;
    lifted->results = twins;
    return terms_roll_back(lifted->terms, start);
}

static bool lift_kernel(LiftedOperation *lifted) {
    const Operation *operation = lifted->operation;
    OperationLifter *lifter = lifted->lifter;
    OperandStorage second = ifm2_storage(operation);
    if (!has_known_operands(lifted) || (!operation->ofm.is_absent && !prepare_stage(lifted)))
        return false;
    const FeatureMap *copied = lifted->standing == RESULT_SPECIFIED ? copied_map(lifted) : NULL;
    if (copied)
        return copy_map(lifted, copied), true;
    int64_t count = extent_elements(operation->ofm.extent);
    if (!operation->ifm.is_absent)
        lifted->ifm =
            read_map(lifted, &operation->ifm, has_weights(operation->kind) ? lifted->lasting : lifted->scratch);
    if (second == STORAGE_MEMORY || second == STORAGE_CHAIN)
        lifted->ifm2 = read_map(lifted, &operation->ifm2, lifted->scratch);
    lifted->results = NEW_ARRAY(lifted->scratch, Term, count);
    TermsMark start = terms_mark(lifted->terms);
    if (!(is_elementwise(operation->kind) ? lift_elementwise
          : is_resize(operation->kind)    ? lift_resize
                                          : lift_windows)(lifted))
        return false;
    finish_results(lifted, start);
    if (!take_twins(lifted, start) && has_weights(operation->kind))
        arena_adopt(lifted->terms->arena, lifted->lasting);
    const TermRun inputs[] = {{lifted->ifm, lifted->ifm ? extent_elements(operation->ifm.extent) : 0},
                              {lifted->ifm2, lifted->ifm2 ? extent_elements(operation->ifm2.extent) : 0}};
    if (lifter->review)
        lifter->review(lifter->context, inputs, lifted->results, count);
    put_out(lifted, lifted->results);

    return true;
}

// False if it is not even known where the operation writes.
static bool lift_known(LiftedOperation *lifted) {
    const Operation *operation = lifted->operation;
    switch (operation->kind) {
    case OPERATION_DMA_WAIT:
    case OPERATION_KERNEL_WAIT:
    case OPERATION_IRQ:
    case OPERATION_PMU_MASK:
    case OPERATION_STOP:
        return true;
    case OPERATION_DMA:
        return lifted->standing == RESULT_SPECIFIED && lift_transfer(lifted);
    default:
        if (!is_kernel_operation(operation->kind) || !is_known_map(&operation->ofm) ||
            (writes_ofm(operation) && !is_in_bounds(lifted, &operation->ofm, true)))
            return false;
        if (lifted->standing == RESULT_UNKNOWN || !lift_kernel(lifted))
            put_out(lifted, NULL);
        if (destroys_tables(lifted->lifter->npu, operation))
            shadow_forget(&lifted->lifter->shadow->tables);
        return true;
    }
}

bool lift_operation(OperationLifter *lifter, const Stream *stream, const Operation *operation,
                    ResultStanding standing) {
    ShadowMemory *shadow = lifter->shadow;
    int64_t elements = extent_elements(operation->ofm.extent) + extent_elements(operation->ifm.extent);
    if (is_kernel_operation(operation->kind) && !terms_have_room(shadow->terms, elements, 4))
        return false;
    Arena scratch = {0}, lasting = {0};
    LiftedOperation lifted = {lifter, shadow->terms, &scratch, &lasting, stream, operation, .standing = standing};
    if (!lift_known(&lifted)) {
        for (int i = 0; i < shadow->store_count; i++)
            shadow_forget(&shadow->stores[i]);
        shadow_forget(&shadow->tables);
        lifter->chain.terms = lifter->accumulators.terms = NULL;
    }
    arena_free(&scratch);
    arena_free(&lasting);
    return true;
}
