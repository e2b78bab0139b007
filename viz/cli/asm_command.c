#include "common/assembly/assembly.h"
#include "common/formats/pte/method.h"
#include "common/image/payload.h"
#include "common/image/rewrite.h"
#include "viz/cli/commands.h"
#include "viz/report/terminal.h"
#include "viz/request/save.h"
#include "viz/request/summary.h"

static Bytes words_of(const AssembledStream *stream) {
    return (Bytes){(const uint8_t *)stream->words.items, (size_t)stream->words.count * sizeof(uint32_t)};
}

// A message then starts as a compiler's does, "edit.s:12:5:", which editors can follow.
static bool read_text(Arena *arena, const char *path, const NpuConfig *npu, AssembledText *assembly, Error *error) {
    Bytes text;
    Error cause;
    return file_read(arena, path, &text, error) &&
           (assembly_read(arena, text, npu, assembly, &cause) || FAIL(error, "%s:%s", path, cause.message));
}

static bool check_numbers(const char *path, const AssembledText *assembly, int count, const char *holder,
                          Error *error) {
    FOR_EACH (stream, &assembly->streams)
        if (stream->number >= count)
            return FAIL(error, "%s:%d:1: %s has no stream %d", path, stream->line, holder, stream->number);
    return true;
}

static void print_result(Arena *arena, const Arguments *arguments, const AssembledText *assembly, const char *path) {
    int64_t words = 0;
    FOR_EACH (stream, &assembly->streams)
        words += stream->words.count;
    say(arguments->results, "Wrote     %s: %s in %s, for the %s\n", path, counted_text(arena, words, "word"),
        counted_text(arena, assembly->streams.count, "stream"), assembly->npu->name);
}

static bool make_payload(Arena *arena, const Arguments *arguments, Error *error) {
    const char *text = arguments->files.items[0];
    const char *path = path_join(arena, arguments->output_dir, arena_printf(arena, "%s.bin", path_stem(arena, text)));
    AssembledText assembly;
    Bytes file;
    if (!read_text(arena, text, NULL, &assembly, error) ||
        !check_numbers(text, &assembly, 1, "a bare payload", error) ||
        !payload_write(arena, &(Payload){assembly.npu, .commands = words_of(assembly.streams.items)}, &file, error) ||
        !save_bytes(arguments, path, file, error))
        return false;
    print_result(arena, arguments, &assembly, path);
    return true;
}

// A hazard is no failure here: people write them on purpose, to see what the checker and the viewer make of them.
static bool check_result(Arena *arena, const Arguments *arguments, const char *path, Error *error) {
    Subject result;
    Findings findings;
    Error cause;
    if (!subject_open(arena, arguments, path, &result, error))
        return false;
    if (result.compiled->format == FILE_PAYLOAD)
        return true;
    bool checked = model_check(arena, result.model, &findings, &cause);
    if (checked)
        say(arguments->results, "Checker   %s\n", summary_findings_text(arena, &findings));
    fflush(arguments->results);
    if (!checked || !summary_judge_findings(path, &findings, &cause))
        say_warning("%s", cause.message);
    return true;
}

// A program needs its .ptd beside it.
static bool save_file(Arena *arena, const Arguments *arguments, const Image *image, const char *path, Bytes file,
                      Error *error) {
    Bytes data = image->method ? image->method->file->external : (Bytes){0};
    return save_allowed(arguments, path, error) &&
           (!data.data || save_bytes(arguments, external_data_path(arena, path), data, error)) &&
           save_bytes(arguments, path, file, error);
}

static bool assemble_into(Arena *arena, const Arguments *arguments, Error *error) {
    const char *text = arguments->files.items[0], *into = arguments->assembly.into;
    Subject subject;
    if (!subject_open_as_it_is(arena, arguments, into, &subject, error))
        return false;
    if (subject.source)
        return FAIL(error, "%s: it has no command stream to replace; compile it first", into);
    if (model_details(subject.model).is_c_source)
        return FAIL(error, "%s: npusim cannot write into C source; give the file that it was made from", into);
    const Image *image = subject.compiled;
    AssembledText assembly;
    int count = image_stream_count(image);
    if (!read_text(arena, text, image->npu, &assembly, error) || !check_numbers(text, &assembly, count, into, error))
        return false;
    Bytes *words = NEW_ARRAY(arena, Bytes, count), file;
    FOR_EACH (stream, &assembly.streams)
        words[stream->number] = words_of(stream);
    if (!image_rewrite(arena, image, model_details(subject.model).file, words, &file, error))
        return FAIL_IN(error, "%s", into);
    const char *path = path_join(arena, arguments->output_dir, basename(into));
    if (!save_file(arena, arguments, image, path, file, error))
        return false;
    print_result(arena, arguments, &assembly, path);
    return check_result(arena, arguments, path, error);
}

static bool assemble_text(Arena *arena, const Arguments *arguments, Error *error) {
    return (arguments->assembly.into ? assemble_into : make_payload)(arena, arguments, error);
}

const Command asm_command = {
    .name = "asm",
    .bit = FOR_ASM,
    .operands = "TEXT",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "Turn edited or hand-written operations into a file that runs",
    .description = "Assembles what 'disasm --source' prints. With --into it writes a copy of that file, under the same "
                   "name, with the text's streams in place of its own, and checks it. Otherwise it writes a bare "
                   "driver payload, <stem>.bin.",
    .examples = {{"edited.s --into model_vela.tflite --output-dir edited", "Put changed operations back in a model"},
                 {"add.s", "Write output/add.bin, to run with --region"}},
    .run = assemble_text,
};
