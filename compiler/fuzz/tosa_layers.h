// Random TOSA graphs: mostly as ExecuTorch writes them, with int32 between RESCALEs and transposes around the windows.
#pragma once

#include "compiler/fuzz/maker.h"

// Each adds to the maker's graph, and to its values.
void tosa_add_first_input(Maker *maker, Shape shape);
void tosa_add_layer(Maker *maker, OpCode unused, int input);
