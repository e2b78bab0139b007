#include "compiler/prove/sides.h"

#include "compiler/prove/held_states.h"
static const char too_large[] = "the network is too large for a proof";

static bool has_room_for(const Terms *terms, const SymbolicNetwork *network, const IntList *tensors) {
    int64_t count = 0;
    FOR_EACH (tensor, tensors)
        count += *tensor == NO_TENSOR ? 0 : min64(element_total(&network->tensors.items[*tensor]), INT32_MAX);
    return terms_have_room(terms, count, 4);
}

static bool has_room_for_operator(const Terms *terms, const SymbolicNetwork *network, int index) {
    const SymbolicOperator *op = &network->operators.items[index];
    return has_room_for(terms, network, &op->inputs) && has_room_for(terms, network, &op->outputs);
}

static Lifting start_lifting(Sides *sides, const SymbolicNetwork *network) {
    return (Lifting){sides->terms, network, .tensors = NEW_ARRAY(sides->arena, const Term *, network->tensors.count)};
}

static const SymbolicNetwork *unknown_operators(Arena *arena, const Image *image) {
    SymbolicNetwork *network = NEW(arena, SymbolicNetwork);
    *network = (SymbolicNetwork){image->tensors, image->inputs, image->outputs, .lift = lift_unknown};
    FOR_EACH (op, &image->operators)
        PUSH(arena, &network->operators, (SymbolicOperator){op->kind, op->inputs, op->outputs});
    return network;
}

// For each variable of the source, the compiled model's, or NO_TENSOR. The two start out equal. If equal variables give
// equal outputs and are equal afterwards, then the outputs are equal in every inference.
static int *pair_variables(const Sides *sides) {
    const TensorList *own = &sides->request->source->tensors, *theirs = &sides->request->compiled->tensors;
    int *pairs = NEW_ARRAY(sides->arena, int, own->count);
    bool *taken = NEW_ARRAY(sides->arena, bool, theirs->count);
    for (int i = 0; i < own->count; i++) {
        const Tensor *variable = &own->items[i];
        pairs[i] = NO_TENSOR;
        for (int j = 0; variable->is_variable && pairs[i] == NO_TENSOR && j < theirs->count; j++) {
            const Tensor *other = &theirs->items[j];
            if (other->is_variable && !taken[j] && !variable->data && !other->data && other->type == variable->type &&
                element_total(other) == element_total(variable) &&
                tensor_zero_point(other) == tensor_zero_point(variable) && strcmp(other->name, variable->name) == 0 &&
                starts_undisturbed(sides->request->compiled, j))
                taken[pairs[i] = j] = true;
        }
    }
    return pairs;
}

typedef struct {
    Sides *sides;
    const Image *image;
    ShadowMemory *shadow;
    OperationLifter lifter;
    HeldStates held;
} CompiledRun;

static void store_tensor(CompiledRun *run, int index, const Term *terms) {
    const Tensor *tensor = &run->image->tensors.items[index];
    Place place = run->image->places[index];
    run->sides->cpu.tensors[index] = terms;
    if (place.store == NO_STORE || run->shadow->stores[place.store].fixed)
        return;
    ShadowStore *store = &run->shadow->stores[place.store];
    for (int64_t at = 0; at < place.size; at++)
        shadow_write(store, place.offset + at, 1, NO_TERM);
    int bytes = type_bytes(tensor->type);
    for (int64_t i = 0, count = element_total(tensor); terms && i < count && (i + 1) * bytes <= place.size; i++)
        shadow_write(store, place.offset + i * bytes, bytes, terms[i]);
}

static const Term *load_tensor(CompiledRun *run, int index) {
    const Tensor *tensor = &run->image->tensors.items[index];
    Place place = run->image->places[index];
    int64_t count = element_total(tensor);
    int bytes = type_bytes(tensor->type);
    if (place.store == NO_STORE || count * bytes > place.size)
        return lifted_tensor(&run->sides->cpu, index);
    Term *terms = lifted_output(&run->sides->cpu, index);
    for (int64_t i = 0; i < count; i++)
        terms[i] = shadow_read(run->shadow, &run->shadow->stores[place.store], place.offset + i * bytes, bytes,
                               element_range(tensor->type).min < 0);
    return terms;
}

// What a kernel makes of an output that overlaps another operand is not known, unless it has nothing to change.
static bool overlaps_operand(const CompiledRun *run, int output, const IntList *operands) {
    Place own = run->image->places[output];
    const Term *const *terms = run->sides->cpu.tensors;
    int64_t count = element_total(&run->image->tensors.items[output]);
    FOR_EACH (operand, operands) {
        if (*operand == NO_TENSOR || *operand == output)
            continue;
        Place other = run->image->places[*operand];
        if (!places_overlap(own, other))
            continue;
        if (other.offset != own.offset || other.size != own.size || !terms[output] || !terms[*operand] ||
            element_total(&run->image->tensors.items[*operand]) != count ||
            memcmp(terms[output], terms[*operand], (size_t)count * sizeof(Term)) != 0)
            return true;
    }
    return false;
}

// An operator of which too little is known may have changed its variables in any way.
static Lifted lift_operator(Lifting *lifting, int index) {
    terms_start_operator(lifting->terms);
    Lifted lifted = lifting->network->lift(lifting, index);
    FOR_EACH (input, &lifting->network->operators.items[index].inputs)
        if (lifted == LIFTED_TESTED && *input != NO_TENSOR && lifting->network->tensors.items[*input].is_variable)
            lifting->tensors[*input] = NULL;
    return lifted;
}

static bool tell_watcher(const CompiledRun *run, Step step) {
    return !run->sides->watch || run->sides->watch(run->sides->watcher, run->shadow, step);
}

static bool run_cpu_operator(CompiledRun *run, int index) {
    Sides *sides = run->sides;
    const SymbolicOperator *op = &sides->cpu.network->operators.items[index];
    if (!has_room_for_operator(sides->terms, sides->cpu.network, index))
        return false;
    PUSH(sides->arena, &sides->origins, (TermOrigin){sides->terms->count, NO_STREAM, NO_OPERATION});
    FOR_EACH (input, &op->inputs)
        if (*input != NO_TENSOR && run->image->places[*input].store != NO_STORE)
            load_tensor(run, *input);
    sides->untold_operators += lift_operator(&sides->cpu, index) == LIFTED_TESTED;
    FOR_EACH (input, &op->inputs)
        if (*input != NO_TENSOR && run->image->tensors.items[*input].is_variable)
            store_tensor(run, *input, sides->cpu.tensors[*input]);
    FOR_EACH (output, &op->outputs) {
        bool is_known = !overlaps_operand(run, *output, &op->inputs) && !overlaps_operand(run, *output, &op->outputs);
        store_tensor(run, *output, is_known ? sides->cpu.tensors[*output] : NULL);
    }
    return tell_watcher(run, (Step){index, NO_STREAM, NO_OPERATION});
}

// The warnings that are about values. The others are about overlap, or about what has been seen on a chip.
static ResultStanding standing_of(const Findings *findings, int stream, int operation) {
    ResultStanding standing = RESULT_SPECIFIED;
    FOR_EACH (finding, &findings->warnings) {
        if (finding->stream != stream || finding->operation != operation)
            continue;
        if (finding->kind == FINDING_ILLEGAL || finding->kind == FINDING_SELF_OVERLAP)
            return RESULT_UNKNOWN;
        standing = finding->kind == FINDING_UNSPECIFIED ? RESULT_UNSPECIFIED : standing;
    }
    return standing;
}

static bool run_stream(CompiledRun *run, int index) {
    Sides *sides = run->sides;
    const Stream *stream = &run->image->streams.items[index];
    shadow_forget(&run->shadow->tables); // other work may have had the NPU meanwhile
    run->lifter.chain.terms = run->lifter.accumulators.terms = NULL;
    for (int i = 0; i < stream->operations.count; i++) {
        PUSH(sides->arena, &sides->origins, (TermOrigin){sides->terms->count, index, i});
        terms_start_operator(sides->terms);
        if (!lift_operation(&run->lifter, stream, &stream->operations.items[i],
                            standing_of(sides->request->findings, index, i)) ||
            !tell_watcher(run, (Step){stream->operator_index, index, i}))
            return false;
    }
    return true;
}

static bool terms_agree(Sides *sides, const Term *source, const Term *compiled, int64_t count) {
    int before = sides->unequal.count;
    for (int64_t i = 0; i < count; i++)
        if (term_fingerprint(sides->terms, source[i]) != term_fingerprint(sides->terms, compiled[i]))
            PUSH(sides->arena, &sides->unequal, (TermPair){source[i], compiled[i]});
    return sides->unequal.count == before;
}

static bool tensors_agree(CompiledRun *run, int source, int compiled) {
    Sides *sides = run->sides;
    const Tensor *own = &sides->request->source->tensors.items[source], *theirs = &run->image->tensors.items[compiled];
    int64_t count = element_total(own);
    return count == shape_elements(&own->shape) && count == element_total(theirs) && own->type == theirs->type &&
           terms_agree(sides, lifted_tensor(&sides->source, source), load_tensor(run, compiled), count);
}

static bool named_states_agree(Sides *sides) {
    int agreeing = 0;
    FOR_EACH (own, &sides->source.states)
        FOR_EACH (theirs, &sides->cpu.states)
            agreeing += own->name == theirs->name && own->count == theirs->count && own->type == theirs->type &&
                        !own->terms == !theirs->terms &&
                        (!own->terms || terms_agree(sides, own->terms, theirs->terms, own->count));
    return agreeing == sides->source.states.count && agreeing == sides->cpu.states.count;
}

static bool held_state_agrees(CompiledRun *run, const HeldState *held) {
    const NamedState *state = &held->state;
    int bytes = type_bytes(state->type);
    Term *terms = NEW_ARRAY(run->sides->arena, Term, state->count);
    for (int64_t i = 0; i < state->count; i++)
        terms[i] = shadow_read(run->shadow, &run->shadow->stores[held->place.store], held->place.offset + i * bytes,
                               bytes, element_range(state->type).min < 0);
    return terms_agree(run->sides, state->terms ? state->terms : state->first_read, terms, state->count);
}

static void compare_results(CompiledRun *run, const int *variables) {
    Sides *sides = run->sides;
    const SymbolicNetwork *source = sides->request->source;
    sides->output_agrees = NEW_ARRAY(sides->arena, bool, source->outputs.count);
    for (int i = 0; i < source->outputs.count; i++)
        sides->output_agrees[i] = tensors_agree(run, source->outputs.items[i], run->image->outputs.items[i]);
    sides->state_agrees = named_states_agree(sides);
    FOR_EACH (held, &run->held)
        sides->state_agrees &= held_state_agrees(run, held);
    for (int i = 0; i < source->tensors.count; i++)
        if (source->tensors.items[i].is_variable)
            sides->state_agrees &= variables[i] != NO_TENSOR && tensors_agree(run, i, variables[i]);
}

static bool run_source(Sides *sides) {
    const SymbolicNetwork *source = sides->request->source;
    int count = source->operators.count;
    sides->lifted = NEW_ARRAY(sides->arena, Lifted, count);
    sides->starts = NEW_ARRAY(sides->arena, Term, count);
    sides->is_merged = NEW_ARRAY(sides->arena, bool, count);
    terms_start_side(sides->terms);
    for (int i = 0; i < count; i++) {
        if (!has_room_for_operator(sides->terms, source, i))
            return false;
        sides->starts[i] = sides->terms->count;
        sides->lifted[i] = lift_operator(&sides->source, i);
        sides->untold_operators -= sides->lifted[i] == LIFTED_TESTED;
    }
    return true;
}

// The variables go in first, so that an input which overlaps one shows.
static bool share_inputs(CompiledRun *run, const int *variables) {
    Sides *sides = run->sides;
    const SymbolicNetwork *source = sides->request->source;
    for (int i = 0; i < source->tensors.count; i++) {
        if (variables[i] != NO_TENSOR && !terms_have_room(sides->terms, element_total(&source->tensors.items[i]), 1))
            return false;
        if (variables[i] != NO_TENSOR)
            store_tensor(run, variables[i], lifted_tensor(&sides->source, i));
    }
    if (!has_room_for(sides->terms, source, &source->inputs))
        return false;
    for (int i = 0; i < source->inputs.count; i++) {
        const Term *terms = lifted_tensor(&sides->source, source->inputs.items[i]);
        if (!run->image->tensors.items[run->image->inputs.items[i]].data)
            store_tensor(run, run->image->inputs.items[i], terms);
    }
    return true;
}

Sides sides_create(Arena *arena, const ProofRequest *request, SidesMethod method) {
    Sides sides = {arena, request, terms_create(arena, request->seed, request->is_hurried), .method = method};
    sides.terms->patterns.lists_ramps = method.lists_ramps;
    return sides;
}

const char *run_sides(Sides *sides) {
    const ProofRequest *request = sides->request;
    const Image *image = request->compiled;
    Terms *terms = sides->terms;
    if (!terms_have_room(terms, image->arena_bytes + image->cache_bytes, 0))
        return too_large;
    sides->source = start_lifting(sides, request->source);
    sides->cpu = start_lifting(sides, request->cpu ? request->cpu : unknown_operators(sides->arena, image));
    CompiledRun run = {sides, image, .shadow = shadow_create(terms, image)};
    const int *variables = pair_variables(sides);
    if (!share_inputs(&run, variables))
        return too_large;
    sides->source_start = terms->count;
    if (!run_source(sides))
        return too_large;
    run.held = share_held_states(sides, run.shadow);
    sides->compiled_start = terms->count;
    terms->patterns.is_complete = true;
    terms_start_side(terms);

    CutSearch *cuts = sides->method.is_suspect ? cuts_create(sides) : NULL;
    run.lifter = (OperationLifter){run.shadow, image->npu, cuts ? cuts_review : NULL,
                                   cuts,       twins_find, .twins = twins_create(sides)};
    bool has_room = true;
    for (int i = 0; has_room && i < image->operators.count; i++) {
        int stream = image->operators.items[i].stream;
        has_room = stream == NO_STREAM ? run_cpu_operator(&run, i) : run_stream(&run, stream);
    }
    cuts_destroy(cuts);
    if (!has_room || !terms_have_room(terms, 0, 0))
        return too_large;
    compare_results(&run, variables);
    sides->source_index = (TermIndex){NO_TERM + 1, .unread = sides->compiled_start};
    sides->compiled_index = (TermIndex){sides->source_start, .unread = terms->count};
    return sides->untold_operators > 0
               ? "it has CPU operators that the source has not, and of which too little is known"
               : NULL;
}

static bool index_has(Sides *sides, TermIndex *index, Term term) {
    enum { AT_ONCE = 1024 };
    if (term < sides->source_start || term_is_constant(sides->terms, term))
        return true;
    Residue print = term_fingerprint(sides->terms, term);
    while (!number_find(&index->table, print)) {
        if (index->unread == index->first)
            return false;
        Term end = index->unread;
        index->unread = (Term)max64(index->first, (int64_t)end - AT_ONCE);
        if (index->table.count > 512 * (size_t)AT_ONCE) // the rest is then likely to be needed too
            number_reserve(sides->arena, &index->table, index->table.count + end - index->first);
        Residue prints[AT_ONCE];
        size_t count = 0;
        for (Term other = index->unread; other < end; other++)
            if (index == &sides->source_index || other >= sides->compiled_start || sides->is_twin[other])
                prints[count++] = term_fingerprint(sides->terms, other);
        number_add_all(sides->arena, &index->table, prints, count);
    }
    return true;
}

bool is_in_compiled(Sides *sides, Term term) {
    return (term < sides->compiled_start && sides->is_twin[term]) || index_has(sides, &sides->compiled_index, term);
}

bool is_in_source(Sides *sides, Term term) {
    return index_has(sides, &sides->source_index, term);
}

int source_operator_of(const Sides *sides, Term term) {
    int low = 0, high = sides->request->source->operators.count;
    while (high - low > 1) {
        int middle = (low + high) / 2;
        *(sides->starts[middle] <= term ? &low : &high) = middle;
    }
    return low;
}

TermOrigin origin_of(const Sides *sides, Term term) {
    TermOrigin origin = {0, NO_STREAM, NO_OPERATION};
    FOR_EACH (candidate, &sides->origins)
        origin = candidate->first <= term ? *candidate : origin;
    return origin;
}
