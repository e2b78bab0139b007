#include "common/formats/arrays/c_array.h"

#include "common/base/limits.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    Arena *arena;
    const char *at;
    int line;
    uint8_t *out; // has room for whatever the source can hold
    size_t size;
} Scanner;

static bool is_digit(char letter) {
    return letter >= '0' && letter <= '9';
}

static bool is_name_letter(char letter) {
    return is_digit(letter) || letter == '_' || ((letter | 0x20) >= 'a' && (letter | 0x20) <= 'z');
}

static void advance_to(Scanner *scanner, const char *end) {
    for (; scanner->at < end; scanner->at++)
        scanner->line += *scanner->at == '\n';
}

// Passes spaces, comments and the preprocessor's lines.
static void skip_blanks(Scanner *scanner) {
    for (const char *at; *(at = scanner->at);) {
        if (*at == ' ' || (*at >= '\t' && *at <= '\r') || *at == '\\') {
            advance_to(scanner, at + 1);
        } else if (*at == '#' || (at[0] == '/' && at[1] == '/')) {
            advance_to(scanner, at + strcspn(at, "\r\n"));
        } else if (at[0] == '/' && at[1] == '*') {
            for (at += 2; *at && !(at[0] == '*' && at[1] == '/');)
                at++;
            advance_to(scanner, *at ? at + 2 : at);
        } else {
            return;
        }
    }
}

static int hex_digit(char letter) {
    return is_digit(letter)                                   ? letter - '0'
           : (letter | 0x20) >= 'a' && (letter | 0x20) <= 'f' ? (letter | 0x20) - 'a' + 10
                                                              : -1;
}

// Reads up to `most` digits. Saturates past 32 bits.
static int64_t read_digits(Scanner *scanner, int base, int most) {
    int64_t value = 0;
    for (int digit; most-- > 0 && (digit = hex_digit(*scanner->at)) >= 0 && digit < base; scanner->at++)
        value = value > UINT32_MAX ? value : value * base + digit;
    return value;
}

// One letter of a string or a character constant.
static uint8_t read_letter(Scanner *scanner) {
    static const char escapes[] = "abtnvfr"; // in the order of their codes, from 7
    char letter = *scanner->at++;
    if (letter != '\\' || !*scanner->at)
        return (uint8_t)letter;
    if (*scanner->at >= '0' && *scanner->at <= '7')
        return (uint8_t)read_digits(scanner, 8, 3);
    letter = *scanner->at++;
    if (letter == 'x')
        return (uint8_t)read_digits(scanner, 16, INT32_MAX);
    const char *escape = strchr(escapes, letter);
    return (uint8_t)(escape ? '\a' + (escape - escapes) : letter);
}

static const char *read_strings(Scanner *scanner) {
    for (; *scanner->at == '"'; skip_blanks(scanner)) {
        for (scanner->at++; *scanner->at != '"';) {
            if (!*scanner->at || *scanner->at == '\n')
                return "a string does not end";
            scanner->out[scanner->size++] = read_letter(scanner);
        }
        scanner->at++;
    }
    return *scanner->at ? NULL : "the file ends inside it";
}

static bool read_number(Scanner *scanner, int64_t *value) {
    bool negative = *scanner->at == '-';
    const char *at = scanner->at += negative;
    if (at[0] == '\'' && at[1]) {
        scanner->at++;
        *value = read_letter(scanner);
        return *scanner->at == '\'' && scanner->at++;
    }
    if (!is_digit(*at))
        return false;
    int base = *at != '0' ? 10 : (at[1] | 0x20) == 'x' ? 16 : 8;
    scanner->at += base == 16 ? 2 : 0;
    *value = (negative ? -1 : 1) * read_digits(scanner, base, INT32_MAX);
    while ((*scanner->at | 0x20) == 'u' || (*scanner->at | 0x20) == 'l')
        scanner->at++;
    return true;
}

static const char *read_numbers(Scanner *scanner, int width, char closing) {
    while (*scanner->at != closing) {
        int64_t value, limit = INT64_C(1) << 8 * width;
        if (!read_number(scanner, &value))
            return *scanner->at ? "an element is not a plain whole number" : "the file ends inside it";
        if (value >= limit || value < -limit / 2)
            return "an element is too large for the array's type";
        memcpy(scanner->out + scanner->size, &value, (size_t)width);
        scanner->size += (size_t)width;
        skip_blanks(scanner);
        if (*scanner->at != ',' && *scanner->at != closing)
            return *scanner->at ? "a comma is missing" : "the file ends inside it";
        scanner->at += *scanner->at == ',';
        skip_blanks(scanner);
    }
    return NULL;
}

// What has been seen of the declaration before an initialiser.
typedef struct {
    const char *word, *name; // the last word, and the one before the first [
    size_t word_length, name_length;
    int width;
} Declaration;

static void read_array(Scanner *scanner, const Declaration *declaration, char closing, CArrayList *arrays) {
    CArray array = {.line = scanner->line};
    scanner->size = 0;
    const char *fault =
        *scanner->at == '"' ? read_strings(scanner) : read_numbers(scanner, declaration->width, closing);
    if (scanner->size == 0)
        return;
    array.name =
        declaration->name ? arena_printf(scanner->arena, "%.*s", (int)declaration->name_length, declaration->name) : "";
    array.fault = fault ? arena_printf(scanner->arena, "line %d: %s", scanner->line, fault) : NULL;
    array.contents = (Bytes){arena_copy(scanner->arena, scanner->out, scanner->size), scanner->size};
    PUSH(scanner->arena, arrays, array);
}

static void read_word(Scanner *scanner, Declaration *declaration) {
    static const char *const wide_types[] = {"uint32_t", "int32_t", "int"};
    const char *word = declaration->word = scanner->at;
    while (is_name_letter(*scanner->at))
        scanner->at++;
    size_t length = declaration->word_length = (size_t)(scanner->at - word);
    for (int i = 0; i < COUNT_OF(wide_types); i++)
        if (length == strlen(wide_types[i]) && memcmp(word, wide_types[i], length) == 0)
            declaration->width = 4;
}

static void scan(Scanner *scanner, CArrayList *arrays) {
    Declaration declaration = {.width = 1};
    skip_blanks(scanner);
    if (is_digit(*scanner->at))
        read_array(scanner, &declaration, '\0', arrays);
    for (; *scanner->at && arrays->count <= MAX_ARCHIVE_ARRAYS; skip_blanks(scanner)) {
        char letter = *scanner->at;
        if (is_name_letter(letter)) {
            read_word(scanner, &declaration);
        } else if (letter == '"') {
            scanner->size = 0;
            read_strings(scanner);
        } else if (*scanner->at++ == '[' && !declaration.name) {
            declaration.name = declaration.word;
            declaration.name_length = declaration.word_length;
        } else if (letter == '=' || letter == '{') {
            skip_blanks(scanner);
            if (letter == '{' || *scanner->at == '"')
                read_array(scanner, &declaration, '}', arrays);
        }
        if (letter == ';' || letter == '{' || letter == '}')
            declaration = (Declaration){.width = 1};
    }
}

bool c_arrays_read(Arena *arena, const char *source, CArrayList *arrays, Error *error) {
    *arrays = (CArrayList){0};
    // An element of four bytes takes two letters at least.
    Scanner scanner = {arena, source, 1, heap_try_alloc(2 * strlen(source) + 4, false, NULL), 0};
    if (!scanner.out)
        return FAIL(error, "there is not enough memory to read it");
    scan(&scanner, arrays);
    heap_free(scanner.out);
    return arrays->count <= MAX_ARCHIVE_ARRAYS ||
           FAIL(error, "it defines more than the limit of %d arrays", MAX_ARCHIVE_ARRAYS);
}
