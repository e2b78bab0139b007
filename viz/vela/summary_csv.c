#include "viz/vela/summary_csv.h"

#include "common/base/file.h"
#include "common/formats/escape.h"
#include "viz/report/terminal.h"
#include "viz/request/summary.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

// In the order of MemoryKind, which is also that of the columns.
static const char *const memory_keys[] = {"sram", "dram", "on_chip_flash", "off_chip_flash"};
static const char *const memory_titles[] = {"SRAM", "DRAM", "On-chip Flash", "Off-chip Flash"};

typedef struct {
    const Image *compiled;
    PortUse *ports;
} PortTally;

static void tally_train(void *context, int stream, const TimingEvent *event) {
    const PortTally *tally = context;
    if (event->kind != EVENT_TRAIN || event->channel == CHANNEL_COMMANDS)
        return;
    const Operation *operation = &tally->compiled->streams.items[stream].operations.items[event->operation];
    bool weights = event->channel == CHANNEL_WEIGHTS || event->channel == CHANNEL_SCALES ||
                   (operation->kind == OPERATION_DMA && operation->dma.source.region == REGION_CONSTANTS);
    PortUse *port = &tally->ports[event->port];
    int64_t *reads = weights ? &port->weight_reads : &port->map_reads;
    int64_t *writes = weights ? &port->weight_writes : &port->map_writes;
    *(channel_writes(event->channel) ? writes : reads) += event->beats * tally->compiled->npu->beat_bytes;
}

bool measure_compiled(const Subject *subject, Measurement *measurement, Error *error) {
    *measurement = (Measurement){0};
    PortTally tally = {subject->compiled, measurement->ports};
    return model_time(subject->model, tally_train, &tally, &measurement->counters, error);
}

typedef struct {
    Arena *arena;
    StringList keys, values;
} Row;

static void add_text(Row *row, const char *key, const char *text) {
    PUSH(row->arena, &row->keys, key);
    PUSH(row->arena, &row->values, text);
}

static void add_integer(Row *row, const char *key, int64_t value) {
    add_text(row, key, arena_printf(row->arena, "%" PRId64, value));
}

// A whole number keeps its ".0", so that a reader that guesses types makes the same guess as with Vela's file.
static void add_real(Row *row, const char *key, double value) {
    add_text(row, key, arena_printf(row->arena, value == floor(value) ? "%.1f" : "%.15g", value));
}

static const char *key_for(const Row *row, MemoryKind kind, const char *what) {
    return arena_printf(row->arena, "%s_%s", memory_keys[kind], what);
}

// With everything in SRAM, Vela still counts the constants apart, as on-chip flash.
static MemoryKind constants_memory(const Target *target) {
    MemoryKind kind = target->memories[target->constants_port].kind;
    return kind == MEMORY_SRAM ? MEMORY_ON_CHIP_FLASH : kind;
}

// With everything in one memory, the constants still go through the other port.
static MemoryKind memory_on(const Target *target, int port) {
    bool own = port == target->constants_port || port == target->cache_port;
    return target->memories[own ? port : target->arena_port].kind;
}

static void add_target(Row *row, const Target *target) {
    const NpuConfig *npu = target->npu;
    add_text(row, "accelerator_configuration",
             npu->is_custom ? npu->name
                            : arena_printf(row->arena, "Ethos_%s_%d", product_name(npu->product), npu->macs));
    add_text(row, "system_config", target->system_config);
    add_text(row, "memory_mode", target->memory_mode);
    add_real(row, "core_clock", target->platform.clock_mhz * 1e6);
    add_real(row, "arena_cache_size", (double)target->arena_cache_size / 1024);
    for (MemoryKind kind = 0; kind < MEMORY_KIND_COUNT; kind++) {
        double scale = 1;
        for (const PortMemory *memory = target->memories; memory < target->memories + PORT_COUNT; memory++)
            scale = memory->kind == kind ? memory->clock_scale : scale;
        add_real(row, key_for(row, kind, "bandwidth"), target->core_clock * npu->beat_bytes * scale / 0x1p30);
    }
    add_text(row, "weights_storage_area", memory_titles[constants_memory(target)]);
    add_text(row, "feature_map_storage_area", memory_titles[target->memories[target->arena_port].kind]);
}

static void count_memory(const Subject *subject, int64_t used[MEMORY_KIND_COUNT]) {
    const Target *target = subject->target;
    used[constants_memory(target)] += subject->compiled->constant_bytes;
    used[target->memories[target->arena_port].kind] += subject->compiled->arena_bytes;
    used[target->memories[target->cache_port].kind] += subject->compiled->cache_bytes;
}

void summary_print_as_vela(FILE *stream, const Subject *subject) {
    int64_t used[MEMORY_KIND_COUNT] = {0};
    count_memory(subject, used);
    putc('\n', stream);
    for (MemoryKind kind = 0; kind < MEMORY_KIND_COUNT; kind++) {
        char label[32];
        snprintf(label, sizeof label, "%s used", memory_titles[kind]);
        if (used[kind] || kind == MEMORY_SRAM)
            fprintf(stream, "Total %-35s%12.2f KiB\n", label, (double)used[kind] / 1024);
    }
    int on_cpu = subject->compilation->cpu_operators.count, all = 0;
    FOR_EACH (graph, &subject->source->graphs)
        all += graph->operators.count;
    double each = all ? 100.0 / all : 0;
    fprintf(stream, "\nCPU operators = %d (%.1f%%)\nNPU operators = %d (%.1f%%)\n", on_cpu, on_cpu * each, all - on_cpu,
            (all - on_cpu) * each);
}

static void add_memory_use(Row *row, const Subject *subject) {
    int64_t used[MEMORY_KIND_COUNT] = {0};
    count_memory(subject, used);
    for (MemoryKind kind = 0; kind < MEMORY_KIND_COUNT; kind++)
        add_real(row, key_for(row, kind, "memory_used"), (double)used[kind] / 1024);
    add_integer(row, "total_original_weights", subject->compilation->raw_weight_bytes);
    add_integer(row, "total_npu_encoded_weights", subject->compilation->encoded_weight_bytes);
}

static void add_traffic(Row *row, const Subject *subject, const Measurement *measurement, MemoryKind kind) {
    static const char *const keys[] = {"feature_map_read_bytes", "feature_map_write_bytes", "weight_read_bytes",
                                       "weight_write_bytes", "total_bytes"};
    int64_t sums[COUNT_OF(keys)] = {0};
    for (int port = 0; port < PORT_COUNT; port++) {
        const PortUse *use = &measurement->ports[port];
        const PortTraffic *all = &measurement->counters.ports[port];
        const int64_t bytes[] = {use->map_reads, use->map_writes, use->weight_reads, use->weight_writes,
                                 (all->read_beats + all->write_beats) * subject->compiled->npu->beat_bytes};
        for (int i = 0; memory_on(subject->target, port) == kind && i < COUNT_OF(keys); i++)
            sums[i] += bytes[i];
    }
    for (int i = 0; i < COUNT_OF(keys); i++)
        add_integer(row, key_for(row, kind, keys[i]), sums[i]);
}

// The least time that a memory's traffic takes at its bandwidth.
static int64_t access_cycles(const Target *target, MemoryKind kind, const int64_t beats[PORT_COUNT]) {
    double cycles = 0;
    for (int port = 0; port < PORT_COUNT; port++)
        if (memory_on(target, port) == kind)
            cycles += (double)beats[port] / port_beat_rate(&target->platform.ports[port]);
    return llround(cycles);
}

static void add_cycles(Row *row, const Target *target, const TimingCounters *counters) {
    int64_t beats[PORT_COUNT];
    for (int port = 0; port < PORT_COUNT; port++)
        beats[port] = counters->ports[port].read_beats + counters->ports[port].write_beats;
    add_integer(row, "cycles_npu", counters->cycles);
    for (MemoryKind kind = 0; kind < MEMORY_KIND_COUNT; kind++)
        add_integer(row, arena_printf(row->arena, "cycles_%s_access", memory_keys[kind]),
                    access_cycles(target, kind, beats));
    add_integer(row, "cycles_total", counters->cycles);
}

// Vela ends the lines of its two files differently.
static void write_line(FILE *stream, const StringList *fields, const char *ending) {
    FOR_EACH (field, fields) {
        fputs(field == fields->items ? "" : ",", stream);
        escape_csv(stream, *field);
    }
    fputs(ending, stream);
}

void summary_csv_write(Arena *arena, FILE *stream, const Subject *subject, const Measurement *measurement) {
    const Image *compiled = subject->compiled;
    double seconds = (double)measurement->counters.cycles / (subject->target->platform.clock_mhz * 1e6);
    double rate = seconds > 0 ? 1 / seconds : NAN;
    int64_t passes = compiled->operators.count - compiled->streams.count, macs = measurement->counters.macs;
    FOR_EACH (commands, &compiled->streams)
        FOR_EACH (operation, &commands->operations)
            passes += is_kernel_operation(operation->kind);

    Row row = {.arena = arena};
    add_text(&row, "experiment", "default");
    add_text(&row, "network", path_stem(arena, subject->path));
    add_target(&row, subject->target);
    add_real(&row, "inferences_per_second", rate);
    add_integer(&row, "batch_size", 1);
    add_real(&row, "inference_time", seconds);
    add_integer(&row, "passes_before_fusing", model_entry(subject->source)->operators.count);
    add_integer(&row, "passes_after_fusing", passes);
    add_memory_use(&row, subject);
    for (MemoryKind kind = 0; kind < MEMORY_KIND_COUNT; kind++)
        add_traffic(&row, subject, measurement, kind);
    add_integer(&row, "nn_macs", macs);
    add_real(&row, "nn_tops", 2 * (double)macs * rate / 1e12);
    add_cycles(&row, subject->target, &measurement->counters);
    write_line(stream, &row.keys, "\r\n");
    write_line(stream, &row.values, "\r\n");
}

static void add_share(Row *row, const char *key, int64_t part, int64_t whole) {
    add_real(row, key, whole ? 100.0 * (double)part / (double)whole : 0);
}

static Row layer_row(Arena *arena, const Subject *subject, const Profile *profile, const Layer *layer,
                     const Cost *cost) {
    static const char *const access_keys[MEMORY_KIND_COUNT] = {"SRAM AC", "DRAM AC", "OnFlash AC", "OffFlash AC"};
    const NpuConfig *npu = subject->compiled->npu;
    int64_t beats[PORT_COUNT];
    for (int port = 0; port < PORT_COUNT; port++)
        beats[port] = (cost->read_bytes[port] + cost->write_bytes[port]) / npu->beat_bytes;
    const Graph *source = model_entry(subject->source);
    const Tensor *output =
        layer->source == NO_SOURCE ? NULL : operator_output(source, &source->operators.items[layer->source], 0);
    Row row = {.arena = arena};
    add_text(&row, "Original Operator", layer->kind);
    add_text(&row, "NNG Operator", layer->kind);
    add_text(&row, "Target", layer->on_cpu ? "CPU" : "NPU");
    add_integer(&row, "Staging Usage", cost->live_sram);
    add_share(&row, "Peak% (Staging)", cost->live_sram, profile->total.live_sram);
    add_integer(&row, "Op Cycles", cost->cycles);
    add_share(&row, "Network% (cycles)", cost->cycles, profile->total.cycles);
    add_integer(&row, "NPU", cost->cycles);
    for (MemoryKind kind = 0; kind < MEMORY_KIND_COUNT; kind++)
        add_integer(&row, access_keys[kind], access_cycles(subject->target, kind, beats));
    add_integer(&row, "MAC Count", cost->macs);
    add_share(&row, "Network% (MAC)", cost->macs, profile->total.macs);
    add_real(&row, "Util% (MAC)", 100 * profile_mac_use(profile, cost));
    add_text(&row, "Name", output ? output->name : layer->name);
    return row;
}

bool summary_csv_write_layers(Arena *arena, FILE *stream, const Subject *subject, Error *error) {
    NpusimError failure;
    const NpusimReport *report = report_free_with(arena, npusim_profile(subject->model, NULL, NULL, &failure));
    if (!report)
        return FROM_LIBRARY(error, &failure);
    const Profile *profile = report_details(report)->profile;
    Row heading = layer_row(arena, subject, profile, &(Layer){NO_SOURCE, "", "", false}, &profile->total);
    write_line(stream, &heading.keys, "\n");
    for (int i = 0; i < profile->layers.list.count; i++) {
        Row row = layer_row(arena, subject, profile, &profile->layers.list.items[i], &profile->costs[i]);
        write_line(stream, &row.values, "\n");
    }
    return true;
}
