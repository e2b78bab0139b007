// The summary that build scripts read from Vela: the same columns, with simulated figures in place of estimates.
#pragma once

#include "viz/request/subject.h"

// Bytes on one port.
typedef struct {
    int64_t map_reads, map_writes, weight_reads, weight_writes;
} PortUse;

typedef struct {
    TimingCounters counters;
    PortUse ports[PORT_COUNT];
} Measurement;

// Times a model that was compiled here.
bool measure_compiled(const Subject *subject, Measurement *measurement, Error *error);

void summary_csv_write(Arena *arena, FILE *stream, const Subject *subject, const Measurement *measurement);

// The lines of Vela's console output that build scripts parse: "Total SRAM used" and "CPU operators =".
void summary_print_as_vela(FILE *stream, const Subject *subject);

// The table of --verbose-performance, with a row for each source operator.
bool summary_csv_write_layers(Arena *arena, FILE *stream, const Subject *subject, Error *error);
