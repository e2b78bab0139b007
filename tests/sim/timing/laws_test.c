// What must hold for every stream on every platform.
#include "common/base/integers.h"
#include "common/target/npu_fields.h"
#include "tests/sim/timing/sample.h"

#include <criterion/criterion.h>

enum { OPERATION_COUNT = 10, CASES = 120 };

typedef struct {
    const NpuConfig *npu;
    Platform platform;
    Operation operations[OPERATION_COUNT];
} Case;

static Case case_of(uint64_t seed) {
    Random random = {seed};
    Case made = {.npu = &npu_configs[seed % npu_config_count]};
    made.platform = sample_platform(&random, made.npu);
    for (int i = 0; i < OPERATION_COUNT; i++)
        made.operations[i] = sample_any(&random, made.npu);
    if (seed % 2)
        made.operations[OPERATION_COUNT - 1] = (Operation){.kind = OPERATION_STOP};
    return made;
}

static TimingCounters run_case(const Case *sample, OperationTiming *records) {
    return sample_run(sample->npu, &sample->platform, sample->operations, OPERATION_COUNT, records);
}

static int64_t sum_of(const int64_t *values, int count) {
    int64_t sum = 0;
    for (int i = 0; i < count; i++)
        sum += values[i];
    return sum;
}

Test(timing_laws, operations_and_causes_add_up_to_the_total) {
    for (int seed = 0; seed < CASES; seed++) {
        Case sample = case_of(seed);
        OperationTiming records[OPERATION_COUNT];
        TimingCounters counters = run_case(&sample, records);
        int64_t cycles = 0, beats = 0, mac_cycles = 0;
        for (const OperationTiming *record = records; record < records + OPERATION_COUNT; record++) {
            cr_assert_eq(sum_of(record->by_cause, CAUSE_COUNT), record->cycles);
            cr_assert_eq(record->by_cause[CAUSE_IDLE] + sum_of(record->by_cause + CAUSE_KERNEL, 3), 0);
            cr_assert(record->issue <= record->start && record->start <= record->end && record->end <= counters.cycles);
            cycles += record->cycles;
            beats += record->ports[1].read_beats;
            mac_cycles += record->busy[UNIT_MAC];
        }
        cr_assert_eq(cycles, counters.cycles, "seed %d", seed);
        cr_assert_eq(beats, counters.ports[1].read_beats, "seed %d", seed);
        cr_assert_eq(mac_cycles, counters.busy[UNIT_MAC]);
        for (Unit unit = 0; unit < UNIT_COUNT; unit++)
            cr_assert_eq(sum_of(counters.unit_cycles[unit], CAUSE_COUNT), counters.cycles);
    }
}

typedef struct {
    int64_t unit_cycles[UNIT_COUNT][CAUSE_COUNT], unit_ends[UNIT_COUNT];
    int64_t beats, jobs, blocks, operations;
} Seen;

static void see(void *context, const TimingEvent *event) {
    Seen *seen = context;
    if (event->kind == EVENT_STATE) {
        if (event->start < seen->unit_ends[event->unit] || event->end <= event->start)
            cr_assert_fail("the states of the %s overlap", timing_model(npu_configs)->unit_names[event->unit]);
        seen->unit_ends[event->unit] = event->end;
        seen->unit_cycles[event->unit][event->cause] += event->end - event->start;
    }
    seen->beats += event->beats;
    seen->jobs += event->kind == EVENT_JOB;
    seen->blocks += event->kind == EVENT_BLOCK;
    seen->operations += event->kind == EVENT_OPERATION;
}

Test(timing_laws, an_observer_hears_everything_and_changes_nothing) {
    for (int seed = 0; seed < CASES; seed++) {
        Case sample = case_of(seed);
        Seen seen = {0};
        Timing timing;
        timing_start(&timing, sample.npu, &sample.platform, sample.operations, OPERATION_COUNT);
        timing.observer = see;
        timing.observer_context = &seen;
        timing_run(&timing, TIMING_FOREVER);

        TimingCounters watched = timing_counters(&timing), plain = run_case(&sample, NULL);
        cr_assert_arr_eq(&watched, &plain, sizeof plain);
        for (Unit unit = 0; unit < UNIT_COUNT; unit++) {
            seen.unit_cycles[unit][CAUSE_IDLE] = plain.unit_cycles[unit][CAUSE_IDLE];
            cr_assert_arr_eq(seen.unit_cycles[unit], plain.unit_cycles[unit], sizeof seen.unit_cycles[unit],
                             "seed %d, %s", seed, timing_model(npu_configs)->unit_names[unit]);
        }
        for (int port = 0; port < PORT_COUNT; port++)
            seen.beats -= plain.ports[port].read_beats + plain.ports[port].write_beats;
        for (const Operation *operation = sample.operations; operation < sample.operations + OPERATION_COUNT;
             operation++)
            if (is_kernel_operation(operation->kind)) {
                seen.blocks -= job_grid(operation).block_count;
                seen.jobs -= is_elementwise(operation->kind) ? 0 : job_grid(operation).job_count;
            }
        cr_assert(seen.beats == 0 && seen.blocks == 0 && seen.jobs == 0 && seen.operations == OPERATION_COUNT);
    }
}

Test(timing_laws, stepping_and_snapshots_equal_running_through) {
    for (int seed = 0; seed < 12; seed++) {
        Case sample = case_of(seed);
        OperationTiming expected[OPERATION_COUNT], records[OPERATION_COUNT];
        TimingCounters whole = run_case(&sample, expected);
        Timing timing, snapshot;
        timing_start(&timing, sample.npu, &sample.platform, sample.operations, OPERATION_COUNT);
        timing.records = records;
        snapshot = timing;
        for (int64_t cycle = 0; !timing_run(&timing, cycle); cycle++)
            if (cycle == whole.cycles / 2) {
                snapshot = timing;
                cr_assert_eq(timing_now(&timing), cycle);
                cr_assert_gt(timing_next_event(&timing), cycle);
                cr_assert_eq(sum_of(timing_counters(&timing).unit_cycles[UNIT_MAC], CAUSE_COUNT), cycle);
            }
        cr_assert(timing_run(&snapshot, TIMING_FOREVER));
        TimingCounters stepped = timing_counters(&timing), resumed = timing_counters(&snapshot);
        cr_assert_arr_eq(&stepped, &whole, sizeof whole);
        cr_assert_arr_eq(&resumed, &whole, sizeof whole);
        cr_assert_arr_eq(records, expected, sizeof records);
    }
}

Test(timing_laws, a_limit_only_cuts_short) {
    for (int seed = 0; seed < 12; seed++) {
        Case sample = case_of(seed);
        int64_t total = run_case(&sample, NULL).cycles;
        cr_assert_eq(timing_cycles(sample.npu, &sample.platform, sample.operations, OPERATION_COUNT, total), total);
        int64_t cut = timing_cycles(sample.npu, &sample.platform, sample.operations, OPERATION_COUNT, total / 2);
        cr_assert(total / 2 < cut && cut <= total);
    }
}

static int64_t longest_closure(const PortTiming *port) {
    return port->pulse_off + (port->bwcap ? max64(port->pulse_on - port->bwcap, 0) : 0);
}

Test(timing_laws, better_memory_is_no_slower_and_moves_the_same_beats) {
    for (int seed = 0; seed < CASES; seed++) {
        Case sample = case_of(seed);
        TimingCounters before = run_case(&sample, NULL);
        for (int step = 0; step < 3; step++) {
            PortTiming *port = &sample.platform.ports[seed / npu_config_count % PORT_COUNT];
            if (step == 0)
                port->bwcap *= 2;
            else if (step == 1)
                port->maxr *= 2, port->maxw *= 2, port->maxrw *= 2;
            else
                *port = (PortTiming){.count = port->count};
            TimingCounters after = run_case(&sample, NULL);
            // Work that comes sooner can meet a closed gate that it missed before.
            int64_t jitter = before.cycles / 100;
            for (int i = 0; i < PORT_COUNT; i++)
                jitter += longest_closure(&sample.platform.ports[i]);
            cr_assert_leq(after.cycles, before.cycles + jitter, "seed %d, step %d: %ld to %ld", seed, step,
                          before.cycles, after.cycles);
            for (int i = 0; i < PORT_COUNT; i++)
                cr_assert(after.ports[i].read_beats == before.ports[i].read_beats &&
                          after.ports[i].write_beats == before.ports[i].write_beats);
            before = after;
        }
    }
}

Test(timing_laws, the_closed_form_load_agrees_with_the_engine) {
    int64_t bounds = 0, cycles = 0;
    for (int seed = 0; seed < CASES; seed++) {
        Case sample = case_of(seed);
        for (const Operation *operation = sample.operations; operation < sample.operations + OPERATION_COUNT;
             operation++) {
            OperationDemand demand = operation_demand(sample.npu, &sample.platform, operation);
            TimingCounters counters = sample_run(sample.npu, &sample.platform, operation, 1, NULL);
            JobGrid grid = is_kernel_operation(operation->kind) ? job_grid(operation) : (JobGrid){0};
            // The engine rounds each job and block up to whole cycles, and on the U85 each of their strips.
            int strips = sample.npu->generation == GENERATION_U85 ? 4 : 1;
            cr_assert_eq(demand.mac, counters.busy[UNIT_MAC]);
            cr_assert_leq(llabs(counters.busy[UNIT_DECODER] - demand.decoder), strips * grid.job_count);
            // NHWC writes can pace the output unit, and their number depends on each block's alignment.
            int64_t unaligned = operation->ofm.layout == LAYOUT_NHWC ? demand.output / 3 : 0;
            cr_assert_leq(llabs(counters.busy[UNIT_OUTPUT] - demand.output), strips * grid.block_count + unaligned);
            cr_assert_geq(demand.bound, max64(max64(demand.mac, demand.decoder), demand.output));
            // One block stands for all of its size, however they are aligned, padded or cut by tiles.
            cr_assert_leq(demand.bound, 2 * counters.cycles, "seed %d", seed);
            bounds += demand.bound;
            cycles += counters.cycles;
        }
    }
    cr_assert(cycles * 3 / 4 < bounds && bounds < cycles, "%ld against %ld", bounds, cycles);
}

Test(timing_laws, every_npu_has_the_parameters_of_its_generation) {
    for (Parameter parameter = 0; parameter < PARAMETER_COUNT; parameter++)
        for (int npu = 0; npu < npu_config_count; npu++)
            cr_assert_eq(npu_configs[npu].parameters[parameter] > 0, npu_has_parameter(&npu_configs[npu], parameter),
                         "%s of %s", parameter_rows[parameter].name, npu_configs[npu].name);
}

Test(timing_laws, every_parameter_matters) {
    for (Parameter parameter = 0; parameter < PARAMETER_COUNT; parameter++) {
        bool matters = false;
        for (int seed = 0; seed < CASES && !matters; seed++) {
            Case sample = case_of(seed);
            int64_t usual = run_case(&sample, NULL).cycles;
            sample.platform.parameter_scales[parameter] = 0.75F;
            matters = run_case(&sample, NULL).cycles != usual;
        }
        cr_assert(matters, "%s", parameter_rows[parameter].name);
    }
}

Test(timing_laws, any_scale_of_a_parameter_runs_to_the_end) {
    for (Parameter parameter = 0; parameter < PARAMETER_COUNT; parameter++) {
        Case sample = case_of(parameter);
        sample.platform.parameter_scales[parameter] = 0.01F;
        cr_assert_gt(run_case(&sample, NULL).cycles, 0);
        sample.platform.parameter_scales[parameter] = 100;
        cr_assert_gt(run_case(&sample, NULL).cycles, 0);
    }
}
