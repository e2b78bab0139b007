#include "common/isa/decoder.h"
#include "sim/analysis/layers.h"
#include "viz/cli/commands.h"
#include "viz/cli/device_fault.h"
#include "viz/cli/disasm_source.h"
#include "viz/report/operation_text.h"
#include "viz/request/save.h"
#include "viz/request/subject.h"

typedef struct {
    const Image *compiled;
    const Stream *stream;
    Layers layers;
    FILE *text;
    bool with_commands;
    int listed;             // streams
    RegisterFile registers; // as at the end of the operation that is being listed
} Listing;

static void print_command(const Listing *listing, const StreamCommand *command, int position) {
    const uint32_t *words = &listing->stream->words[position];
    char fields[COMMAND_TEXT_SIZE], payload[16] = "";
    if (command->words > 1)
        snprintf(payload, sizeof payload, "%08x", words[1]);
    command_text(listing->compiled->npu, &listing->registers, command->id, command->raw, fields);
    fprintf(listing->text, "%8d  %08x %8s  %-*s%s%s\n", position, words[0], payload, *fields ? 17 : 0,
            command_info(listing->compiled->npu, command->id)->name, *fields ? " " : "", fields);
}

static void report_command(cJSON *object, const Listing *listing, const StreamCommand *command, int position) {
    json_add_integer(object, "word", position);
    json_add_text(object, "name", command_info(listing->compiled->npu, command->id)->name);
    json_add_integer(object, "raw", (int64_t)command->raw);
    cJSON *fields = cJSON_AddObjectToObject(object, "fields");
    FieldValue values[MAX_FIELDS];
    int count = command_fields(listing->compiled->npu, &listing->registers, command->id, command->raw, values);
    for (const FieldValue *field = values; field < values + count; field++) {
        if (field->choice)
            json_add_text(fields, field->name, field->choice);
        else
            json_add_integer(fields, field->name, field->value);
    }
}

// `array` is NULL without --json.
static void list_commands(Listing *listing, int from, int to, cJSON *array) {
    const Stream *stream = listing->stream;
    registers_replay(listing->compiled->npu, &listing->registers, stream->words, stream->word_count, from, to);
    StreamCommand command;
    Error unreadable;
    for (int at = from;
         at < to && command_read(listing->compiled->npu, stream->words, stream->word_count, at, &command, &unreadable);
         at += command.words) {
        if (listing->with_commands)
            print_command(listing, &command, at);
        if (array)
            report_command(json_append_object(array), listing, &command, at);
    }
}

static void list_operation(Listing *listing, int index, cJSON *object) {
    const Stream *stream = listing->stream;
    const Operation *operation = &stream->operations.items[index];
    Arena arena = {0};
    const char *summary = operation_text(&arena, listing->compiled->npu, operation);
    const int *layer = &listing->layers.step_layers[step_of(&listing->layers, stream, index)];
    if (stream->sources && (index == 0 || layer[0] != layer[-1]))
        say_styled(listing->text, STYLE_HEADING, "operator %s\n", layer_label(&arena, &listing->layers, *layer));
    if (object) {
        json_add_integer(object, "word", operation_word(operation));
        if (stream->sources)
            json_add_integer(object, "source", stream->sources[index]);
        operation_report(object, operation);
        json_add_text(object, "summary", summary);
    }
    list_commands(listing, operation->first_word, operation->end_word,
                  object ? cJSON_AddArrayToObject(object, "commands") : NULL);
    if (listing->with_commands)
        say_styled(listing->text, STYLE_GOOD, "          = %s %s\n", operation_name(operation->kind), summary);
    else
        say(listing->text, "%8d  %-12s %s\n", operation_word(operation), operation_name(operation->kind), summary);
    arena_free(&arena);
}

static void list_stream(Listing *listing, int index, cJSON *object) {
    const Stream *stream = listing->stream = &listing->compiled->streams.items[index];
    const OperationList *operations = &stream->operations;
    listing->registers = (RegisterFile){0};
    char subgraph[32] = "";
    if (listing->compiled->subgraph)
        snprintf(subgraph, sizeof subgraph, " in subgraph %d", listing->compiled->subgraph);
    say_styled(listing->text, STYLE_HEADING, "%sStream %d%s for %s: %d words, %d operations\n",
               listing->listed++ ? "\n" : "", index, subgraph, listing->compiled->npu->name, stream->word_count,
               operations->count);
    cJSON *array = object ? cJSON_AddArrayToObject(object, "operations") : NULL;
    for (int i = 0; i < operations->count; i++)
        list_operation(listing, i, array ? json_append_object(array) : NULL);
    if (object) {
        json_add_integer(object, "subgraph", listing->compiled->subgraph);
        json_add_integer(object, "words", stream->word_count);
        json_add_text(object, "fault", stream->fault);
    }
    if (stream->fault)
        list_commands(listing, operations->count ? operations->items[operations->count - 1].end_word : 0,
                      stream->word_count, object ? cJSON_AddArrayToObject(object, "undecoded") : NULL);
}

static bool disassemble(Arena *arena, const Arguments *arguments, Error *error) {
    Subject subject;
    if (!subject_open(arena, arguments, arguments->files.items[0], &subject, error))
        return false;
    const Image *compiled = subject.compiled;
    if (arguments->assembly.prints_source)
        return print_source(arena, arguments, &subject, error);
    if (arguments->status || arguments->qread)
        return explain_device_fault(arena, arguments, compiled, error);

    Listing listing = {.text = arguments->results, .with_commands = !arguments->operations_only};
    cJSON *report = report_create(arguments);
    json_add_text(report, "npu", compiled->npu->name);
    cJSON *streams = cJSON_AddArrayToObject(report, "streams");
    const bool *shown = subject_subgraphs(arena, arguments, &subject);
    const char *fault = NULL;
    for (int g = 0; g < compiled->subgraph_count; g++) {
        if (!shown[g])
            continue;
        const Image *part = listing.compiled = compiled_subgraph(compiled, g);
        listing.layers = layers_of(arena, part);
        for (int i = 0; i < part->streams.count; i++) {
            list_stream(&listing, i, arguments->json ? json_append_object(streams) : NULL);
            if (!fault && part->streams.items[i].fault)
                fault = arena_printf(arena, "%s: %s", stream_label(arena, part, i), part->streams.items[i].fault);
        }
    }
    if (listing.listed == 0)
        say(arguments->results, "It has no command stream: all of its operators are on the CPU.\n");
    return save_json(arguments, report, error) && (!fault || FAIL_CHECK(error, "%s: %s", subject.path, fault));
}

const Command disasm_command = {
    .name = "disasm",
    .bit = FOR_DISASM,
    .operands = "FILE",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "List the commands of each stream",
    .description = "Lists each command with its position, its words and its fields in real units, and sums up each "
                   "operation in a line. Shapes are height x width x depth, and addresses are @region:offset. With "
                   "--status or --qread it explains a fault that a device reported.",
    .examples = {{"model_vela.tflite --operations", "One line for each operation"},
                 {"model_vela.tflite --source", "Text to edit and assemble"},
                 {"model_vela.tflite --json commands.json", "Every field, for a script"},
                 {"model_vela.tflite --status 0x804 --qread 0x1a0", "What a driver's error message means"}},
    .run = disassemble,
};
