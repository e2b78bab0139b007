// Text from users' files. Nothing here depends on the locale.
#pragma once

#include "common/base/arena.h"

// A file's contents as zero-terminated UTF-8, without a byte-order mark. UTF-16 with a mark is converted.
// NULL if the file holds zero bytes, and so is not text.
char *text_decode(Arena *arena, Bytes file);

// Both take the whole of `text`, apart from spaces around it.
bool text_to_integer(const char *text, int64_t *value); // decimal, or hexadecimal after 0x
bool text_to_real(const char *text, double *value);     // finite

// Equal but for the case of ASCII letters, and for '-' or ' ' in place of '_'.
bool text_same_name(const char *a, const char *b);

// Where `word` is among `names`, by text_same_name, or -1.
int text_index(const char *word, const char *const *names, int count);

// The name that `word` is most likely a misspelling of, or NULL if none is close.
const char *text_closest(const char *word, const char *const *names, int count);

// For the end of a message: "did you mean 'x'?" if a name is close, and otherwise "choose from a, b, c".
const char *text_suggestion(Arena *arena, const char *word, const char *const *names, int count);
