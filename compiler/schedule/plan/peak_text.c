// Says in words what takes the memory, for a budget that cannot be met.
#include "common/image/source_map.h"
#include "compiler/schedule/plan/plan.h"

#include <inttypes.h>

enum { NAMED_BUFFERS = 4 };

const char *plan_peak_text(Arena *arena, const Flow *flow, const Plan *plan) {
    const PlannedGroup *peak = plan->groups.items;
    FOR_EACH (planned, &plan->groups)
        peak = planned->bytes > peak->bytes ? planned : peak;
    int first = peak ? peak->group.first : -1, end = peak ? first + peak->group.count : 1;
    bool *named = NEW_ARRAY(arena, bool, flow->program->buffers.count);
    const char *text = "";
    int64_t sum = 0;
    for (int n = 0; n <= NAMED_BUFFERS; n++) {
        int largest = NO_BUFFER;
        int64_t most = 0;
        for (int b = 0; b < flow->program->buffers.count; b++) {
            bool lives = is_computed(flow, b) && flow->buffers[b].first < end && flow->buffers[b].last >= first;
            if (lives && !named[b] && storage_bytes(flow, b, &plan->storage[b]) > most)
                most = storage_bytes(flow, largest = b, &plan->storage[b]);
        }
        if (largest == NO_BUFFER)
            break;
        if (n == NAMED_BUFFERS) {
            text = arena_printf(arena, "%s and smaller ones", text);
            break;
        }
        sum += most;
        named[largest] = true;
        text = arena_printf(arena, "%s%s'%s' (%" PRId64 " bytes%s)", text, n ? ", " : "",
                            short_tensor_name(arena, flow->program->buffers.items[largest].name), most,
                            plan->storage[largest].ring_lines ? ", rolling" : "");
    }
    return peak && sum > peak->bytes ? arena_printf(arena, "%s, some of them in the same space by turns", text) : text;
}
