// Loops and conditions for random TOSA graphs.
#pragma once

#include "compiler/fuzz/maker.h"

// Makes the model's first graph the block of a WHILE or an IF, in a new first graph.
void tosa_wrap_in_call(Maker *maker, Model *model);
