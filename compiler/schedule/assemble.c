#include "compiler/schedule/assemble.h"

#include "compiler/emit/waits.h"
#include "sim/timing/timing.h"

typedef struct {
    Arena *arena, *scratch;
    const Planner *planner;
    const Steps *steps;
    const Loads *loads;
    int next_table, next_constant;
    OperationList operations;
    ScheduledStream stream;
} Assembly;

static void add_operation(Assembly *assembly, const Operation *operation, int step) {
    const Part *part = &assembly->planner->flow->program->parts.items[assembly->steps->steps.items[step].part];
    PUSH(assembly->scratch, &assembly->operations, *operation);
    PUSH(assembly->arena, &assembly->stream.sources, part->source);
}

static void add_loads(Assembly *assembly, const LoadList *list, int *next, int after) {
    for (; *next < list->count && list->items[*next].after <= after; ++*next) {
        const Load *load = &list->items[*next];
        int64_t offset = assembly->steps->constants.chunks.items[load->chunk].offset + load->skip;
        Operation dma = {OPERATION_DMA, .dma = {{REGION_CONSTANTS, offset, load->bytes},
                                                {load->region, load->address, load->bytes},
                                                .core_mask = load->region == REGION_SHRAM ? 3 : 0,
                                                .dimensions = 1}};
        add_operation(assembly, &dma, load->user);
    }
}

static void add_step(Assembly *assembly, int s) {
    Operation operation = step_operation(assembly->planner->costs, assembly->steps, s, assembly->loads->addresses[s]);
    operation.table_index = assembly->loads->table_indices[s];
    add_operation(assembly, &operation, s);
}

static bool finish_stream(Assembly *assembly, Schedule *schedule, Error *error) {
    const CostModel *costs = assembly->planner->costs;
    OperationList operations = insert_waits(assembly->scratch, costs->npu, &assembly->operations);
    PUSH(assembly->scratch, &operations, (Operation){OPERATION_STOP, .parameter = UINT16_MAX});
    if (!emit_registers(assembly->arena, costs->npu, &operations, &assembly->stream.words, error))
        return false;
    schedule->cycles += timing_cycles(costs->npu, costs->platform, operations.items, operations.count, TIMING_FOREVER);
    PUSH(assembly->arena, &schedule->streams, assembly->stream);
    assembly->operations.count = 0;
    return true;
}

bool assemble(Arena *arena, const Planner *planner, const Steps *steps, const Loads *loads, Schedule *schedule,
              Error *error) {
    Arena scratch = {0};
    Assembly assembly = {arena, &scratch, planner, steps, loads, .next_table = 0};
    const PlannedStep *items = steps->steps.items;
    bool ok = true;
    for (int s = 0; s < steps->steps.count && ok; s++) {
        if (items[s].on_cpu)
            continue;
        if (!assembly.operations.count)
            assembly.stream = (ScheduledStream){.first_part = s ? items[s - 1].part + 1 : 0};
        add_loads(&assembly, &loads->tables, &assembly.next_table, s - 1);
        add_loads(&assembly, &loads->constants, &assembly.next_constant, s - 1);
        add_step(&assembly, s);
        bool is_last = s + 1 == steps->steps.count;
        if (is_last || items[s + 1].on_cpu) {
            assembly.stream.end_part = is_last ? planner->flow->program->parts.count : items[s + 1].part;
            ok = finish_stream(&assembly, schedule, error);
        }
    }
    arena_free(&scratch);
    return ok;
}
