#include "common/formats/arrays/pickle.h"

#include "common/base/text.h"

#include <string.h>

// A string has bytes, a number a value, and all else parts. A call's parts are the callable, its arguments and the
// state that it is later given. A dict's are its keys and values in turn.
struct PickleValue {
    Bytes bytes;
    double number;
    bool is_number;
    PickleValues parts;
};

typedef struct {
    Arena *arena;
    Bytes rest;
    PickleValues stack, memo, *dicts;
    IntList marks; // heights of the stack
    bool failed;
} PickleReader;

static Bytes take(PickleReader *reader, size_t size) {
    reader->failed |= size > reader->rest.size;
    Bytes taken = {reader->rest.data, reader->failed ? 0 : size};
    reader->rest = (Bytes){taken.data + taken.size, reader->rest.size - taken.size};
    return taken;
}

static uint32_t take_unsigned(PickleReader *reader, size_t size) {
    uint32_t value = 0;
    Bytes bytes = take(reader, size);
    memcpy(&value, bytes.data, bytes.size);
    return value;
}

static Bytes take_line(PickleReader *reader) {
    const uint8_t *end = memchr(reader->rest.data, '\n', reader->rest.size);
    Bytes line = take(reader, end ? (size_t)(end - reader->rest.data) : SIZE_MAX);
    take(reader, 1);
    return line;
}

static PickleValue *push(PickleReader *reader, PickleValue value) {
    PickleValue *copy = arena_copy(reader->arena, &value, sizeof value);
    PUSH(reader->arena, &reader->stack, copy);
    return copy;
}

static void push_number(PickleReader *reader, double number) {
    push(reader, (PickleValue){.number = number, .is_number = true});
}

static void push_decimal(PickleReader *reader) {
    Bytes line = take_line(reader);
    double number = 0;
    reader->failed |= !text_to_real(arena_printf(reader->arena, "%.*s", (int)line.size, line.data), &number);
    push_number(reader, number);
}

// Moves the top `count` values into the parts of the one below them.
static void attach(PickleReader *reader, int count) {
    reader->failed |= count < 0 || count >= reader->stack.count;
    if (reader->failed)
        return;
    reader->stack.count -= count;
    PickleValue **top = &reader->stack.items[reader->stack.count - 1];
    for (int i = 1; i <= count; i++)
        PUSH(reader->arena, &top[0]->parts, top[i]);
}

// Replaces the top `count` values with a new one that has them as its parts.
static void group(PickleReader *reader, int count, bool is_dict) {
    reader->failed |= count < 0 || count > reader->stack.count;
    if (reader->failed)
        return;
    PickleValue *value = push(reader, (PickleValue){0}),
                **first = &reader->stack.items[reader->stack.count - 1 - count];
    memmove(first + 1, first, (size_t)count * sizeof(PickleValue *));
    *first = value;
    attach(reader, count);
    if (is_dict)
        PUSH(reader->arena, reader->dicts, value);
}

static int count_since_mark(PickleReader *reader) {
    return reader->marks.count ? reader->stack.count - reader->marks.items[--reader->marks.count] : -1;
}

// Python numbers the values that it remembers in order.
static void remember(PickleReader *reader, int64_t index) {
    reader->failed |= index != reader->memo.count || !reader->stack.count;
    if (!reader->failed)
        PUSH(reader->arena, &reader->memo, reader->stack.items[reader->stack.count - 1]);
}

static void recall(PickleReader *reader, int64_t index) {
    reader->failed |= index >= reader->memo.count;
    if (!reader->failed)
        PUSH(reader->arena, &reader->stack, reader->memo.items[index]);
}

// The comments have the opcodes' names in Python's pickletools.
static void step(PickleReader *reader, uint32_t code) {
    switch (code) {
        // clang-format off
    case 0x80: take(reader, 1); break;                                              // PROTO
    case 0x95: take(reader, 8); break;                                              // FRAME
    case '(': PUSH(reader->arena, &reader->marks, reader->stack.count); break;      // MARK
    case 0x94: remember(reader, reader->memo.count); break;                         // MEMOIZE
    case 'q': case 'r': remember(reader, take_unsigned(reader, code == 'q' ? 1 : 4)); break; // BINPUT, LONG_BINPUT
    case 'h': case 'j': recall(reader, take_unsigned(reader, code == 'h' ? 1 : 4)); break;   // BINGET, LONG_BINGET
    case 'K': case 'M': push_number(reader, take_unsigned(reader, code == 'K' ? 1 : 2)); break; // BININT1, BININT2
    case 'J': push_number(reader, (int32_t)take_unsigned(reader, 4)); break;        // BININT
    case 'I': case 'F': push_decimal(reader); break;                                // INT, FLOAT
    case 'c': take_line(reader); take_line(reader); group(reader, 0, false); break; // GLOBAL
    case 'V': push(reader, (PickleValue){.bytes = take_line(reader)}); break;       // UNICODE
    case 0x8C: case 'C':                                                            // SHORT_BINUNICODE, SHORT_BINBYTES
        push(reader, (PickleValue){.bytes = take(reader, take_unsigned(reader, 1))}); break;
    case 'X': case 'B':                                                             // BINUNICODE, BINBYTES
        push(reader, (PickleValue){.bytes = take(reader, take_unsigned(reader, 4))}); break;
    case 'N': case 0x88: case 0x89:                                                 // NONE, NEWTRUE, NEWFALSE
    case ')': case ']': case '}': group(reader, 0, code == '}'); break;             // EMPTY_TUPLE, _LIST, _DICT
    case 0x85: case 0x86: case 0x87: group(reader, (int)code - 0x84, false); break; // TUPLE1 to TUPLE3
    case 't': case 'l': case 'd': group(reader, count_since_mark(reader), code == 'd'); break; // TUPLE, LIST, DICT
    case 'R': case 0x93: group(reader, 2, false); break;                            // REDUCE, STACK_GLOBAL
    case 'a': case 'b': case 's': attach(reader, code == 's' ? 2 : 1); break;       // APPEND, BUILD, SETITEM
    case 'e': case 'u': attach(reader, count_since_mark(reader)); break;            // APPENDS, SETITEMS
    default: reader->failed = true;
        // clang-format on
    }
}

bool pickle_dicts(Arena *arena, Bytes pickle, PickleValues *dicts) {
    *dicts = (PickleValues){0};
    PickleReader reader = {arena, pickle, .dicts = dicts};
    for (uint32_t code; !reader.failed && (code = take_unsigned(&reader, 1)) != '.';)
        step(&reader, code);
    return !reader.failed;
}

// An empty value if there is no such part, so that calls can be chained.
static const PickleValue *part(const PickleValue *value, int index) {
    static const PickleValue nothing;
    return index < value->parts.count ? value->parts.items[index] : &nothing;
}

static bool is_text(const PickleValue *value, const char *text) {
    return value->bytes.size == strlen(text) && memcmp(value->bytes.data, text, strlen(text)) == 0;
}

// NumPy gives an empty array the state (version, shape, dtype, Fortran order, bytes). A dtype is a call with the
// type's code, and has the state (version, byte order, ...).
static bool read_state(const PickleValue *state, double *number) {
    const PickleValue *dtype = part(state, 2), *code = part(part(dtype, 1), 0);
    Bytes bytes = part(state, 4)->bytes;
    union {
        float real;
        int32_t whole;
    } element;
    if (bytes.size != sizeof element || !is_text(part(part(dtype, 2), 1), "<"))
        return false;
    memcpy(&element, bytes.data, sizeof element);
    *number = is_text(code, "f4") ? (double)element.real : element.whole;
    return is_text(code, "f4") || is_text(code, "i4");
}

bool pickle_lone_number(const PickleValue *dict, const char *key, double *number) {
    int index = 0;
    while (index < dict->parts.count && !is_text(part(dict, index), key))
        index += 2;
    // npusim's own files have the call numpy.array(list, type) instead of a state.
    const PickleValue *array = part(dict, index + 1), *list = part(part(array, 1), 0);
    if (array->parts.count > 2)
        return read_state(part(array, 2), number);
    *number = part(list, 0)->number;
    return list->parts.count == 1 && part(list, 0)->is_number;
}
