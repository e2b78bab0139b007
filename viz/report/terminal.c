#include "viz/report/terminal.h"

#include "common/formats/escape.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool shows_colour(FILE *stream) {
    const char *refusal = getenv("NO_COLOR"), *terminal = getenv("TERM");
    return !(refusal && *refusal) && !(terminal && strcmp(terminal, "dumb") == 0) && isatty(fileno(stream));
}

void set_style(FILE *stream, Style style) {
    static const char *const codes[] = {[STYLE_PLAIN] = "0", [STYLE_HEADING] = "1",    [STYLE_FAINT] = "2",
                                        [STYLE_GOOD] = "32", [STYLE_WARNING] = "1;33", [STYLE_BAD] = "1;31"};
    if (shows_colour(stream))
        fprintf(stream, "\033[%sm", codes[style]);
}

__attribute__((format(printf, 3, 0))) static void say_list(FILE *stream, Style style, const char *format,
                                                           va_list arguments) {
    char *text;
    if (vasprintf(&text, format, arguments) < 0)
        abort();
    if (style != STYLE_PLAIN)
        set_style(stream, style);
    escape_terminal(stream, text, true);
    if (style != STYLE_PLAIN)
        set_style(stream, STYLE_PLAIN);
    free(text);
}

void say(FILE *stream, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    say_list(stream, STYLE_PLAIN, format, arguments);
    va_end(arguments);
}

void say_styled(FILE *stream, Style style, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    say_list(stream, style, format, arguments);
    va_end(arguments);
}

void say_message(Style style, const char *label, const char *format, ...) {
    fflush(stdout);
    flockfile(stderr);
    fputs("npusim: ", stderr);
    say_styled(stderr, style, "%s: ", label);
    va_list arguments;
    va_start(arguments, format);
    say_list(stderr, STYLE_PLAIN, format, arguments);
    va_end(arguments);
    putc('\n', stderr);
    funlockfile(stderr);
}
