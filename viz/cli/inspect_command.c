#include "common/image/container.h"
#include "common/isa/generation.h"
#include "sim/analysis/liveness.h"
#include "viz/cli/commands.h"
#include "viz/request/save.h"
#include "viz/request/summary.h"

#include <inttypes.h>

enum { HOLDINGS_SHOWN = 20 };

typedef struct {
    Arena *arena;
    const Image *compiled;
    FILE *text;
    cJSON *report;
} Inspection;

static void show_table(const Inspection *inspection, const char *title, const Table *table) {
    if (table_rows(table) == 0)
        return;
    say_styled(inspection->text, STYLE_HEADING, "\n%s\n", title);
    table_print(inspection->text, table);
}

static const char *quantisation_text(Arena *arena, const Tensor *tensor) {
    if (tensor->quantisation.count == 0)
        return NULL;
    if (tensor->quantisation.count > 1)
        return arena_printf(arena, "%d scales along axis %d", tensor->quantisation.count, tensor->quantisation.axis);
    return arena_printf(arena, "scale %.9g, zero point %d", tensor_scale(tensor), tensor_zero_point(tensor));
}

static void add_tensors(const Inspection *inspection, Table *table, const char *role, const IntList *tensors) {
    const Image *compiled = inspection->compiled;
    Arena *arena = inspection->arena;
    cJSON *array = cJSON_AddArrayToObject(inspection->report, arena_printf(arena, "%ss", role));
    for (int i = 0; i < tensors->count; i++) {
        const Tensor *tensor = &compiled->graph->tensors.items[tensors->items[i]];
        Place place = compiled->places[tensors->items[i]];
        const char *store = place.store == NO_STORE ? NULL : compiled->stores.items[place.store].name;
        table_text(table, arena_printf(arena, "%s %d", role, i));
        table_text(table, tensor->name);
        table_text(table, arena_printf(arena, "%s %s", type_name(tensor->type), shape_text(arena, &tensor->shape)));
        table_text(table, quantisation_text(arena, tensor));
        table_text(table, store ? arena_printf(arena, "%s + 0x%" PRIx64, store, (uint64_t)place.offset) : NULL);
        cJSON *object = json_append_tensor(array, tensor);
        json_add_text(object, "memory", store);
        if (store)
            json_add_integer(object, "offset", place.offset);
    }
}

static void show_tensors(const Inspection *inspection) {
    static const Column columns[] = {{"Role", NULL, COLUMN_TEXT},
                                     {"Name", NULL, COLUMN_TEXT},
                                     {"Type", NULL, COLUMN_TEXT},
                                     {"Quantisation", NULL, COLUMN_TEXT},
                                     {"Place", NULL, COLUMN_TEXT}};
    const Graph *graph = inspection->compiled->graph;
    IntList variables = {0};
    for (int i = 0; i < graph->tensors.count; i++)
        if (graph->tensors.items[i].is_variable)
            PUSH(inspection->arena, &variables, i);
    Table table = TABLE(inspection->arena, columns);
    add_tensors(inspection, &table, "input", &graph->inputs);
    add_tensors(inspection, &table, "output", &graph->outputs);
    add_tensors(inspection, &table, "variable", &variables);
    show_table(inspection, "Tensors", &table);
}

static void show_streams(const Inspection *inspection) {
    static const Column columns[] = {{"Stream", "stream", COLUMN_COUNT},
                                     {"Words", "words", COLUMN_COUNT},
                                     {"Kernel operations", "kernel_operations", COLUMN_COUNT},
                                     {"DMAs", "dmas", COLUMN_COUNT},
                                     {"Waits", "waits", COLUMN_COUNT},
                                     {"MACs", "macs", COLUMN_COUNT},
                                     {"Fault", "fault", COLUMN_TEXT}};
    Table table = TABLE(inspection->arena, columns);
    FOR_EACH (stream, &inspection->compiled->streams) {
        int kernels = 0, dmas = 0, waits = 0;
        double macs = 0;
        FOR_EACH (operation, &stream->operations) {
            kernels += is_kernel_operation(operation->kind);
            dmas += operation->kind == OPERATION_DMA;
            waits += operation->kind == OPERATION_DMA_WAIT || operation->kind == OPERATION_KERNEL_WAIT;
            macs += (double)operation_macs(operation);
        }
        const double numbers[] = {table_rows(&table), stream->word_count, kernels, dmas, waits, macs};
        for (int i = 0; i < COUNT_OF(numbers); i++)
            table_real(&table, numbers[i]);
        table_text(&table, stream->fault);
    }
    show_table(inspection, "Command streams", &table);
    json_add_table(inspection->report, "streams", &table);
}

static void show_peak(const Inspection *inspection, const Layers *layers, const Liveness *liveness, int store,
                      cJSON *peaks) {
    static const Column columns[] = {{"Size", "bytes", COLUMN_BYTES},
                                     {NULL, "offset", COLUMN_COUNT},
                                     {"From", NULL, COLUMN_TEXT},
                                     {"Contents", "contents", COLUMN_TEXT},
                                     {"Needed until", "needed_until", COLUMN_TEXT}};
    Arena *arena = inspection->arena;
    const Store *memory = &inspection->compiled->stores.items[store];
    const int64_t *bytes = live_bytes_by_step(arena, liveness, store);
    int step = peak_step(bytes, liveness->step_count);
    HoldingList holdings = holdings_at(arena, liveness, store, step);
    if (holdings.count == 0)
        return;
    Table table = TABLE(arena, columns);
    FOR_EACH (holding, &holdings) {
        table_integer(&table, holding->bytes);
        table_integer(&table, holding->bounds.start);
        table_text(&table, arena_printf(arena, "0x%" PRIx64, (uint64_t)holding->bounds.start));
        table_text(&table, liveness->contents.items[holding->content].name);
        table_text(&table, holding->last_step == liveness->step_count - 1
                               ? "the end"
                               : layer_label(arena, layers, layers->step_layers[holding->last_step]));
    }
    const char *during = layer_label(arena, layers, layers->step_layers[step]);
    cJSON *peak = json_append_object(peaks);
    json_add_text(peak, "memory", memory->name);
    json_add_integer(peak, "live_bytes", bytes[step]);
    json_add_text(peak, "during", during);
    json_add_table(peak, "alive", &table);

    if (holdings.count > HOLDINGS_SHOWN)
        table.cells.count = HOLDINGS_SHOWN * table.column_count;
    show_table(inspection,
               arena_printf(arena, "Peak of the %s: %s%s of %s alive, during %s", memory->name,
                            liveness->truncated ? "at least " : "", bytes_text(arena, bytes[step]),
                            bytes_text(arena, memory->size), during),
               &table);
    if (holdings.count > HOLDINGS_SHOWN)
        say(inspection->text, "and %d smaller, which --json lists\n", holdings.count - HOLDINGS_SHOWN);
}

// A stream that cannot run has no peak, and is still worth inspecting.
static void show_peaks(const Inspection *inspection) {
    const Image *compiled = inspection->compiled;
    cJSON *peaks = cJSON_AddArrayToObject(inspection->report, "peaks");
    Layers layers = layers_of(inspection->arena, compiled);
    Liveness liveness;
    Error cause;
    if (!image_can_run(inspection->arena, compiled, &cause) ||
        !liveness_of(inspection->arena, compiled, &layers, &liveness, &cause)) {
        say_warning("the memory peak is not known: %s", cause.message);
        return;
    }
    if (compiled->arena_store != NO_STORE)
        show_peak(inspection, &layers, &liveness, compiled->arena_store, peaks);
    if (compiled->cache_store != NO_STORE)
        show_peak(inspection, &layers, &liveness, compiled->cache_store, peaks);
}

static void show_format(const Inspection *inspection) {
    const Image *compiled = inspection->compiled;
    const NpuConfig *npu = compiled->npu;
    bool has_map = compiled->source_map.operators.count > 0;
    say(inspection->text, "NPU       %d MACs a cycle, %s, configuration word 0x%08" PRIx32 "\n", npu->macs,
        generation_of(npu)->describe(inspection->arena, npu), npu->config_word);
    say(inspection->text, "Format    %s, %s%s, %s\n", container_of(compiled->format)->description,
        compiled->cop2 ? "COP2" : "COP1", compiled->separate_io_regions ? " with separate I/O regions" : "",
        has_map ? "with a source map" : "no source map (layers are numbered as they run)");
    json_add_integer(inspection->report, "config_word", npu->config_word);
    json_add_text(inspection->report, "format", container_of(compiled->format)->name);
    json_add_text(inspection->report, "cop_format", compiled->cop2 ? "COP2" : "COP1");
    cJSON_AddBoolToObject(inspection->report, "separate_io_regions", compiled->separate_io_regions);
    cJSON_AddBoolToObject(inspection->report, "source_map", has_map);
}

static void show_graph(const Inspection *inspection) {
    show_tensors(inspection);
    show_streams(inspection);
    show_peaks(inspection);
}

static void show_other_subgraphs(const Inspection *entry, const bool *listed) {
    const Image *compiled = entry->compiled;
    cJSON *array = cJSON_AddArrayToObject(entry->report, "other_subgraphs");
    for (int g = 0; g < compiled->subgraph_count; g++) {
        if (!listed[g] || g == compiled->subgraph)
            continue;
        Inspection other = {entry->arena, compiled_subgraph(compiled, g), entry->text, json_append_object(array)};
        const char *name = other.compiled->graph->name ? other.compiled->graph->name : "";
        say_styled(other.text, STYLE_HEADING, "\nSubgraph %d '%s'\n", g, name);
        json_add_integer(other.report, "subgraph", g);
        json_add_text(other.report, "name", name);
        show_graph(&other);
    }
}

static bool inspect(Arena *arena, const Arguments *arguments, Error *error) {
    Subject subject;
    if (!subject_open(arena, arguments, arguments->files.items[0], &subject, error))
        return false;
    Inspection inspection = {arena, subject.compiled, arguments->results, report_create(arguments)};
    report_add_model(inspection.report, subject.model);
    summary_print(arena, arguments->results, &subject, NULL, true);
    show_format(&inspection);
    show_graph(&inspection);
    show_other_subgraphs(&inspection, subject_subgraphs(arena, arguments, &subject));
    return save_json(arguments, inspection.report, error);
}

const Command inspect_command = {
    .name = "inspect",
    .bit = FOR_INSPECT,
    .operands = "FILE",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "Show a model's target, tensors, memory and peak",
    .description = "Shows what a compiled file is for and what it needs: its NPU, inputs and outputs, arena, flash and "
                   "CPU operators, and what is alive when the memory is fullest. A source network is compiled first.",
    .examples = {{"model_vela.tflite", "Look into a file that someone else compiled"},
                 {"model.tflite --optimise Size", "See which tensors keep the arena from shrinking"}},
    .run = inspect,
};
