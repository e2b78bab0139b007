#include "common/formats/pte/pte_file.h"

#include "common/base/text.h"

#include <inttypes.h>
#include <string.h>

// The schemas of ExecuTorch 1.6, whole, so that a program can be written again.
#define CHILD(layout) \
    { &(layout), 1 }
#define CHOICE(layouts) \
    { layouts, COUNT_OF(layouts) }

static const FlatLayout allocation = {.fields = "444"}, extra_info = {.fields = "8s111"};
static const FlatLayout value_kinds[] = {{0},
                                         {0},
                                         {.fields = "8"},
                                         {.fields = "1"},
                                         {.fields = "8"},
                                         {"14ib14T11T", {CHILD(allocation), CHILD(extra_info)}},
                                         {.fields = "s"},
                                         {.fields = "l"},
                                         {.fields = "l"},
                                         {.fields = "b"},
                                         {.fields = "i"},
                                         {.fields = "i"}};
static const FlatLayout value = {"1U", {CHOICE(value_kinds)}};
static const FlatLayout delegate_scratch = {"T8", {CHILD(allocation)}};
static const FlatLayout instruction_kinds[] = {
    {0}, {.fields = "4i"}, {"4iV", {CHILD(delegate_scratch)}}, {.fields = "44"}, {.fields = "44"}, {.fields = "4"}};
static const FlatLayout instruction = {"1U", {CHOICE(instruction_kinds)}};
static const FlatLayout frame = {.fields = "s4ss"}, frames = {"V", {CHILD(frame)}};
static const FlatLayout chain = {"iiVV", {CHILD(instruction), CHILD(frames)}};
static const FlatLayout kernel = {.fields = "ss"}, signature = {.fields = "ss"}, buffer_device = {.fields = "411"};
static const FlatLayout data_reference = {.fields = "14"}, compile_spec = {.fields = "sb"};
static const FlatLayout delegate = {"sTV", {CHILD(data_reference), CHILD(compile_spec)}};
static const FlatLayout method = {
    "sTViiVVVlV", {CHILD(signature), CHILD(value), CHILD(chain), CHILD(kernel), CHILD(delegate), CHILD(buffer_device)}};
static const FlatLayout buffer = {.fields = "a"}, segment = {.fields = "88"}, offsets = {.fields = "4l"},
                        named = {.fields = "s4"};
const FlatLayout pte_program_layout = {
    "4VVVVTVV",
    {CHILD(method), CHILD(buffer), CHILD(buffer), CHILD(segment), CHILD(offsets), CHILD(offsets), CHILD(named)}};

static const FlatLayout external_data = {"4VV", {CHILD(segment), CHILD(named)}};

static const FlatLayout test_value_kinds[] = {
    {0}, {.fields = "1iab"}, {.fields = "8"}, {.fields = "1"}, {.fields = "8"}};
static const FlatLayout test_value = {"1U", {CHOICE(test_value_kinds)}};
static const FlatLayout test = {"VV", {CHILD(test_value), CHILD(test_value)}}, suite = {"sV", {CHILD(test)}};
static const FlatLayout bundle = {"4Va", {CHILD(suite)}};

enum { IDENTIFIER_AT = 4, HEADER_AT = 8, PTE_SEGMENTS_AT = 24, PTD_SEGMENTS_AT = 32 };
enum { PTD_SEGMENTS = 1, PTD_NAMED_DATA };

// Two letters name the format, and two digits its version.
static bool is_marked(Bytes file, size_t at, const char *letters) {
    if (file.size < at + 4)
        return false;
    const uint8_t *mark = file.data + at;
    return memcmp(mark, letters, 2) == 0 && mark[2] >= '0' && mark[2] <= '9' && mark[3] >= '0' && mark[3] <= '9';
}

bool is_pte_file(Bytes file) {
    return is_marked(file, IDENTIFIER_AT, "ET") || is_marked(file, IDENTIFIER_AT, "BP");
}

static bool read_root(Arena *arena, Bytes file, const char *identifier, const FlatLayout *layout, FlatRecord *root,
                      Error *error) {
    if (!is_marked(file, IDENTIFIER_AT, identifier))
        return FAIL(error, "it lacks ExecuTorch's mark %s", identifier);
    if (memcmp(file.data + IDENTIFIER_AT, identifier, 4) != 0)
        return FAIL(error, "it is in ExecuTorch's format %.4s, and npusim reads %s", file.data + IDENTIFIER_AT,
                    identifier);
    return flat_read(arena, file, layout, root, error);
}

// A file without the header that gives their start has no segments, or only empty ones.
static Bytes segment_area(Bytes file, const char *header, size_t start_at) {
    uint64_t start = 0;
    if (is_marked(file, HEADER_AT, header) && file.size >= start_at + sizeof start)
        memcpy(&start, file.data + start_at, sizeof start);
    start = start && start < file.size ? start : file.size;
    return (Bytes){file.data + start, file.size - start};
}

bool pte_segment(const PteSegments *segments, uint64_t index, Bytes *data, Error *error) {
    const FlatRecord *entry = table_at(segments->table, index);
    if (!entry)
        return FAIL(error, "it refers to segment %" PRIu64 ", and has %u", index, segments->table.count);
    uint64_t offset = (uint64_t)flat_integer(entry, 0, 0), size = (uint64_t)flat_integer(entry, 1, 0);
    if (size && (offset > segments->area.size || size > segments->area.size - offset))
        return FAIL(error, "the file is cut short: segment %" PRIu64 " lies past its end", index);
    *data = (Bytes){segments->area.data + (size ? offset : 0), size};
    return true;
}

static bool add_named_data(Arena *arena, PteFile *file, FlatField entries, const PteSegments *segments, Error *error) {
    for (uint32_t i = 0; i < entries.count; i++) {
        const FlatRecord *entry = table_at(entries, i);
        Bytes data;
        if (!pte_segment(segments, (uint32_t)flat_integer(entry, 1, 0), &data, error))
            return false;
        *map_slot(arena, &file->keys, bytes_field(entry, 0)) = file->named.count;
        PUSH(arena, &file->named, data);
    }
    return true;
}

static bool add_external_data(Arena *arena, PteFile *file, Error *error) {
    FlatRecord root;
    if (!read_root(arena, file->external, "FT01", &external_data, &root, error))
        return false;
    PteSegments segments = {segment_area(file->external, "FH", PTD_SEGMENTS_AT), flat_vector(&root, PTD_SEGMENTS)};
    return add_named_data(arena, file, flat_vector(&root, PTD_NAMED_DATA), &segments, error);
}

bool pte_open(Arena *arena, Bytes file, Bytes external, PteFile *opened, Error *error) {
    *opened = (PteFile){.bytes = file, .external = external};
    if (is_marked(file, IDENTIFIER_AT, "BP")) {
        if (!read_root(arena, file, BUNDLE_IDENTIFIER, &bundle, &opened->bundle, error))
            return false;
        opened->bytes = bytes_field(&opened->bundle, BUNDLE_PROGRAM);
    }
    if (!read_root(arena, opened->bytes, PTE_IDENTIFIER, &pte_program_layout, &opened->root, error))
        return false;
    opened->segments =
        (PteSegments){segment_area(opened->bytes, "eh", PTE_SEGMENTS_AT), flat_vector(&opened->root, PTE_SEGMENTS)};
    return add_named_data(arena, opened, flat_vector(&opened->root, PTE_NAMED_DATA), &opened->segments, error) &&
           (!external.data || add_external_data(arena, opened, error) || FAIL_IN(error, "the .ptd beside it"));
}

bool pte_named_data(const PteFile *file, Bytes key, Bytes *data, Error *error) {
    int index = map_find(&file->keys, key);
    if (index >= 0) {
        *data = file->named.items[index];
        return true;
    }
    if (file->external.data)
        return FAIL(error, "the .ptd beside it lacks '%.*s', so it is from another export",
                    key.size < 100 ? (int)key.size : 100, key.size ? (const char *)key.data : "");
    return FAIL(error, "its data is in a .ptd file; put that beside the program, with the same name but for .ptd");
}

static const char *method_name(const FlatRecord *record) {
    const char *name = flat_string(record, METHOD_NAME);
    return name ? name : "";
}

StringList pte_method_names(Arena *arena, const PteFile *file) {
    FlatField methods = flat_vector(&file->root, PTE_METHODS);
    StringList names = {0};
    for (uint32_t i = 0; i < methods.count; i++)
        PUSH(arena, &names, method_name(table_at(methods, i)));
    return names;
}

const FlatRecord *pte_find_method(const PteFile *file, const char *name, Error *error) {
    FlatField methods = flat_vector(&file->root, PTE_METHODS);
    for (uint32_t i = 0; i < methods.count; i++)
        if (strcmp(method_name(table_at(methods, i)), name ? name : "forward") == 0)
            return table_at(methods, i);
    if (!methods.count) {
        error_set(error, ERROR_REQUEST, "the program has no method");
        return NULL;
    }
    if (!name)
        return table_at(methods, 0);
    Arena scratch = {0};
    StringList names = pte_method_names(&scratch, file);
    error_set(error, ERROR_REQUEST, "it has no method '%s'; %s", name,
              text_suggestion(&scratch, name, names.items, names.count));
    arena_free(&scratch);
    return NULL;
}
