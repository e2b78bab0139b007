#include "compiler/schedule/plan/shared_filters.h"

#include "common/base/map.h"

FilterUsers find_filter_users(Arena *arena, const Program *program) {
    FilterUsers users = {NEW_ARRAY(arena, int, program->parts.count), NEW_ARRAY(arena, int, program->parts.count)};
    Map by_weights = {0};
    for (int p = 0; p < program->parts.count; p++) {
        const Part *part = &program->parts.items[p];
        users.first_users[p] = p;
        if (!part->is_opaque && part->filter) {
            uintptr_t weights = (uintptr_t)part->filter->weights;
            int *first = map_slot(arena, &by_weights, (Bytes){(const uint8_t *)&weights, sizeof weights});
            users.first_users[p] = *first = *first < 0 ? p : *first;
        }
        users.uses[users.first_users[p]]++;
    }
    return users;
}
