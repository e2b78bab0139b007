#include "viz/board/streams.h"

#include "common/image/payload.h"
#include "common/target/platform_write.h"
#include "compiler/api/details.h"
#include "viz/report/terminal.h"
#include "viz/request/save.h"

#include <string.h>

enum { MAX_KEPT = 256, TFLITE_MARK_OFFSET = 4 };

bool streams_wanted(const Arguments *arguments) {
    return arguments->boot.profile || arguments->trace || arguments->html || arguments->output_dir;
}

static bool same_bytes(Bytes a, Bytes b) {
    return a.size == b.size && memcmp(a.data, b.data, a.size) == 0;
}

static Bytes copy_of(Arena *arena, Bytes bytes) {
    return (Bytes){bytes.data ? arena_copy(arena, bytes.data, bytes.size) : NULL, bytes.size};
}

bool streams_keep(Arena *arena, KeptStreams *kept, const NpuConfig *npu, const Submission *submission, int64_t number,
                  Error *error) {
    FOR_EACH (stream, kept) {
        if (stream->cycles == submission->run.counters.cycles && same_bytes(stream->commands, submission->commands)) {
            stream->runs++;
            return true;
        }
    }
    if (kept->count == MAX_KEPT)
        return FAIL(error, "the firmware runs more than %d different streams, which are too many to keep", MAX_KEPT);
    KeptStream stream = {number, 1, submission->run.counters.cycles, submission->platform,
                         .commands = copy_of(arena, submission->commands)};
    for (int region = 0; region < REGION_COUNT; region++)
        stream.regions[region] = copy_of(arena, submission->before[region]);
    if (!payload_write(arena, &(Payload){npu, .commands = stream.commands}, &stream.payload, error))
        return false;
    PUSH(arena, kept, stream);
    return true;
}

// The compiled model in `file` that has these commands. A .tflite may be an array within the firmware.
static NpusimModel *model_within(Bytes file, Bytes commands) {
    const uint8_t *found = memmem(file.data, file.size, commands.data, commands.size);
    NpusimModel *model = found ? npusim_load_memory(file.data, file.size, NULL, NULL) : NULL;
    for (size_t at = found ? (size_t)(found - file.data) : 0; !model && at >= TFLITE_MARK_OFFSET; at--)
        if (memcmp(file.data + at, "TFL3", 4) == 0)
            return npusim_load_memory(file.data + at - TFLITE_MARK_OFFSET, file.size - at + TFLITE_MARK_OFFSET, NULL,
                                      NULL);
    return model;
}

static bool has_stream(const NpusimModel *model, Bytes commands) {
    const Image *compiled = model ? model_details(model).compiled : NULL;
    for (int i = 0; compiled && i < compiled->streams.count; i++) {
        const Stream *stream = &compiled->streams.items[i];
        if (same_bytes((Bytes){(const uint8_t *)stream->words, 4 * (size_t)stream->word_count}, commands))
            return true;
    }
    return false;
}

// A model knows its operators' names, so it is preferred to the bare stream.
static NpusimModel *open_model(Arena *arena, const BoardOptions *board, const KeptStream *stream, Error *error) {
    Bytes firmware;
    if (!file_read(arena, board->firmware->path, &firmware, error))
        return NULL;
    for (int i = 0; i <= board->loads.count; i++) {
        Bytes file = i < board->loads.count ? board->loads.items[i].contents : firmware;
        NpusimModel *model = model_free_with(arena, model_within(file, stream->commands));
        if (has_stream(model, stream->commands))
            return model;
    }
    NpusimError failure;
    NpusimSettings *settings = npusim_settings_create(NULL, &failure);
    bool is_set = settings;
    for (int region = 0; is_set && region < REGION_COUNT; region++)
        is_set = !stream->regions[region].data || npusim_set_region(settings, region, stream->regions[region].data,
                                                                    stream->regions[region].size, &failure);
    NpusimModel *model =
        is_set ? npusim_load_memory_with(stream->payload.data, stream->payload.size, settings, &failure) : NULL;
    npusim_settings_free(settings);
    if (!model)
        (void)FROM_LIBRARY(error, &failure);
    return model_free_with(arena, model);
}

static NpusimReport *profile_of(Arena *arena, NpusimModel *model, const KeptStream *stream, Error *error) {
    NpusimError failure;
    model_set_platform(model, &stream->platform);
    NpusimReport *report = report_free_with(arena, npusim_profile(model, NULL, NULL, &failure));
    if (!report)
        (void)FROM_LIBRARY(error, &failure);
    return report;
}

// The streams of one model share a table.
static bool print_profiles(Arena *arena, const Arguments *arguments, const BoardOptions *board, const KeptStreams *kept,
                           Error *error) {
    NpusimModel *model = NULL;
    FOR_EACH (stream, kept) {
        if (stream > kept->items && has_stream(model, stream->commands) &&
            !same_bytes(stream[-1].commands, stream->commands))
            continue;
        model = open_model(arena, board, stream, error);
        NpusimReport *report = model ? profile_of(arena, model, stream, error) : NULL;
        if (!report)
            return false;
        say_styled(arguments->results, STYLE_HEADING, "\nThe inference with stream %lld, which ran %s\n",
                   (long long)stream->number, counted_text(arena, stream->runs, "time"));
        table_print(arguments->results, &report_details(report)->table);
    }
    return true;
}

static bool save_chosen_profile(Arena *arena, const Arguments *arguments, const BoardOptions *board,
                                const KeptStreams *kept, Error *error) {
    bool is_named = arguments_given(arguments, "stream");
    const KeptStream *chosen = NULL;
    FOR_EACH (stream, kept)
        if (is_named ? stream->number == arguments->boot.stream : !chosen || stream->cycles > chosen->cycles)
            chosen = stream;
    if (!chosen)
        return FAIL(error, "--stream: stream %d did not run, or repeats an earlier one; --profile lists them",
                    arguments->boot.stream);
    NpusimModel *model = open_model(arena, board, chosen, error);
    NpusimReport *report = model ? profile_of(arena, model, chosen, error) : NULL;
    return report && save_report(arguments, arguments->trace, report, "trace", error) &&
           save_report(arguments, arguments->html, report, "html", error);
}

static bool save_stream(Arena *arena, const Arguments *arguments, const KeptStream *stream, Error *error) {
    const char *stem =
        path_join(arena, arguments->output_dir, arena_printf(arena, "stream_%lld", (long long)stream->number));
    const char *payload = arena_printf(arena, "%s.bin", stem),
               *platform = arena_printf(arena, "%s_platform.json", stem);
    const char *line = arena_printf(arena, "npusim view %s --platform %s", payload, platform);
    if (!save_bytes(arguments, payload, stream->payload, error) ||
        !save_bytes(arguments, platform, platform_write(arena, &stream->platform), error))
        return false;
    for (int region = 0; region < REGION_COUNT; region++) {
        const char *path = arena_printf(arena, "%s_region_%d.bin", stem, region);
        if (!stream->regions[region].data)
            continue;
        if (!save_bytes(arguments, path, stream->regions[region], error))
            return false;
        line = arena_printf(arena, "%s --region %d=%s", line, region, path);
    }
    say(stderr, "Saved     %s\n", line);
    return true;
}

bool streams_report(Arena *arena, const Arguments *arguments, const BoardOptions *board, const KeptStreams *kept,
                    Error *error) {
    if (!streams_wanted(arguments))
        return true;
    if (!kept->count)
        return FAIL_CHECK(error, "the NPU finished no stream, so there is none to profile or save");
    FOR_EACH (stream, kept)
        if (arguments->output_dir && !save_stream(arena, arguments, stream, error))
            return false;
    return (!arguments->boot.profile || print_profiles(arena, arguments, board, kept, error)) &&
           (!(arguments->trace || arguments->html) || save_chosen_profile(arena, arguments, board, kept, error));
}
