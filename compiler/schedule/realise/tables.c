#include "compiler/schedule/realise/tables.h"

#include "common/base/integers.h"
#include "common/isa/buffers.h"

enum { PLACE_BYTES = 256, PLACES = TABLE_AREA_BYTES / PLACE_BYTES };

typedef struct {
    int chunk; // if one starts here
    int size;  // in places
    int free_from;
} TablePlace;

static void clear_places(TablePlace *places, int free_from) {
    for (int i = 0; i < PLACES; i++)
        places[i] = (TablePlace){NO_CHUNK, 0, free_from};
}

static int least_recent_place(const TablePlace *places, int size, int *free_from) {
    int best = 0;
    *free_from = INT32_MAX;
    for (int at = 0; at < PLACES; at += size) {
        int from = -1;
        for (int i = at; i < at + size; i++)
            from = (int)max64(from, places[i].free_from);
        if (from < *free_from) {
            *free_from = from;
            best = at;
        }
    }
    return best;
}

// A table is fetched while the tile before its user's predecessor runs. The slices of a part count as one tile.
static int tile_to_fetch_behind(const Decisions *decisions, int user) {
    const Tile *tiles = decisions->tiles.items;
    int before = user - 1;
    while (before > 0 && tiles[before].box.c > 0 && tiles[before - 1].part == tiles[before].part)
        before--;
    return before - 1;
}

TableFetches fetch_tables(Arena *arena, const NpuConfig *npu, const Decisions *decisions, const Tiling *tiling) {
    TableFetches tables = {.indices = NEW_ARRAY(arena, uint8_t, tiling->count)};
    TablePlace places[PLACES];
    clear_places(places, -1);
    for (int t = 0, earliest = -1; t < tiling->count; t++) {
        const BoundTile *tile = &tiling->tiles[t];
        int chunk = tile->chunks[ROLE_TABLE];
        if (chunk == NO_CHUNK) {
            if (tile->ends_stream || destroys_tables(npu, &tile->operation))
                clear_places(places, tile->ends_stream ? t : t + 1);
            continue;
        }
        int64_t bytes = tiling->constants.chunks.items[chunk].bytes;
        int at = 0, size = (int)(bytes / PLACE_BYTES);
        while (at < PLACES && places[at].chunk != chunk)
            at++;
        if (at == PLACES) {
            int free_from;
            at = least_recent_place(places, size, &free_from);
            for (int i = 0; i < at + size; i++)
                places[i].chunk = i + places[i].size > at ? NO_CHUNK : places[i].chunk;
            places[at] = (TablePlace){chunk, size, 0};
            earliest = (int)clamp64(max64(free_from, tile_to_fetch_behind(decisions, t)), earliest, t - 1);
            int64_t address = table_area(npu).offset + at * PLACE_BYTES;
            PUSH(arena, &tables.fetches, (Fetch){earliest, t, chunk, 0, bytes, REGION_INTERNAL, address});
        }
        for (int i = at; i < at + size; i++)
            places[i].free_from = t + 1;
        tables.indices[t] = table_index_at(npu, at * PLACE_BYTES, (int32_t)bytes);
    }
    return tables;
}
