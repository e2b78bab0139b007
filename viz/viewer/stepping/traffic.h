// What the NPU is moving and holding at one cycle: the bytes on its ports, and the contents of its SHRAM.
#pragma once

#include "viz/viewer/stepping/cursor.h"

typedef struct {
    Channel channel;
    const char *what; // "IFM", "weights"
    int port;
    Place region; // the footprint's addresses count from its offset
    Footprint footprint;
} Transit;

// Command reads are left out, since the commands lie in no store. Returns how many there are.
int transits_at(const Inference *inference, const UnitSnapshot *moment, Transit transits[CHANNEL_COUNT]);

typedef enum { BANKS_OUTPUT, BANKS_INPUT, BANKS_ACCUMULATORS, BANKS_TABLES } BankUse;

typedef struct {
    BankUse use;
    const char *name; // "input"
    int first, end;   // banks
    bool occupied;
    const char *content; // "job 12", or NULL
} BankRange;

enum { MOST_BANK_RANGES = 8 };

// The SHRAM as the registers of a kernel operation divide it. Returns how many ranges there are.
int bank_ranges(Arena *arena, const Inference *inference, int index, const UnitSnapshot *moment,
                BankRange ranges[MOST_BANK_RANGES]);
