// A profile as a table and in words.
#include "common/base/number_text.h"
#include "compiler/profile/profile.h"
#include "sim/timing/timing.h"

#include <string.h>

// Shares, in percent, below which something is not worth a sentence.
enum { NOTABLE_BOUND = 20, NOTABLE_PADDING = 10, DECISIVE_BOUND = 60 };

const char *profile_port_name(const Profile *profile, int port) {
    const PortTiming *ports = profile->platform->ports;
    const char *const *known = profile->platform->memories;
    const char *second = profile->compiled->npu->product == PRODUCT_U85 ? "EXT memory" : "AXI1 memory";
    if (known[port])
        return port == 1 && strcmp(known[0], known[1]) == 0 ? second : known[port];
    if (port == 0)
        return "SRAM";
    if (port_beat_rate(&ports[1]) >= port_beat_rate(&ports[0]) && ports[1].rlatency <= ports[0].rlatency)
        return second;
    return profile->compiled->npu->product == PRODUCT_U55 ? "flash" : "DRAM";
}

const char *profile_bound_name(Arena *arena, const Profile *profile, Bound bound) {
    static const char *const units[BOUND_PORTS] = {"MAC array", "weight decoder", "output unit", "set-up"};
    if (bound < BOUND_PORTS)
        return units[bound];
    int port = (int)(bound - BOUND_PORTS) / 2;
    return arena_printf(arena, "%s %s", profile_port_name(profile, port),
                        bound == port_bound(port, true) ? "latency" : "bandwidth");
}

static double percent(int64_t part, int64_t whole) {
    return whole > 0 ? 100.0 * (double)part / (double)whole : 0;
}

enum { FIRST_PORT_COLUMN = 6 };
static const Column columns[] = {
    {"#", "operator", COLUMN_COUNT},
    {"Operator", "kind", COLUMN_TEXT},
    {"Name", "name", COLUMN_TEXT},
    {"Cycles", "cycles", COLUMN_COUNT},
    {"Share", "share", COLUMN_PERCENT},
    {"MAC use", "mac_use", COLUMN_PERCENT},
    {"AXI0", "axi0_bytes", COLUMN_BYTES},
    {"AXI1", "axi1_bytes", COLUMN_BYTES},
    {"Live SRAM", "live_sram_bytes", COLUMN_BYTES},
    {"Bound by", "bound", COLUMN_TEXT},
    {NULL, "macs", COLUMN_COUNT},
    {NULL, "padding_macs", COLUMN_COUNT},
    {NULL, "padding_bytes", COLUMN_BYTES},
    {NULL, "axi0_write_bytes", COLUMN_BYTES},
    {NULL, "axi1_write_bytes", COLUMN_BYTES},
    {NULL, "dma_wait_cycles", COLUMN_COUNT},
    // In the order of Bound
    {NULL, "mac_cycles", COLUMN_COUNT},
    {NULL, "decoder_cycles", COLUMN_COUNT},
    {NULL, "output_cycles", COLUMN_COUNT},
    {NULL, "setup_cycles", COLUMN_COUNT},
    {NULL, "axi0_bandwidth_cycles", COLUMN_COUNT},
    {NULL, "axi0_latency_cycles", COLUMN_COUNT},
    {NULL, "axi1_bandwidth_cycles", COLUMN_COUNT},
    {NULL, "axi1_latency_cycles", COLUMN_COUNT},
};

static const char *bound_text(Arena *arena, const Profile *profile, const Cost *cost) {
    Bound main = profile_main_bound(cost);
    const char *name = profile_bound_name(arena, profile, main);
    if (cost->cycles == 0 && cost->written_bytes == 0 && image_may_jump(profile->compiled))
        return "in a branch that is not taken";
    if (cost->cycles == 0)
        return "hidden behind other work";
    if (cost->called_cycles > cost->by_bound[main])
        return "streams of its subgraphs";
    return main >= BOUND_PORTS && 2 * cost->dma_wait > cost->by_bound[main] ? arena_printf(arena, "%s (DMA wait)", name)
                                                                            : name;
}

static void add_figures(Table *table, const Profile *profile, const Cost *cost) {
    table_integer(table, cost->cycles);
    table_real(table, percent(cost->cycles, profile->total.cycles));
    if (cost->macs > 0)
        table_real(table, 100 * profile_mac_use(profile, cost));
    else
        table_blank(table);
    for (int port = 0; port < PORT_COUNT; port++)
        table_integer(table, cost->read_bytes[port] + cost->write_bytes[port]);
    table_integer(table, cost->live_sram);
    table_text(table, bound_text(table->arena, profile, cost));
    const int64_t more[] = {cost->macs,           cost->padding_macs,   cost->padding_bytes,
                            cost->write_bytes[0], cost->write_bytes[1], cost->dma_wait};
    for (int i = 0; i < COUNT_OF(more); i++)
        table_integer(table, more[i]);
    for (Bound bound = 0; bound < BOUND_COUNT; bound++)
        table_integer(table, cost->by_bound[bound]);
}

static void add_cpu_figures(Table *table, const Cost *cost) {
    while (table->cells.count % table->column_count != 0) {
        const Column *column = &columns[table->cells.count % table->column_count];
        if (column->kind == COLUMN_TEXT) {
            table_text(table, "on the CPU: not timed");
            table_style(table, STYLE_WARNING);
        } else if (column[0].title && column[1].kind == COLUMN_TEXT) {
            table_integer(table, cost->live_sram);
        } else {
            table_blank(table);
        }
    }
}

Table profile_table(Arena *arena, const Profile *profile) {
    Column *named = arena_copy(arena, columns, sizeof columns);
    for (int port = 0; port < PORT_COUNT; port++)
        named[FIRST_PORT_COLUMN + port].title = port_name(profile->compiled->npu, port);
    Table table = {.arena = arena, .columns = named, COUNT_OF(columns)};
    for (int i = 0; i < profile->layers.list.count; i++) {
        const Layer *layer = &profile->layers.list.items[i];
        table_integer(&table, layer_number(&profile->layers, i));
        table_text(&table, layer->kind);
        table_text(&table, layer->name);
        if (layer->on_cpu && profile->costs[i].cycles == 0)
            add_cpu_figures(&table, &profile->costs[i]);
        else
            add_figures(&table, profile, &profile->costs[i]);
    }
    return table;
}

void profile_add_total(Table *table, const Profile *profile) {
    table_blank(table);
    table_text(table, "Total");
    table_style(table, STYLE_HEADING);
    table_blank(table);
    add_figures(table, profile, &profile->total);
}

static const char *port_sentence(Arena *arena, const Profile *profile, int port) {
    const Cost *total = &profile->total;
    int64_t bandwidth = total->by_bound[port_bound(port, false)], latency = total->by_bound[port_bound(port, true)];
    double share = percent(bandwidth + latency, total->cycles);
    const char *remedy = latency > bandwidth ? "Its latency is the limit, not its bandwidth: lower latency or more "
                                               "transactions in flight would help"
                         : port == 0         ? "Its bandwidth is the limit: a faster SRAM would help"
                                             : "Its bandwidth is the limit: faster memory, "
                                               "or pruned or clustered weights would help";
    bool decisive = share >= DECISIVE_BOUND && profile->larger_npu_is_no_faster;
    return arena_printf(arena, "%.0f%% of the time is spent waiting for %s%s. %s.", share,
                        profile_port_name(profile, port), decisive ? ", so a larger NPU will not help" : "", remedy);
}

static const char *unit_sentence(Arena *arena, const Profile *profile, Bound bound) {
    static const char *const meanings[BOUND_PORTS] = {
        [BOUND_MAC] = "the MAC array sets the pace, so less arithmetic would help",
        [BOUND_DECODER] = "the weight decoder sets the pace: each weight serves too few outputs, as in fully connected "
                          "layers",
        [BOUND_OUTPUT] =
            "the output unit sets the pace, as in elementwise operators, tables and layers with few inputs "
            "for each output",
        [BOUND_CONTROL] = "the NPU is setting operations up, so fewer and larger ones would help",
    };
    return arena_printf(arena, "For %.0f%% of the time %s.",
                        percent(profile->total.by_bound[bound], profile->total.cycles), meanings[bound]);
}

// The largest cause, and any other that is notable. A port's two bounds count as one.
static void add_bounds(Arena *arena, const Profile *profile, StringList *lines) {
    Cost left = profile->total;
    for (int port = 0; port < PORT_COUNT; port++) {
        left.by_bound[port_bound(port, false)] += left.by_bound[port_bound(port, true)];
        left.by_bound[port_bound(port, true)] = 0;
    }
    for (Bound bound = profile_main_bound(&left);
         (lines->count == 0 && left.by_bound[bound] > 0) || percent(left.by_bound[bound], left.cycles) >= NOTABLE_BOUND;
         bound = profile_main_bound(&left)) {
        const char *line = bound < BOUND_PORTS ? unit_sentence(arena, profile, bound)
                                               : port_sentence(arena, profile, (int)(bound - BOUND_PORTS) / 2);
        PUSH(arena, lines, line);
        left.by_bound[bound] = 0;
    }
}

static void add_costliest(Arena *arena, const Profile *profile, StringList *lines) {
    int costliest = 0;
    for (int i = 1; i < profile->layers.list.count; i++)
        costliest = profile->costs[i].cycles > profile->costs[costliest].cycles ? i : costliest;
    const Cost *cost = &profile->costs[costliest];
    if (cost->cycles < profile->total.cycles)
        PUSH(arena, lines,
             arena_printf(arena, "The costliest operator is %s, with %.0f%% of the cycles, bound by %s%s.",
                          layer_label(arena, &profile->layers, costliest), percent(cost->cycles, profile->total.cycles),
                          profile_main_bound(cost) < BOUND_CONTROL ? "the " : "", bound_text(arena, profile, cost)));
}

static double padding_weight(const Profile *profile, const Cost *cost) {
    const Cost *total = &profile->total;
    return percent(cost->padding_macs, total->macs + total->padding_macs) +
           percent(cost->padding_bytes, total->written_bytes);
}

static void add_padding(Arena *arena, const Profile *profile, StringList *lines) {
    const Cost *total = &profile->total;
    double macs = percent(total->padding_macs, total->macs + total->padding_macs);
    double bytes = percent(total->padding_bytes, total->written_bytes);
    if (macs < NOTABLE_PADDING && bytes < NOTABLE_PADDING)
        return;
    int worst = 0;
    for (int i = 1; i < profile->layers.list.count; i++)
        if (padding_weight(profile, &profile->costs[i]) > padding_weight(profile, &profile->costs[worst]))
            worst = i;
    const Cost *cost = &profile->costs[worst];
    const char *lost_macs = arena_printf(arena, "%s (%.0f%% of the MAC array's work)",
                                         counted_text(arena, total->padding_macs, "MAC"), macs);
    const char *lost_bytes = arena_printf(arena, "%s (%.0f%% of the bytes that operators write)",
                                          bytes_text(arena, total->padding_bytes), bytes);
    PUSH(arena, lines,
         arena_printf(arena, "Padding channels wastes %s. The worst is %s, which pads %s to %d.",
                      bytes < 1  ? lost_macs
                      : macs < 1 ? lost_bytes
                                 : arena_printf(arena, "%s and %s", lost_macs, lost_bytes),
                      layer_label(arena, &profile->layers, worst), counted_text(arena, cost->padded_depth, "channel"),
                      cost->padded_to));
}

bool profile_waits_for_external_memory(const Profile *profile) {
    const Cost *total = &profile->total;
    return percent(total->by_bound[port_bound(1, false)] + total->by_bound[port_bound(1, true)], total->cycles) >=
           NOTABLE_BOUND;
}

StringList profile_verdict(Arena *arena, const Profile *profile) {
    StringList lines = {0};
    if (profile->total.cycles > 0) {
        add_bounds(arena, profile, &lines);
        if (profile->npu_advice)
            PUSH(arena, &lines, profile->npu_advice);
        if (profile->sram_advice)
            PUSH(arena, &lines, profile->sram_advice);
        add_costliest(arena, profile, &lines);
        add_padding(arena, profile, &lines);
    }
    if (profile->total.called_cycles > 0)
        PUSH(arena, &lines,
             arena_printf(arena,
                          "%.0f%% of the time is in subgraphs that an IF or a WHILE runs on inputs of 0. What "
                          "bounds those is not worked out.",
                          percent(profile->total.called_cycles, profile->total.cycles)));
    int on_cpu = compiled_cpu_operators(profile->compiled);
    if (on_cpu > 0)
        PUSH(
            arena, &lines,
            arena_printf(arena, "The time of %s on the CPU is not included.", counted_text(arena, on_cpu, "operator")));
    return lines;
}

Table profile_bounds_table(Arena *arena, const Profile *profile) {
    static const Column bound_columns[] = {
        {"Bound by", "name", COLUMN_TEXT}, {"Cycles", "cycles", COLUMN_COUNT}, {"Share", "share", COLUMN_PERCENT}};
    Table table = TABLE(arena, bound_columns);
    for (Bound bound = 0; bound < BOUND_COUNT; bound++) {
        int64_t cycles = profile->total.by_bound[bound];
        table_text(&table, profile_bound_name(arena, profile, bound));
        table_integer(&table, cycles);
        table_real(&table, cycles ? 100.0 * (double)cycles / (double)profile->total.cycles : 0);
    }
    return table;
}
