// Runs the instructions of an ExecuTorch method that are the CPU's.
#pragma once

#include "common/formats/pte/method.h"
#include "common/ref/reference.h"

// The host runs the streams itself, between calls of `run_operator`. It fails if there is no kernel for an operator,
// naming all such.
Reference *pte_reference(Arena *arena, const PteMethod *method, const ReferenceHost *host, Error *error);
