// Names come from users' files and may hold quotes, markup, formulas, escape codes or broken UTF-8. Each function
// here writes `text` so that it is plain text in one kind of output.
#pragma once

#include <stdbool.h>
#include <stdio.h>

// Control codes, direction overrides and stray bytes are spelt out, as \x1b. With `keep_lines`, newlines pass.
void escape_terminal(FILE *stream, const char *text, bool keep_lines);

// The columns that escape_terminal takes for one line.
int terminal_width(const char *text);

// One field, quoted if need be. What a spreadsheet would take for a formula gets an apostrophe before it.
void escape_csv(FILE *stream, const char *text);

// For HTML and SVG: the content of an element or of a quoted attribute.
void escape_markup(FILE *stream, const char *text);

// A C string literal with its quotes, in ASCII. It is also safe inside either kind of comment.
void escape_c_string(FILE *stream, const char *text);

// One word for a POSIX shell, quoted if need be.
void escape_shell(FILE *stream, const char *text);

// For text that is JSON already: makes it valid UTF-8 that is safe on a terminal and inside an HTML <script>.
void escape_json_document(FILE *stream, const char *json);
