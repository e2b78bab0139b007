// A source network compiled again with other options, for profile's comparisons. Each runs on all threads.
#pragma once

#include "viz/report/table_print.h"
#include "viz/request/subject.h"

// For each pass, what the subject would cost more without it.
Table recompile_without_each_pass(Arena *arena, const Subject *subject, int64_t cycles);

// The best trade-offs between SRAM and cycles, from the least SRAM to as much as helps.
Table recompile_for_sram_curve(Arena *arena, const Subject *subject, int64_t cycles);
