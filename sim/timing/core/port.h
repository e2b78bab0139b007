// An AXI port and the timing adapter behind it.
//
// The U85 stripes addresses over two or four ports on a side. They count as one port that is so many times as wide.
//
// A channel hands the port a train of bursts. Trains in one direction take turns burst by burst, so between the start
// of one train and the end of another each moves at a steady rate, and the port advances in closed form. The adapter's
// pulses and bandwidth cap act as a gate: trains move only in the cycles in which it is open.
#pragma once

#include "common/target/platform.h"
#include "sim/timing/core/timeline.h"

typedef struct {
    int64_t beats, bursts;
} Traffic;

// What a channel asks for.
typedef struct {
    Traffic traffic;
    double open_bursts; // the most that the channel has room for
    double min_cycles;  // the time that the unit at its other end takes anyway
} Request;

typedef struct {
    double beats, bursts;
    double port_cycles; // of the port's open time that all of it takes up
    double lone_cycles; // its length with the port to itself
    double cycles;      // its length at its present share
    double rate;        // the inverse of that
    double turn_cycles; // port_cycles of one burst
    double finish;      // the port's open_time at which it will have been sent, if its share stays the same
} Train;

// Cycles by which bursts can go sooner than at the sustained rate, because slots have stood free.
typedef struct {
    double cycles;
    int64_t idle_since;
} Slack;

// Reads and writes have their own data wires and their own limits.
typedef struct {
    double latency, open_bursts;
    double beat_cycles; // less than 1 where several ports share the traffic
    Slack slack;
    double soonest, beat_rate; // of its trains: the first to finish, and their beats in each open cycle
} Direction;

enum { PLAN_IS_DUE = 1 << CHANNEL_COUNT }; // in `changed`, where no direction need be shared out again

typedef struct {
    Direction directions[2]; // by channel_writes
    bool has_channel_slots;  // a channel's own slots stand free while it pauses, even if others go on
    Slack channel_slack[CHANNEL_COUNT];
    int shared_bursts;  // open in both directions together, or 0
    int64_t period;     // of the gate; 0 if it never closes
    double window, cap; // open cycles and beats in each period

    Train trains[CHANNEL_COUNT];
    unsigned active;  // a bit for each channel that has a train
    unsigned changed; // and for each that has begun or ended one since the last plan
    int64_t updated, period_start;
    double open_time;    // for which the gate has been open since the port last stood idle
    double window_left;  // from `updated` on
    double period_beats; // sent so far in this period
    double beat_rate;    // of all trains, for each open cycle
} Port;

typedef struct {
    int burst_beats, open_reads, open_writes;
    double latency; // of the bus alone
    bool has_channel_slots;
} PortLimits;

// `port` is zeroed.
void port_init(Port *port, const PortTiming *adapter, const PortLimits *limits);

// trains.h sends trains, and calls these for its rarer cases.
void port_pass_gate(Port *port, int64_t now);
int64_t port_time_when_open_for(const Port *port, double cycles); // the first cycle by which the gate has been
void port_take_turns(Port *port, Direction *direction, unsigned channels);
void port_share_coupled(Port *port);

// The time that traffic takes in a long run: with the gate open, and as the gate allows.
double port_open_cycles(const Port *port, bool writes, const Request *request);
double port_gated_cycles(const Port *port, double open_cycles, double beats);
