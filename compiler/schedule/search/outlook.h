// The search's picture of the port that brings the constants. Bytes flow through it at a steady rate, whenever there
// is free memory for them to wait in. Looking back from the end of the network, each point then has an outlook: the
// cycles still to come, provided that a backlog of fetching has been done by then. All figures are in cycles, and
// memory counts as the cycles that the port takes to fill it.
#pragma once

#include "common/base/integers.h"

typedef struct {
    int64_t cycles, backlog;
} Outlook;

// What a stretch of work asks of the port.
typedef struct {
    int64_t work;              // its cycles, if it never waits for a fetch
    int64_t reading;           // of those, the port is busy with commands and with constants that are not staged
    int64_t fetching, first;   // to stage its constants, and as many of them as it needs to start
    int64_t room, room_at_end; // what its maps leave free, and what its own constants leave of that
} PortDemand;

// What cannot be fetched ahead for lack of room becomes a wait.
static inline Outlook outlook_within(Outlook outlook, int64_t room) {
    int64_t excess = max64(outlook.backlog - max64(room, 0), 0);
    return (Outlook){outlook.cycles + excess, outlook.backlog - excess};
}

static inline Outlook outlook_before(const PortDemand *demand, Outlook after) {
    after = outlook_within(after, demand->room_at_end);
    int64_t work = max64(demand->work, demand->reading), idle = work - demand->reading;
    Outlook before = {after.cycles + work, max64(after.backlog + demand->fetching - idle, demand->first)};
    return outlook_within(before, demand->room);
}

// With nothing fetched ahead.
static inline int64_t outlook_at_worst(Outlook outlook) {
    return outlook.cycles + outlook.backlog;
}
