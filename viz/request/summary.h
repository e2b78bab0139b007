// The few lines with which run and compile describe a model.
#pragma once

#include "sim/analysis/coverage.h"
#include "viz/request/subject.h"

// `counters` is NULL without timing. Unless `every_cpu_operator` is set, only the first few are listed.
void summary_print(Arena *arena, FILE *stream, const Subject *subject, const TimingCounters *counters,
                   bool every_cpu_operator);

// The rest of a "Values" line, for a model with no NPU operator.
void summary_print_not_judged(FILE *stream, const Coverage *coverage);

// The lines below "bit-exact" that say what it does not cover, if there is anything.
void summary_print_untested(Arena *arena, FILE *stream, const Coverage *coverage);

// "0 hazards, 2 warnings", and how many were not judged.
const char *summary_findings_text(Arena *arena, const Findings *findings);

// Tells the findings on standard error, and fails with ERROR_CHECK if there is a hazard.
bool summary_judge_findings(const char *path, const Findings *findings, Error *error);
