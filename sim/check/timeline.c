#include "sim/check/timeline.h"

#include "common/base/integers.h"
#include "common/isa/jobs.h"
#include "sim/timing/timing.h"

// Keeping a piece in memory counts as this many comparisons, against a limit of its own.
enum { WORK_PER_PIECE = 32 };

// When one job's input was read, or one block was written; for other accesses, when the whole was.
typedef struct {
    int64_t index;
    Period period;
} Piece;

typedef LIST(Piece) PieceList;

typedef struct {
    bool wanted, incomplete;
    PieceList reads, writes;
} OperationPieces;

typedef struct {
    Arena arena;
    const NpuConfig *npu;
    const Operation *operations;
    OperationPieces *pieces;
    OperationTiming *records;
    int64_t pieces_left, comparisons_left;
} Timeline;

static void collect(void *context, const TimingEvent *event) {
    Timeline *timeline = context;
    if (event->kind != EVENT_TRAIN || (event->channel != CHANNEL_IFM && event->channel != CHANNEL_OFM))
        return;
    OperationPieces *pieces = &timeline->pieces[event->operation];
    PieceList *list = event->channel == CHANNEL_IFM ? &pieces->reads : &pieces->writes;
    Piece *last = list->count > 0 ? &list->items[list->count - 1] : NULL;
    if (last && last->index == event->index)
        last->period = (Period){min64(last->period.start, event->start), max64(last->period.end, event->end)};
    else if (pieces->wanted && timeline->pieces_left-- > 0)
        PUSH(&timeline->arena, list, (Piece){event->index, {event->start, event->end}});
    else
        pieces->incomplete = true;
}

// One party to a race.
typedef struct {
    const Operation *operation, *first; // a chain's jobs and blocks are those of its first link
    Access access;
    JobGrid grid;
    PieceList pieces;
} Party;

// The operation under which the engine tells of this one's work.
static int account_of(const Timeline *timeline, int index) {
    return (int)(first_link(&timeline->operations[index]) - timeline->operations);
}

static Party party_of(Timeline *timeline, int index, Access access) {
    Party party = {&timeline->operations[index], first_link(&timeline->operations[index]), .access = access};
    index = account_of(timeline, index);
    const OperationTiming *record = &timeline->records[index];
    if (access == ACCESS_IFM || access == ACCESS_IFM2 || access == ACCESS_OFM) {
        party.grid = job_grid(party.first);
        party.pieces = access == ACCESS_OFM ? timeline->pieces[index].writes : timeline->pieces[index].reads;
        return party;
    }
    Period period = access == ACCESS_DMA_SOURCE || access == ACCESS_DMA_INDICES  ? record->input
                    : access == ACCESS_TABLE || access == ACCESS_DMA_DESTINATION ? record->output
                    : access == ACCESS_BUFFERS                                   ? (Period){record->start, record->end}
                                                                                 : record->constants;
    PUSH(&timeline->arena, &party.pieces, (Piece){0, period.end > 0 ? period : (Period){record->start, record->end}});
    return party;
}

static void piece_footprint(const Timeline *timeline, const Party *party, const Piece *piece, Footprint *footprint) {
    const Operation *operation = party->operation;
    if (party->access == ACCESS_OFM) {
        footprint_of_write(footprint, &operation->ofm, block_at(party->first, &party->grid, piece->index));
    } else if (party->access == ACCESS_IFM) {
        Job job = job_at(party->first, &party->grid, piece->index);
        footprint_of_box(footprint, &operation->ifm,
                         operation == party->first ? job_input(operation, &job) : box_input(operation, job.block));
    } else if (party->access == ACCESS_IFM2) {
        Job job = job_at(party->first, &party->grid, piece->index);
        footprint_of_box(footprint, &operation->ifm2, job_input2(operation, &job));
    } else {
        access_footprint(timeline->npu, operation, party->access, footprint);
    }
}

// Looks for a piece of the later access that starts before a piece of the earlier one, with bytes in common, has ended.
static RaceVerdict judge(Timeline *timeline, Race *race) {
    Party earlier = party_of(timeline, race->earlier, race->conflict.earlier);
    Party later = party_of(timeline, race->later, race->conflict.later);
    Footprint first, second;
    FOR_EACH (a, &earlier.pieces) {
        if (later.pieces.count == 0 || a->period.end <= later.pieces.items[0].period.start)
            continue;
        piece_footprint(timeline, &earlier, a, &first);
        FOR_EACH (b, &later.pieces) {
            if (b->period.start >= a->period.end)
                break;
            if (--timeline->comparisons_left < 0)
                return RACE_NOT_JUDGED;
            piece_footprint(timeline, &later, b, &second);
            if (footprints_overlap(&first, &second, &race->conflict.bytes)) {
                race->earlier_end = a->period.end;
                race->later_start = b->period.start;
                return RACE_HAPPENS;
            }
        }
    }
    return timeline->pieces[account_of(timeline, race->earlier)].incomplete ||
                   timeline->pieces[account_of(timeline, race->later)].incomplete
               ? RACE_NOT_JUDGED
               : RACE_ORDER_HOLDS;
}

void judge_races(const NpuConfig *npu, const Platform *platform, const Stream *stream, Race *races, int count,
                 int64_t work_limit) {
    Timeline timeline = {.npu = npu,
                         .operations = stream->unaliased,
                         .pieces_left = work_limit / WORK_PER_PIECE,
                         .comparisons_left = work_limit};
    timeline.pieces = NEW_ARRAY(&timeline.arena, OperationPieces, stream->operations.count);
    timeline.records = NEW_ARRAY(&timeline.arena, OperationTiming, stream->operations.count);
    for (int i = 0; i < count; i++)
        timeline.pieces[account_of(&timeline, races[i].earlier)].wanted =
            timeline.pieces[account_of(&timeline, races[i].later)].wanted = true;

    Timing *timing = NEW(&timeline.arena, Timing);
    timing_start(timing, npu, platform, stream->operations.items, stream->operations.count);
    timing->records = timeline.records;
    timing->observer = collect;
    timing->observer_context = &timeline;
    timing_run(timing, TIMING_FOREVER);

    for (int i = 0; i < count; i++)
        races[i].verdict = judge(&timeline, &races[i]);
    arena_free(&timeline.arena);
}
