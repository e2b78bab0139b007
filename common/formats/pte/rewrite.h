// A program again, with other driver payloads in one method's delegates.
#pragma once

#include "common/formats/pte/method.h"

// `file` is the .pte or .bpte that the method is from. `payloads` has one for each delegate, with no data if it stays.
bool pte_replace_payloads(Arena *arena, const PteMethod *method, Bytes file, const Bytes *payloads, Bytes *result,
                          Error *error);
