#include "common/base/text.h"

#include "common/base/integers.h"

#include <errno.h>
#include <iconv.h>
#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool starts_with(Bytes file, const char *mark) {
    return file.size >= strlen(mark) && memcmp(file.data, mark, strlen(mark)) == 0;
}

static char *from_utf16(Arena *arena, Bytes file) {
    size_t left = file.size, room = 2 * file.size;
    char *text = arena_try_alloc(arena, room + 1), *in = (char *)file.data, *out = text;
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)converter == -1)
        return NULL;
    bool ok = text && iconv(converter, &in, &left, &out, &room) != (size_t)-1;
    iconv_close(converter);
    return ok && text + strlen(text) == out ? text : NULL;
}

char *text_decode(Arena *arena, Bytes file) {
    if (starts_with(file, "\xFF\xFE") || starts_with(file, "\xFE\xFF"))
        return from_utf16(arena, file);
    if (starts_with(file, "\xEF\xBB\xBF"))
        file = (Bytes){file.data + 3, file.size - 3};
    if (file.size && memchr(file.data, 0, file.size))
        return NULL;
    char *text = arena_try_alloc(arena, file.size + 1);
    return text && file.size ? memcpy(text, file.data, file.size) : text;
}

static const char *skip_spaces(const char *text) {
    return text + strspn(text, " \t\r\n");
}

bool text_to_integer(const char *text, int64_t *value) {
    char *end;
    errno = 0;
    *value = strtoll(text, &end, strpbrk(text, "xX") ? 16 : 10);
    return end != text && !*skip_spaces(end) && errno == 0;
}

bool text_to_real(const char *text, double *value) {
    locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
    if (!plain)
        return false;
    char *end;
    *value = strtod_l(text, &end, plain);
    freelocale(plain);
    return end != text && !*skip_spaces(end) && isfinite(*value);
}

static int folded(char letter) {
    if (letter >= 'A' && letter <= 'Z')
        return letter - 'A' + 'a';
    return letter == '-' || letter == ' ' ? '_' : letter;
}

bool text_same_name(const char *a, const char *b) {
    while (*a && folded(*a) == folded(*b))
        a++, b++;
    return !*a && !*b;
}

int text_index(const char *word, const char *const *names, int count) {
    for (int i = 0; i < count; i++)
        if (text_same_name(word, names[i]))
            return i;
    return -1;
}

enum { LONGEST_NAME = 96 };

// How many letters must be added, removed, changed or swapped with a neighbour.
static int edit_distance(const char *a, int a_length, const char *b, int b_length) {
    uint8_t cost[LONGEST_NAME + 1][LONGEST_NAME + 1];
    int last = 0;
    for (int i = 0; i <= a_length; i++)
        for (int j = 0; j <= b_length; j++) {
            last = i + j;
            if (i && j)
                last = (int)min64(min64(cost[i - 1][j], cost[i][j - 1]) + 1,
                                  cost[i - 1][j - 1] + (folded(a[i - 1]) != folded(b[j - 1])));
            if (i > 1 && j > 1 && folded(a[i - 1]) == folded(b[j - 2]) && folded(a[i - 2]) == folded(b[j - 1]))
                last = (int)min64(last, cost[i - 2][j - 2] + 1);
            cost[i][j] = (uint8_t)last;
        }
    return last;
}

const char *text_closest(const char *word, const char *const *names, int count) {
    int length = (int)strnlen(word, LONGEST_NAME);
    int best = (length + 2) / 3 + 1;
    const char *closest = NULL;
    for (int i = 0; i < count; i++) {
        int distance = edit_distance(word, length, names[i], (int)strnlen(names[i], LONGEST_NAME));
        if (distance < best) {
            best = distance;
            closest = names[i];
        }
    }
    return closest;
}

const char *text_suggestion(Arena *arena, const char *word, const char *const *names, int count) {
    enum { MOST_LISTED = 24 };
    const char *closest = text_closest(word, names, count);
    if (closest)
        return arena_printf(arena, "did you mean '%s'?", closest);
    if (count == 0)
        return "there are none to choose from";
    const char *list = "choose from";
    for (int i = 0; i < count && i < MOST_LISTED; i++)
        list = arena_printf(arena, "%s%s %s", list, i ? "," : "", names[i]);
    return count > MOST_LISTED ? arena_printf(arena, "%s, ...", list) : list;
}
