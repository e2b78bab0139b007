// What `verify` says of a proof, and the inputs that it leaves to show a difference.
#pragma once

#include "compiler/api/details.h"
#include "viz/request/arguments.h"

void print_proof(Arena *arena, FILE *out, const SignatureVerdict *result);
void print_difference(Arena *arena, FILE *out, const SignatureVerdict *result);
void print_error_size(Arena *arena, FILE *out, ErrorSize size);

// Writes them to --output-dir, if that was given, and says how to view them.
bool save_witnesses(Arena *arena, const Arguments *arguments, const SignatureVerdict *result, Error *error);
