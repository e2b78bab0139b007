// The inside of a Simulator. simulator_setup.c makes it and its memory, and simulator.c runs inferences on it.
#pragma once

#include "sim/check/checker.h"
#include "sim/simulator.h"
#include "sim/stream_path.h"

// What the streams of one subgraph need.
typedef struct {
    Memory *memories;         // one for each stream, with values
    KeptPlan **plans;         // likewise, and then one for each operation
    Survey *surveys;          // one for each stream, once they have been checked
    TimingCounters *counters; // of one run of each stream, unless the subgraph is the entry
} Subgraph;

struct Simulator {
    Arena arena;     // holds the simulator itself
    Arena run_arena; // holds the latest run's findings
    const Image *compiled;
    SimulatorOptions options;
    StreamRunner *runner;
    Checker *checker;
    bool has_started, skips_records;
    // What does not depend on values is worked out once, and the streams' times stay in `result`.
    bool is_timed, has_records, is_checked;
    Arena findings_arena;
    Findings stream_findings;
    int timed_stream;
    RunResult result;
    Step next;
    Subgraph *subgraphs;
    bool calls_streams;
    bool may_jump; // so the entry's streams are counted as they run
    // In this inference, to stop a loop that never ends
    double looped_macs;
    int jumps_back;
    bool has_branches; // in any subgraph's streams
    StreamPath path;   // through the latest such stream
    Arena path_arena;

    // With values
    Reference *cpu; // NULL if the container holds only streams
    uint8_t **stores;
    void **inputs;
};

// Gives memory what it holds at the start of an inference.
void simulator_load_inputs(Simulator *simulator);

// For a stream in a subgraph that one of the CPU's operators calls.
OperatorHook simulator_run_called_stream;
