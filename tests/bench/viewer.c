#include "common/base/file.h"
#include "tests/bench/bench.h"
#include "tests/bench/measure.h"
#include "viz/report/table_print.h"

#include <math.h>
#include <string.h>

static const char *write_script(const Bench *bench, const char *name, const char *text) {
    const char *path = path_join(bench->arena, bench->folder, name);
    Error error;
    if (!file_write(path, (Bytes){(const uint8_t *)text, strlen(text)}, NULL, &error))
        say_error("%s", error.message);
    return path;
}

static const char *log_path(const Bench *bench) {
    return path_join(bench->arena, bench->folder, "log");
}

static void add_row(const Bench *bench, const Network *network, Table *table) {
    static const char *const figures[] = {"slowest seek", "mean frame", "slowest frame", "slowest zoom"};
    const char *view = arena_printf(
        bench->arena, "%s/npusim\nview\n%s\n--accelerator-config=%s\n--threads=1\n--optimise=%s", bench->programs,
        bench_path(bench, network), bench->npu, network->optimise_size ? "Size" : "Performance");
    ProcessCost open = measure_process(view, log_path(bench));
    const char *script = write_script(bench, "measure.txt", "size 1920 1080\nmeasure\n");
    ProcessCost use = measure_process(arena_printf(bench->arena, "%s\n--script=%s", view, script), log_path(bench));
    table_text(table, network->name);
    table_real(table, open.seconds);
    for (int i = 0; i < COUNT_OF(figures); i++)
        table_real(table, logged_seconds(log_path(bench), figures[i]));
    table_real(table, use.peak_bytes);
}

void bench_viewer(const Bench *bench) {
    static const Column columns[] = {{"Network", NULL, COLUMN_TEXT},          {"Open", NULL, COLUMN_SECONDS},
                                     {"Slowest seek", NULL, COLUMN_SECONDS},  {"Mean frame", NULL, COLUMN_SECONDS},
                                     {"Slowest frame", NULL, COLUMN_SECONDS}, {"Slowest zoom", NULL, COLUMN_SECONDS},
                                     {"Memory", NULL, COLUMN_BYTES}};
    Table table = TABLE(bench->arena, columns);
    FOR_EACH (network, &bench->networks)
        add_row(bench, network, &table);
    FOR_EACH (pair, &bench->pairs)
        for (int i = 0; i < 2; i++)
            add_row(bench, &(*pair)[i], &table);
    say_styled(stdout, STYLE_HEADING,
               "\nViewer: processor time at 1920x1080. Opening includes compiling and comparing\n");
    table_print(stdout, &table);
    measure_process(
        arena_printf(bench->arena, "xvfb-run\n-a\nsh\ntests/bench/idle_viewer.sh\n%s/npusim", bench->programs),
        log_path(bench));
    double idle = logged_seconds(log_path(bench), "idle");
    if (isnan(idle))
        puts("An idle window is measured only where xvfb-run is installed.");
    else
        printf("An idle window uses %.3f%% of a processor.\n", 100 * idle);
}
