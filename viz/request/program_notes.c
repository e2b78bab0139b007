#include "viz/request/program_notes.h"

#include "common/formats/pte/method.h"
#include "viz/report/terminal.h"

enum { METHODS_NAMED = 20 };

void program_notes_print_method(Arena *arena, FILE *stream, const Image *image) {
    if (!image->method)
        return;
    StringList names = pte_method_names(arena, image->method->file);
    const char *others = NULL;
    for (int i = 0; i < names.count && i < METHODS_NAMED; i++)
        if (strcmp(names.items[i], image->method->name) != 0)
            others = others ? arena_printf(arena, "%s, %s", others, names.items[i]) : names.items[i];
    if (others)
        say(stream, "Method    %s; --signature can choose %s%s\n", image->method->name, others,
            names.count > METHODS_NAMED ? " and more" : "");
}

void program_notes_print_ram(Arena *arena, FILE *stream, const Image *image) {
    if (!image->method)
        return;
    PteMemory memory = pte_memory(image->method);
    int64_t unplanned = 0;
    for (int i = 0; i < image->tensors.count; i++)
        unplanned += image->method->layouts.items[i].buffer == NO_PTE_BUFFER ? image->places[i].size : 0;
    const struct {
        int64_t bytes;
        const char *what;
    } others[] = {{image->cache_bytes, "fast scratch"},
                  {memory.state, "the NPU's state"},
                  {unplanned, "inputs and outputs that the application holds"}};
    say(stream, "RAM       %s: %s of planned buffers, %s of scratch",
        bytes_text(arena, image->arena_bytes + image->cache_bytes + memory.state), bytes_text(arena, memory.planned),
        bytes_text(arena, memory.scratch));
    for (int i = 0; i < COUNT_OF(others); i++)
        if (others[i].bytes)
            say(stream, ", %s of %s", bytes_text(arena, others[i].bytes), others[i].what);
    say(stream, "\n          without the runtime's own records and stack\n");
}

void program_notes_print_external(Arena *arena, FILE *stream, const Image *image) {
    if (image->method && image->method->file->external.data)
        say(stream, "          and %s in the .ptd\n", bytes_text(arena, (int64_t)image->method->file->external.size));
}
