// Runs a cascade's stripes in order. Lines are counted in the direction of travel, so that backwards is no other case.
#include "compiler/schedule/plan/cascade.h"

#include "common/base/integers.h"

typedef struct {
    const Cascade *cascade;
    CascadeNeeds *needs;
    Arena *arena;
    StripeList *stripes;
    int32_t done[MAX_CASCADE_PARTS];
    int32_t written[MAX_CASCADE_BUFFERS], ring_origins[MAX_CASCADE_BUFFERS];
    int32_t unread[MAX_CASCADE_BUFFERS]; // first_unread in lines, which changes only when a reader moves on
    uint64_t unread_known;
    uint64_t full; // the rolling buffers that hold lines yet to be read
} CascadeWalk;

// From travelled lines to real ones, or back.
static Lines oriented(const CascadeWalk *walk, Lines range, int32_t lines) {
    return walk->cascade->group.backwards ? (Lines){lines - range.end, lines - range.begin} : range;
}

static Lines buffer_lines(const CascadePort *port, Lines lines) {
    return (Lines){port->first_line + lines.begin * port->line_step,
                   port->first_line + (lines.end - 1) * port->line_step + 1};
}

// Real lines of a view, as travelled lines of its buffer.
static Lines in_buffer(const CascadeWalk *walk, const CascadePort *port, Lines lines) {
    return oriented(walk, buffer_lines(port, lines), walk->cascade->slots[port->slot].lines);
}

// The real lines of an input that the part has yet to read.
static Lines unread_lines(const CascadeWalk *walk, int p, const CascadePort *port) {
    int32_t lines = walk->cascade->parts[p].lines;
    return propagate(&port->propagator, oriented(walk, (Lines){walk->done[p], lines}, lines)).lines;
}

// How far the bytes of a view's lines lie from the end of the buffer at which the travel starts.
static int64_t distance(const CascadeWalk *walk, const CascadePort *port, Lines lines, bool far_edge) {
    const Cascade *cascade = walk->cascade;
    int64_t low = port->low + lines.begin * port->line_bytes;
    int64_t high = port->high - (port->lines - lines.end) * port->line_bytes;
    if (!cascade->group.backwards)
        return far_edge ? high : low;
    int buffer = cascade->slots[port->slot].buffer;
    return storage_bytes(cascade->flow, buffer, &cascade->storage[buffer]) - (far_edge ? low : high);
}

// The first line of a buffer that a reader still needs or, `in_bytes`, its distance. Huge if there is none.
static int64_t first_unread(const CascadeWalk *walk, int slot, bool in_bytes) {
    int64_t first = in_bytes ? INT64_MAX : INT32_MAX;
    FOR_EACH_BIT (p, walk->cascade->slots[slot].readers) {
        const CascadePart *reader = &walk->cascade->parts[p];
        for (int i = 0; i < reader->input_count && walk->done[p] < reader->lines; i++) {
            const CascadePort *port = &reader->inputs[i];
            if (port->slot != slot)
                continue;
            Lines lines = unread_lines(walk, p, port);
            first = min64(first, in_bytes ? distance(walk, port, lines, false) : in_buffer(walk, port, lines).begin);
        }
    }
    return first;
}

static int32_t first_unread_line(CascadeWalk *walk, int slot) {
    if (!(walk->unread_known >> slot & 1))
        walk->unread[slot] = (int32_t)first_unread(walk, slot, false);
    walk->unread_known |= UINT64_C(1) << slot;
    return walk->unread[slot];
}

static void note_ring_write(CascadeWalk *walk, const CascadePort *port, Lines lines) {
    int slot = port->slot;
    Lines written = in_buffer(walk, port, lines);
    // An empty ring starts afresh, which keeps its stripes at one address and in one tile.
    if (!(walk->full >> slot & 1))
        walk->ring_origins[slot] =
            walk->cascade->group.backwards ? buffer_lines(port, lines).end : buffer_lines(port, lines).begin;
    walk->full |= UINT64_C(1) << slot;
    walk->needs->full_together[slot] |= walk->full;
    walk->written[slot] = (int32_t)max64(walk->written[slot], written.end);
    int64_t held = walk->written[slot] - min64(first_unread_line(walk, slot), written.begin);
    walk->needs->ring_lines[slot] = (int32_t)max64(walk->needs->ring_lines[slot], held);
}

static int64_t lead_of_stripe(const CascadeWalk *walk, int p, int32_t end) {
    const CascadePart *part = &walk->cascade->parts[p];
    Lines lines = oriented(walk, (Lines){walk->done[p], end}, part->lines);
    return distance(walk, &part->output, lines, true) - first_unread(walk, walk->cascade->in_place_input, true);
}

static void run_stripe(CascadeWalk *walk, int p, int32_t end) {
    const Cascade *cascade = walk->cascade;
    const CascadePart *part = &cascade->parts[p];
    Stripe stripe = {cascade->group.first + p, oriented(walk, (Lines){walk->done[p], end}, part->lines), {0}};
    if (cascade->slots[part->output.slot].rolls)
        note_ring_write(walk, &part->output, stripe.lines);
    if (part->output.slot == cascade->in_place_output)
        walk->needs->lead = max64(walk->needs->lead, lead_of_stripe(walk, p, end));
    walk->done[p] = end;
    walk->needs->stripe_counts[p]++;
    walk->needs->stripes_walked++;
    stripe.ring_origins[PART_OUTPUT] = walk->ring_origins[part->output.slot];
    for (int i = 0; i < part->input_count; i++) {
        int slot = part->inputs[i].slot;
        if (slot < 0 || !cascade->slots[slot].rolls)
            continue;
        stripe.ring_origins[i] = walk->ring_origins[slot];
        walk->unread_known &= ~(UINT64_C(1) << slot);
        if (first_unread_line(walk, slot) >= walk->written[slot])
            walk->full &= ~(UINT64_C(1) << slot);
    }
    if (walk->stripes)
        PUSH(walk->arena, walk->stripes, stripe);
}

// The nearest place at or after `end` where the part's output may be cut.
static int32_t next_cut(const CascadeWalk *walk, const CascadePart *part, int64_t end) {
    if (end >= part->lines || part->granule == 1)
        return (int32_t)min64(end, part->lines);
    if (walk->cascade->group.backwards)
        return part->lines - (int32_t)((part->lines - end) / part->granule * part->granule);
    return (int32_t)min64(round_up(end, part->granule), part->lines);
}

// Runs part `p` until it has done `target` lines, each stripe after the lines that it reads.
static void advance(CascadeWalk *walk, int p, int64_t target,
                    bool capped) { // NOLINT(misc-no-recursion): one level a part
    const Cascade *cascade = walk->cascade;
    const CascadePart *part = &cascade->parts[p];
    while (walk->done[p] < min64(target, part->lines)) {
        int32_t end = next_cut(walk, part, capped ? min64(target, walk->done[p] + cascade->group.stripe) : target);
        Lines output = oriented(walk, (Lines){walk->done[p], end}, part->lines);
        for (int i = 0; i < part->input_count; i++) {
            const CascadePort *port = &part->inputs[i];
            if (port->slot < 0 || !cascade->slots[port->slot].writers)
                continue;
            int32_t needed = in_buffer(walk, port, propagate(&port->propagator, output).lines).end;
            FOR_EACH_BIT (w, cascade->slots[port->slot].writers & part->earlier) {
                const CascadePart *writer = &cascade->parts[w];
                int32_t start = in_buffer(walk, &writer->output, (Lines){0, writer->lines}).begin;
                advance(walk, w, divide_up(max64(needed - start, 0), writer->output.line_step),
                        cascade->group.caps_all);
            }
        }
        run_stripe(walk, p, end);
    }
}

static int furthest_behind(const CascadeWalk *walk) {
    const CascadePart *parts = walk->cascade->parts;
    int behind = -1;
    for (int p = 0; p < walk->cascade->group.count; p++)
        if (parts[p].sets_pace && walk->done[p] < parts[p].lines &&
            (behind < 0 || (int64_t)walk->done[p] * parts[behind].lines < (int64_t)walk->done[behind] * parts[p].lines))
            behind = p;
    return behind;
}

// An output that is smaller or larger than its input is close behind it at one end only, so elsewhere the same lead
// allows taller stripes, and each stripe saved is a pass over the weights saved.
static void walk_alone(CascadeWalk *walk) {
    const Cascade *cascade = walk->cascade;
    const CascadePart *part = &cascade->parts[0];
    int64_t lead = 0;
    for (int32_t end; walk->done[0] < part->lines; walk->done[0] = end) {
        end = next_cut(walk, part, walk->done[0] + cascade->group.stripe);
        lead = max64(lead, lead_of_stripe(walk, 0, end));
    }
    for (walk->done[0] = 0; walk->done[0] < part->lines;) {
        int32_t end = next_cut(walk, part, walk->done[0] + cascade->group.stripe);
        while (end < part->lines && lead_of_stripe(walk, 0, next_cut(walk, part, end + cascade->group.stripe)) <= lead)
            end = next_cut(walk, part, end + cascade->group.stripe);
        run_stripe(walk, 0, end);
    }
}

// How far each part and buffer had got at the end of a round, and how far they moved in it.
typedef struct {
    int32_t done[MAX_CASCADE_PARTS], counts[MAX_CASCADE_PARTS], written[MAX_CASCADE_BUFFERS];
    int32_t moved[MAX_CASCADE_PARTS];
} CascadeRound;

// The first round fills the buffers, and this many at the end may be cut short by the edge.
enum { ROUNDS_AT_THE_END = 2 };

// If every part has moved as far as in the round before, all but the last rounds will be the same again.
static void skip_equal_rounds(CascadeWalk *walk, CascadeRound *last) {
    const Cascade *cascade = walk->cascade;
    int32_t *counts = walk->needs->stripe_counts;
    int64_t skipped = INT32_MAX;
    for (int p = 0; p < cascade->group.count; p++) {
        int32_t moved = walk->done[p] - last->done[p];
        bool repeats = moved > 0 && moved == last->moved[p];
        skipped = repeats ? min64(skipped, (cascade->parts[p].lines - walk->done[p]) / moved - ROUNDS_AT_THE_END) : 0;
        last->moved[p] = moved;
    }
    int32_t rounds = (int32_t)max64(skipped, 0);
    walk->unread_known = rounds ? 0 : walk->unread_known;
    for (int p = 0; p < cascade->group.count; p++) {
        last->done[p] = walk->done[p] += rounds * last->moved[p];
        last->counts[p] = counts[p] += rounds * (counts[p] - last->counts[p]);
    }
    for (int s = 0; s < cascade->slot_count; s++)
        last->written[s] = walk->written[s] += rounds * (walk->written[s] - last->written[s]);
}

// With `last`, rounds are skipped. A round ends with each stripe of the last part.
static void walk_rounds(CascadeWalk *walk, CascadeRound *last) {
    const Cascade *cascade = walk->cascade;
    if (cascade->group.count == 1 && cascade->in_place_output >= 0)
        walk_alone(walk);
    for (int p; (p = furthest_behind(walk)) >= 0;) {
        advance(walk, p, walk->done[p] + cascade->group.stripe, true);
        if (last && p == cascade->group.count - 1)
            skip_equal_rounds(walk, last);
    }
    // Lines that no part here asked for are still wanted if their buffer outlives the cascade.
    for (int p = cascade->group.count - 1; p >= 0; p--)
        if (!cascade->slots[cascade->parts[p].output.slot].rolls)
            advance(walk, p, cascade->parts[p].lines, true);
}

void cascade_walk(const Cascade *cascade, CascadeNeeds *needs, Arena *arena, StripeList *stripes) {
    walk_rounds(&(CascadeWalk){.cascade = cascade, .needs = needs, .arena = arena, .stripes = stripes}, NULL);
}

void cascade_skim(const Cascade *cascade, CascadeNeeds *needs) {
    walk_rounds(&(CascadeWalk){.cascade = cascade, .needs = needs}, &(CascadeRound){0});
}
