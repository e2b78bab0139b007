// The few lines with which run and compile describe a model, and the same figures as JSON.
#pragma once

#include "viz/request/subject.h"

typedef struct {
    const char *kind, *name;
    const char *reason; // NULL unless the model was compiled here
    int subgraph;
} CpuOperatorLine;

typedef LIST(CpuOperatorLine) CpuOperatorLines;

CpuOperatorLines summary_cpu_operators(Arena *arena, const Subject *subject);

// `counters` is NULL without timing. Unless `every_cpu_operator` is set, only the first few are listed.
void summary_print(Arena *arena, FILE *stream, const Subject *subject, const TimingCounters *counters,
                   bool every_cpu_operator);

// The rest of a "Values" line, for a model with no NPU operator.
void summary_print_not_judged(FILE *stream);

// Adds "cycles", "seconds", "macs", "mac_use" and "counters". Without timing, "cycles" is 0.
void summary_report_timing(cJSON *report, const Subject *subject, const TimingCounters *counters);

// Adds "hazards" and "warnings".
void summary_report_findings(cJSON *report, const Image *compiled, const Findings *findings);

// Tells them on standard error, and fails with ERROR_CHECK if there is a hazard.
bool summary_judge_findings(const char *path, const Findings *findings, Error *error);
