#pragma once

#include "compiler/program.h"

// Puts the parts in an order that keeps the NPU's runs between CPU operators few, and the bytes alive at once low.
void order_parts(Arena *arena, Program *program);
