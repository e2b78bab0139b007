// What the plots share.
#pragma once

#include <stdio.h>

// Opens a white picture, which the caller closes with </svg>.
void svg_start(FILE *stream, double width, double height);

// `attributes` are written as they are, and `text` is escaped.
void svg_text(FILE *stream, double x, double y, const char *attributes, const char *text);
void svg_line(FILE *stream, double x1, double y1, double x2, double y2, const char *attributes);
