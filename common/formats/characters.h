// The characters of UTF-8 text, and the columns that they take in a terminal or in the viewer.
#pragma once

#include <stdint.h>

enum { STRAY_BYTE = -1 };

typedef struct {
    int32_t code; // or STRAY_BYTE
    int bytes;
} Character;

// The first of `text`. At the end of the text, that is the zero byte.
Character character_at(const char *text);

// 2 for most of Chinese, Japanese and Korean, 0 for an accent that joins the character before it, and otherwise 1.
int character_columns(Character character);
