// The output unit. Each link of a chain takes every element through it once.
#include "sim/timing/u85/units.h"

enum { DIVISION_CYCLES = 33 };

static bool swaps_rows_and_columns(Arrangement arrangement) {
    return arrangement == STORE_WHC || arrangement == STORE_WCH || arrangement == STORE_CWH;
}

// How many times an element goes through one of the unit's lanes.
static int lane_passes(const Operation *link) {
    bool has_wide_input = link->ifm.element_bytes == 4;
    if (is_resize(link->kind))
        return link->ifm.element_bytes;
    if (swaps_rows_and_columns(link->ofm.arrangement) || link->ofm.arrangement == STORE_REVERSED_W)
        return 2;
    if (link->ofm.is_chained)
        return has_wide_input || link->ofm.element_bytes == 4 ? 2 : 1;
    return is_binary(link->kind) && has_wide_input ? 2 : 1;
}

// The slower of the lanes and the way into the output buffer sets the pace.
static double link_cycles(const TimingMachine *machine, const Operation *link) {
    if (link->kind == OPERATION_DIV)
        return DIVISION_CYCLES;
    double writing = writes_ofm(link) ? link->ofm.element_bytes / parameter(machine, PARAMETER_OUTPUT_RATE) : 0;
    return larger(lane_passes(link) / parameter(machine, PARAMETER_OUTPUT_LANES), writing);
}

void u85_plan_output(const TimingMachine *machine, KernelPlan *plan) {
    plan->output_depth = machine->npu->macs < 512 ? 4 : 8;
    plan->output_piece = bus_of(machine, plan->writes_ofm ? plan->last->ofm.region : 0).burst_bytes;
    plan->draining_bytes = machine->npu->output_buffer_bytes / 2; // the unit fills the other half meanwhile
    for (int i = 0; i < plan->link_count; i++)
        if (!plan->links[i]->ofm.is_absent)
            plan->output_cycles_per_element += link_cycles(machine, plan->links[i]);
}
