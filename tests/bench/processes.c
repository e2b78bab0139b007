#include "common/base/file.h"
#include "tests/bench/bench.h"
#include "tests/bench/measure.h"
#include "viz/report/table_print.h"

#include <math.h>

typedef enum { COMPILE, RUN, REF, VERIFY, PROFILE, INSPECT, DISASM, EXPORT, VIEW, SWEEP, STEP_COUNT } Step;

static const char *const step_names[] = {"compile", "run",    "ref",    "verify", "profile",
                                         "inspect", "disasm", "export", "view",   "sweep"};

static ProcessCost measure_words(const Bench *bench, const char *line) {
    return measure_process(line, path_join(bench->arena, bench->folder, "log"));
}

static const char *compile_words(const Bench *bench, const Network *network, const char *folder) {
    return arena_printf(bench->arena, "%s\n--accelerator-config=%s\n--optimise=%s\n--output-dir=%s/%s",
                        bench_path(bench, network), bench->npu, network->optimise_size ? "Size" : "Performance",
                        bench->folder, folder);
}

// The steps after COMPILE work on its output.
static ProcessCost measure_step(const Bench *bench, const Network *network, Step step) {
    Arena *arena = bench->arena;
    const char *source = bench_path(bench, network), *before = "";
    const char *words = arena_printf(arena, "%s/npusim/%s_vela.tflite", bench->folder, network->name);
    if (step == COMPILE || step == SWEEP)
        words = compile_words(bench, network, step == COMPILE ? "npusim" : "sweep");
    else if (step == REF)
        words = source;
    else if (step == VERIFY)
        words = arena_printf(arena, "%s\n--compiled=%s", source, words);
    else if (step == EXPORT)
        words = arena_printf(arena, "%s\n--output-dir=%s/export", words, bench->folder);
    else if (step == VIEW)
        words = arena_printf(arena, "%s\n--screenshot=%s/view.png", words, bench->folder);
    // Left alone, a sweep would resume from its first try.
    if (step == SWEEP)
        before = arena_printf(arena, "sh\n-c\nrm -rf \"$0\"; exec \"$@\"\n%s/sweep\n", bench->folder);
    return measure_words(bench, arena_printf(arena, "%s%s/npusim\n%s\n%s\n--threads=1", before, bench->programs,
                                             step_names[step], words));
}

static Table step_table(Arena *arena, int steps, ColumnKind kind) {
    Column *columns = NEW_ARRAY(arena, Column, 1 + steps);
    columns[0] = (Column){"Network", NULL, COLUMN_TEXT};
    for (int step = 0; step < steps; step++)
        columns[1 + step] = (Column){step_names[step], NULL, kind};
    return (Table){.arena = arena, .columns = columns, .column_count = 1 + steps};
}

void bench_commands(const Bench *bench) {
    static const Column vela_columns[] = {{"Network", NULL, COLUMN_TEXT},
                                          {"Time", NULL, COLUMN_SECONDS},
                                          {"Over npusim's", NULL, COLUMN_REAL},
                                          {"Memory", NULL, COLUMN_BYTES},
                                          {"Over npusim's", NULL, COLUMN_REAL}};
    Arena *arena = bench->arena;
    Table times = step_table(arena, STEP_COUNT, COLUMN_SECONDS), peaks = step_table(arena, STEP_COUNT, COLUMN_BYTES);
    Table vela = TABLE(arena, vela_columns);
    FOR_EACH (network, &bench->networks) {
        ProcessCost costs[STEP_COUNT];
        table_text(&times, network->name);
        table_text(&peaks, network->name);
        for (Step step = 0; step < STEP_COUNT; step++) {
            costs[step] = measure_step(bench, network, step);
            table_real(&times, costs[step].seconds);
            table_real(&peaks, costs[step].peak_bytes);
        }
        ProcessCost peer = measure_words(bench, arena_printf(arena, "vela\n%s", compile_words(bench, network, "vela")));
        if (isnan(peer.seconds))
            continue;
        table_text(&vela, network->name);
        table_real(&vela, peer.seconds);
        table_real(&vela, peer.seconds / costs[COMPILE].seconds);
        table_real(&vela, peer.peak_bytes);
        table_real(&vela, peer.peak_bytes / costs[COMPILE].peak_bytes);
    }
    print_titled("Commands: processor time of a whole process (sweep has one point)", &times);
    print_titled("Commands: peak memory", &peaks);
    print_titled(table_rows(&vela) ? "Vela's compilation" : "Vela is not installed.", &vela);

    ProcessCost start = measure_words(bench, arena_printf(arena, "%s/npusim\npasses", bench->programs));
    ProcessCost fuzz =
        measure_words(bench, arena_printf(arena, "%s/npusim\nfuzz\n--count=100\n--threads=1", bench->programs));
    say(stdout, "\npasses, which is all start-up: %s. fuzz, for each graph: %s.\n", seconds_text(arena, start.seconds),
        seconds_text(arena, fuzz.seconds / 100));
}

void bench_growth(const Bench *bench) {
    Table times = step_table(bench->arena, SWEEP, COLUMN_REAL), peaks = step_table(bench->arena, SWEEP, COLUMN_REAL);
    FOR_EACH (pair, &bench->pairs) {
        table_text(&times, (*pair)[0].name);
        table_text(&peaks, (*pair)[0].name);
        for (Step step = 0; step < SWEEP; step++) {
            ProcessCost small = measure_step(bench, &(*pair)[0], step), large = measure_step(bench, &(*pair)[1], step);
            table_real(&times, large.seconds / small.seconds);
            table_real(&peaks, large.peak_bytes / small.peak_bytes);
        }
    }
    print_titled("Growth of time at ten times the job (10 is in step)", &times);
    print_titled("Growth of peak memory", &peaks);
}
