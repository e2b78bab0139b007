// Whether the subgraphs of each IF and WHILE keep out of the memory that their caller still needs.
#pragma once

#include "sim/check/reporter.h"

// For the operators of the reporter's subgraph, whose callees' streams must have passed guard_streams.
void check_calls(const ImageReporter *reporter);
