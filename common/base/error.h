// How every layer reports failure: a function returns false or NULL and leaves the cause in the caller's Error.
#pragma once

#include <stdbool.h>

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

// The values are the command's exit statuses.
typedef enum {
    ERROR_NONE = 0,
    ERROR_CHECK = 1,   // a mismatch, a hazard, an illegal stream, a budget that cannot be met
    ERROR_REQUEST = 2, // bad usage, or a file that is missing, damaged or unsupported
} ErrorKind;

typedef struct {
    ErrorKind kind;
    char message[1024];
} Error;

void error_set(Error *error, ErrorKind kind, const char *format, ...) PRINTF_LIKE(3);

// Puts "<context>: " before the message, so that each caller adds what it knows: the file, the operator, the command.
void error_prefix(Error *error, const char *format, ...) PRINTF_LIKE(2);

// For `return FAIL(error, ...)`. Macros, so that the compiler and the analyser see the false.
#define FAIL(error, ...) (error_set(error, ERROR_REQUEST, __VA_ARGS__), false)
#define FAIL_CHECK(error, ...) (error_set(error, ERROR_CHECK, __VA_ARGS__), false)
#define FAIL_IN(error, ...) (error_prefix(error, __VA_ARGS__), false)
