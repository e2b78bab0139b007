// Plays the tiles in order, and keeps the copies of constants that are still whole.
#include "common/base/integers.h"
#include "compiler/schedule/realise/validate.h"

typedef struct {
    int chunk;
    int64_t start, end;
    bool is_awaited; // its first user has not run yet
} StagedCopy;

typedef struct {
    Arena *arena;
    const Decisions *decisions;
    const Tiling *tiling;
    OccupantList occupants, living;
    LIST(StagedCopy) copies;
    int next_fetch, next_occupant;
} StagingValidation;

static bool check_fetches(const Decisions *decisions, const Tiling *tiling, Error *error) {
    int stream_start = 0;
    StagingFetch before = {-1, -1, 0};
    FOR_EACH (fetch, &decisions->fetches) {
        int index = (int)(fetch - decisions->fetches.items);
        if (fetch->user < max64(before.user, 0) || fetch->user >= tiling->count ||
            decisions->tiles.items[fetch->user].staged_at == NOT_STAGED)
            return FAIL(error, "fetch %d must be for a staged tile, in the order of the tiles", index);
        for (int t = before.user + 1; t < fetch->user; t++)
            stream_start = tiling->tiles[t].ends_stream ? t + 1 : stream_start;
        if (fetch->after < max64(before.after, stream_start - 1) || fetch->after >= fetch->user)
            return FAIL(error, "fetch %d must be issued in order, in its tile's stream and before that tile", index);
        if (fetch->skip % ADDRESS_ALIGNMENT ||
            (fetch->user == before.user ? fetch->skip <= before.skip : fetch->skip != 0))
            return FAIL(error, "fetch %d must start at byte 0, or at a multiple of 16 after the tile's last fetch",
                        index);
        before = *fetch;
    }
    return true;
}

// Forgets the copies that these bytes spoil. False if one of those has not been used yet.
static bool overwrite(StagingValidation *validation, int64_t start, int64_t end) {
    int kept = 0;
    FOR_EACH (copy, &validation->copies)
        if (copy->end <= start || end <= copy->start)
            validation->copies.items[kept++] = *copy;
        else if (copy->is_awaited)
            return false;
    validation->copies.count = kept;
    return true;
}

static StagedCopy copy_for(const StagingValidation *validation, int t) {
    int chunk = stageable_chunk(&validation->tiling->tiles[t]);
    int64_t start = validation->decisions->tiles.items[t].staged_at;
    return (StagedCopy){chunk, start, start + validation->tiling->constants.chunks.items[chunk].bytes, true};
}

// Those that are issued before tile `t`. A copy takes all its bytes from its first piece on.
static bool play_fetches(StagingValidation *validation, int t, Error *error) {
    const Decisions *decisions = validation->decisions;
    for (; validation->next_fetch < decisions->fetches.count; validation->next_fetch++) {
        const StagingFetch *fetch = &decisions->fetches.items[validation->next_fetch];
        if (fetch->after >= t)
            break;
        if (fetch->skip)
            continue;
        StagedCopy copy = copy_for(validation, fetch->user);
        FOR_EACH (occupant, &validation->living)
            if (occupant->start < copy.end && copy.start < occupant->end && occupant->start < occupant->end)
                return FAIL(error, "fetch %d overwrites buffer %d", validation->next_fetch, occupant->buffer);
        if (!overwrite(validation, copy.start, copy.end))
            return FAIL(error, "fetch %d overwrites constants before they are used", validation->next_fetch);
        PUSH(validation->arena, &validation->copies, copy);
    }
    return true;
}

// Brings in the buffers that are born at tile `t`, and lets go of those that have died before it.
static bool play_buffers(StagingValidation *validation, int t, Error *error) {
    int kept = 0;
    FOR_EACH (occupant, &validation->living)
        if (occupant->last >= t)
            validation->living.items[kept++] = *occupant;
    validation->living.count = kept;
    for (; validation->next_occupant < validation->occupants.count; validation->next_occupant++) {
        const Occupant *occupant = &validation->occupants.items[validation->next_occupant];
        if (occupant->first > t)
            break;
        if (occupant->start < occupant->end && !overwrite(validation, occupant->start, occupant->end))
            return FAIL(error, "buffer %d overwrites constants before they are used", occupant->buffer);
        if (occupant->last >= t)
            PUSH(validation->arena, &validation->living, *occupant);
    }
    return true;
}

static bool play_tile(StagingValidation *validation, int t, Error *error) {
    if (validation->tiling->tiles[t].ends_stream) // a stream cannot count on what an earlier one left
        validation->copies.count = 0;
    if (validation->decisions->tiles.items[t].staged_at == NOT_STAGED)
        return true;
    StagedCopy wanted = copy_for(validation, t);
    FOR_EACH (copy, &validation->copies)
        if (copy->chunk == wanted.chunk && copy->start == wanted.start) {
            copy->is_awaited = false;
            return true;
        }
    return FAIL(error, "tile %d does not find its constants where it looks for them", t);
}

bool validate_staging(const ScheduleSetting *setting, const Decisions *decisions, const Tiling *tiling, Error *error) {
    for (int t = 0; t < tiling->count; t++) {
        int64_t address = decisions->tiles.items[t].staged_at;
        if (address != NOT_STAGED &&
            (stageable_chunk(&tiling->tiles[t]) == NO_CHUNK || address < 0 || address % ADDRESS_ALIGNMENT))
            return FAIL(error, "tile %d has no constants to stage, or they are not at a multiple of 16", t);
    }
    Arena scratch = {0};
    StagingValidation validation = {&scratch, decisions, tiling,
                                    .occupants = find_occupants(&scratch, setting, decisions)};
    bool valid = check_fetches(decisions, tiling, error);
    for (int t = 0; valid && t < tiling->count; t++)
        valid = play_buffers(&validation, t, error) && play_fetches(&validation, t, error) &&
                play_tile(&validation, t, error);
    arena_free(&scratch);
    return valid;
}
