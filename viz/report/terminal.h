// Text for people. Whatever goes through here is safe to show, whichever file the names in it came from.
#pragma once

#include "common/base/number_text.h"
#include "compiler/report/style.h"

#include <stdio.h>

// Like fprintf, with control codes other than newline spelt out. Use it wherever a name may be among the arguments.
void say(FILE *stream, const char *format, ...) PRINTF_LIKE(2);

// The style shows only on a terminal, and never with NO_COLOR.
void say_styled(FILE *stream, Style style, const char *format, ...) PRINTF_LIKE(3);
void set_style(FILE *stream, Style style);

// One line on standard error, as "npusim: <label>: <message>".
void say_message(Style style, const char *label, const char *format, ...) PRINTF_LIKE(3);
#define say_note(...) say_message(STYLE_HEADING, "note", __VA_ARGS__)
#define say_warning(...) say_message(STYLE_WARNING, "warning", __VA_ARGS__)
#define say_error(...) say_message(STYLE_BAD, "error", __VA_ARGS__)
