// What `verify` says of a proof.
#pragma once

#include "compiler/api/details.h"

#include <stdio.h>

void print_proof(Arena *arena, FILE *out, const SignatureVerdict *result);
void print_difference(Arena *arena, FILE *out, const SignatureVerdict *result);
void print_error_size(Arena *arena, FILE *out, ErrorSize size);
