#include "viz/cli/disasm_source.h"

#include "common/assembly/assembly.h"
#include "common/image/rewrite.h"
#include "viz/report/operation_text.h"
#include "viz/report/terminal.h"

typedef struct {
    const Image *image;
    int stream;
} Remarked;

// A name from the file must not end the comment, or reach the terminal as a control character.
static const char *remark_on(Arena *arena, void *context, int index) {
    const Remarked *about = context;
    const char *summary =
        operation_text(arena, about->image->npu, &about->image->streams.items[about->stream].operations.items[index]);
    char *text = arena_printf(arena, "%s%s%s", operation_label(arena, about->image, about->stream, index),
                              *summary ? ": " : "", summary);
    for (char *at = text; *at; at++)
        if (*at < ' ' || *at > '~')
            *at = '?';
    return text;
}

bool print_source(Arena *arena, const Arguments *arguments, const Subject *subject, Error *error) {
    static const char *const others[] = {"json", "operations", "status", "qread"};
    for (int i = 0; i < COUNT_OF(others); i++)
        if (arguments_given(arguments, others[i]))
            return FAIL(error, "--source prints only what the assembler reads, so it cannot go with --%s", others[i]);
    const Image *whole = subject->compiled;
    if (!image_stream_count(whole))
        return FAIL(error, "%s: it has no command stream: all of its operators are on the CPU", subject->path);
    const bool *shown = subject_subgraphs(arena, arguments, subject);
    say(arguments->results, "npu %s\n", whole->npu->name);
    for (int g = 0, number = 0; g < whole->subgraph_count; g++) {
        const Image *image = compiled_subgraph(whole, g);
        for (int i = 0; i < image->streams.count; i++, number++) {
            const Stream *stream = &image->streams.items[i];
            if (!shown[g])
                continue;
            say(arguments->results, "\nstream %d\n", number);
            assembly_write(arguments->results, whole->npu, stream, remark_on, &(Remarked){image, i});
            if (stream->fault)
                return FAIL_CHECK(error, "%s: %s: %s", subject->path, stream_label(arena, image, i), stream->fault);
        }
    }
    return true;
}
