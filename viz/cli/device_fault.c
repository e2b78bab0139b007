#include "viz/cli/device_fault.h"

#include "common/base/text.h"
#include "common/isa/dependency.h"
#include "common/isa/device.h"
#include "viz/report/operation_text.h"
#include "viz/request/save.h"

static const char *described(Arena *arena, const Image *compiled, int stream, int index) {
    return arena_printf(arena, "%s: %s", operation_label(arena, compiled, stream, index),
                        operation_text(arena, compiled->npu, &compiled->streams.items[stream].operations.items[index]));
}

// Parsing runs ahead of the work, so a fault in a data access belongs to one of the operations still in flight.
static void add_position(Arena *arena, StringList *lines, const Image *compiled, int stream, int word) {
    const OperationList *operations = &compiled->streams.items[stream].operations;
    InFlight flight = {0};
    int next = 0;
    for (; next < operations->count && operations->items[next].end_word <= word; next++)
        in_flight_issue(compiled->npu, &flight, &operations->items[next]);
    if (word == 0)
        PUSH(arena, lines, "QREAD is 0, so no command had been read");
    else if (next == operations->count)
        PUSH(arena, lines,
             arena_printf(arena, "QREAD is word %d, after the last operation of %s", word,
                          stream_label(arena, compiled, stream)));
    else
        PUSH(arena, lines,
             arena_printf(arena, "QREAD is word %d, among the commands for %s", word,
                          described(arena, compiled, stream, next)));
    for (int queue = 0; queue < QUEUE_COUNT; queue++)
        for (int age = flight.count[queue] - 1; age >= 0; age--) {
            int index = (int)(flight.operations[queue][age] - operations->items);
            PUSH(arena, lines,
                 arena_printf(arena, "  perhaps unfinished: %s", described(arena, compiled, stream, index)));
        }
}

static bool read_register(const char *option, const char *text, int64_t *value, Error *error) {
    return (text_to_integer(text, value) && *value >= 0 && *value <= UINT32_MAX) ||
           FAIL(error, "--%s: '%s' is not a 32-bit number; write hexadecimal as 0x804", option, text);
}

static bool add_positions(Arena *arena, StringList *lines, const Image *compiled, int64_t offset, Error *error) {
    int before = lines->count;
    for (int g = 0; g < compiled->subgraph_count; g++) {
        const Image *part = compiled_subgraph(compiled, g);
        for (int i = 0; i < part->streams.count && !(offset == 0 && lines->count > before); i++)
            if (offset / 4 <= part->streams.items[i].word_count)
                add_position(arena, lines, part, i, (int)(offset / 4));
    }
    return lines->count > before ||
           FAIL(error, "--qread: no stream of this file has %lld bytes; is it the one that ran?", (long long)offset);
}

bool explain_device_fault(Arena *arena, const Arguments *arguments, const Image *compiled, Error *error) {
    StringList lines = {0};
    int64_t value;
    if (arguments->status) {
        if (!read_register("status", arguments->status, &value, error))
            return false;
        explain_status(arena, compiled->npu, (uint32_t)value, &lines);
    }
    if (arguments->qread && !(read_register("qread", arguments->qread, &value, error) &&
                              add_positions(arena, &lines, compiled, value, error)))
        return false;
    cJSON *report = report_create(arguments), *array = cJSON_AddArrayToObject(report, "explanation");
    FOR_EACH (line, &lines) {
        say(arguments->results, "%s\n", *line);
        cJSON_AddItemToArray(array, cJSON_CreateString(*line));
    }
    return save_json(arguments, report, error);
}
