// Each feature through the command and through the library, on a job and on one ten times as large, beside a peer.
#include "common/base/file.h"
#include "tests/bench/bench.h"
#include "tests/bench/library_jobs.h"
#include "tests/bench/measure.h"
#include "viz/report/table_print.h"

#include <math.h>
#include <string.h>

// One way in which a job grows.
typedef struct {
    const char *name;
    void (*write)(FILE *json, int size);
    int size, count;
    bool count_grows; // and not the size
} Growth;

// In a command line, %b is the build folder, %m the model, %s the stem of its files, %c the count and %n the NPU.
// A line's output is in %s.NAME.log, where NAME is the task's.
typedef struct {
    const char *name, *command;
    LibraryJob *library; // NULL if npusim.h has no such call
    const char *peer_name, *peer;
} Task;

typedef struct {
    const char *name, *npu;
    const char *extension; // of its model
    bool takes_files;      // of that kind from the user
    WorkloadMaker *make;
    Growth growths[2];
    Task tasks[4];
} Feature;

#define LAYERS \
    { "layers", write_tiny_operations, 100, .count = 1 }
#define AREA \
    { "area", write_image_filter, 5, .count = 1 }
#define MANY(name, count) \
    { name, write_tiny_operations, 4, count, true }

#define NPUSIM(words) "%b/npusim " words " --threads=1"
#define TARGET " %m --accelerator-config=%n --output-dir=%s.out"
#define COMPILE \
    { "compile", NPUSIM("compile" TARGET), job_compile, "Vela", "vela" TARGET "/vela" }
#define PROVE \
    { "verify", NPUSIM("verify" TARGET), .library = job_prove }
#define PYTHON "python3 -B tests/bench/time_python.py "

static const Feature features[] = {
    {"u85",
     "ethos-u85-256",
     ".tflite",
     true,
     make_tflite,
     {LAYERS, AREA},
     {COMPILE,
      {"run", NPUSIM("run" TARGET), .library = job_run_once},
      {"profile", NPUSIM("profile %m --accelerator-config=%n"), .library = job_profile},
      PROVE}},
    {"tosa",
     BENCH_NPU,
     ".tosa",
     true,
     make_tosa,
     {LAYERS, AREA},
     {COMPILE,
      {"run", NPUSIM("run" TARGET), .library = job_run_once},
      {"ref", NPUSIM("ref %m"), job_reference, "TOSA's model",
       "tosa_reference_model --tosa_file=%m --ifm_name=input --ifm_file=%s.npy --ofm_name=output --ofm_file=%s.out.npy "
       "--flatbuffer_dir=. --output_dir=."},
      PROVE}},
    {"pte",
     BENCH_NPU,
     ".pte",
     true,
     make_pte,
     {MANY("delegates", 200), AREA},
     {{"run", NPUSIM("run %m"), .library = job_run_once},
      {"profile", NPUSIM("profile %m"), .library = job_profile},
      {"inspect", .command = NPUSIM("inspect %m")}}},
    {"proofs", BENCH_NPU, ".tflite", true, make_tflite, {LAYERS, AREA}, {PROVE}},
    {"boot",
     BENCH_NPU,
     ".tflite",
     false,
     make_job,
     {MANY("inferences", 20), {"area", write_image_filter, 20, .count = 5}},
     {{"boot", "%b/npusim boot %b/firmware/%n.elf --command-line=r --load=%s.job@0x90000000", .library = job_device}}},
    {"python",
     BENCH_NPU,
     ".tflite",
     true,
     make_tflite,
     {MANY("inferences", 2000), {"area", write_image_filter, 20, .count = 20}},
     {{"invoke", PYTHON "%b/python %m %c", job_run_each, "TFLite", PYTHON "tflite %m %c"}}},
    {"pictures",
     BENCH_NPU,
     ".tflite",
     false,
     make_pictures,
     {{"pictures", NULL, 100, 50, true}, {"area", NULL, 1000, .count = 10}},
     {{"run", NPUSIM("run %s_vela.tflite --input=%s --resize=stretch --normalise=0..1 --no-timing"), NULL,
       "Pillow, TFLite", PYTHON "tflite %m %s"}}},
    {"asm",
     BENCH_NPU,
     ".tflite",
     false,
     make_job,
     {{"layers", write_tiny_operations, 1000, .count = 1}},
     {{"disasm", .command = NPUSIM("disasm %m --source")},
      {"asm", .command = "%b/npusim asm %s.disasm.log --into=%m --output-dir=%s.out"}}},
};

int feature_index(const char *name) {
    for (int i = 0; i < COUNT_OF(features); i++)
        if (strcmp(features[i].name, name) == 0)
            return i;
    return -1;
}

// The words are split first, so that a path may have spaces.
static const char *expand(const Bench *bench, const Workload *workload, const char *line) {
    static const char letters[] = "bmscn";
    const char *values[] = {bench->programs, workload->path, workload->stem,
                            arena_printf(bench->arena, "%d", workload->count), workload->npu};
    const char *text = "";
    for (const char *at = line; *at; at++)
        text = *at == '%' ? arena_printf(bench->arena, "%s%s", text, values[strchr(letters, *++at) - letters])
                          : arena_printf(bench->arena, "%s%c", text, *at == ' ' ? '\n' : *at);
    return text;
}

// A script that times itself leaves out the start of Python.
static ProcessCost measure_line(const Bench *bench, const Workload *workload, const char *line, const char *name) {
    const char *log = arena_printf(bench->arena, "%s.%s.log", workload->stem, name);
    ProcessCost cost = measure_process(expand(bench, workload, line), log);
    if (strncmp(line, PYTHON, strlen(PYTHON)) == 0)
        cost.seconds = logged_seconds(log, "milliseconds");
    return cost;
}

typedef struct {
    Workload workload;
    WorkloadMaker *make;
    LibraryJob *job;
} Errand;

static bool run_errand(void *context) {
    Errand errand = *(Errand *)context;
    Arena arena = {0};
    Error error;
    errand.workload.arena = &arena;
    bool done = errand.make ? errand.make(&errand.workload, &error) : errand.job(&errand.workload);
    if (!done && errand.make)
        say_error("%s: %s", errand.workload.path, error.message);
    arena_free(&arena);
    return done;
}

// `sizes` is 1 for a user's file, which has no larger twin.
static void add_row(const Bench *bench, const char *title, const Task *task, const Workload *workloads, int sizes,
                    Table *table) {
    ProcessCost command[2] = {{NAN, NAN}, {NAN, NAN}};
    double library[2] = {NAN, NAN};
    for (int i = 0; i < sizes; i++) {
        int size = 2 - sizes + i;
        command[size] = measure_line(bench, &workloads[i], task->command, task->name);
        if (task->library)
            library[size] = measure_apart(run_errand, &(Errand){workloads[i], .job = task->library}, true);
    }
    double peer = task->peer ? measure_line(bench, &workloads[sizes - 1], task->peer, "peer").seconds : NAN;
    const double figures[] = {command[1].seconds,
                              command[1].seconds / command[0].seconds,
                              command[1].peak_bytes,
                              command[1].peak_bytes / command[0].peak_bytes,
                              library[1],
                              library[1] / library[0],
                              command[1].seconds / library[1],
                              peer / command[1].seconds};
    table_text(table, arena_printf(bench->arena, "%s, %s", title, task->name));
    for (int i = 0; i < COUNT_OF(figures); i++)
        table_real(table, figures[i]);
    table_text(table, isnan(peer) ? NULL : task->peer_name);
}

static void add_rows(const Bench *bench, const Feature *feature, const char *name, const Workload *workloads, int sizes,
                     Table *table) {
    for (const Task *task = feature->tasks; task < feature->tasks + COUNT_OF(feature->tasks) && task->name; task++)
        add_row(bench, arena_printf(bench->arena, "%s, %s", feature->name, name), task, workloads, sizes, table);
}

static Workload name_workload(const Bench *bench, const Feature *feature, const char *name, int factor) {
    const char *stem = arena_printf(bench->arena, "%s/%s-%s-%d", bench->folder, feature->name, name, factor);
    return (Workload){
        .npu = feature->npu, stem, arena_printf(bench->arena, "%s%s", stem, feature->extension), .count = 1};
}

static void add_growth(const Bench *bench, const Feature *feature, const Growth *growth, Table *table) {
    Workload workloads[2];
    for (int i = 0, factor = 1; i < 2; i++, factor *= 10) {
        workloads[i] = name_workload(bench, feature, growth->name, factor);
        workloads[i].network = (Network){.write = growth->write, growth->size * (growth->count_grows ? 1 : factor)};
        workloads[i].count = growth->count * (growth->count_grows ? factor : 1);
        if (isnan(measure_apart(run_errand, &(Errand){workloads[i], .make = feature->make}, false)))
            return;
    }
    add_rows(bench, feature, growth->name, workloads, 2, table);
}

static void add_feature(const Bench *bench, const Feature *feature, Table *table) {
    for (int i = 0; !bench->files.count && i < COUNT_OF(feature->growths) && feature->growths[i].name; i++)
        add_growth(bench, feature, &feature->growths[i], table);
    FOR_EACH (file, &bench->files) {
        Workload workload = name_workload(bench, feature, file->name, 1);
        workload.path = file->file;
        if (feature->takes_files && path_has_extension(file->file, feature->extension))
            add_rows(bench, feature, file->name, &workload, 1, table);
    }
}

void bench_features(const Bench *bench) {
    static const Column columns[] = {{"Feature, what grows, task", NULL, COLUMN_TEXT},
                                     {"Command", NULL, COLUMN_SECONDS},
                                     {"Growth", NULL, COLUMN_REAL},
                                     {"Memory", NULL, COLUMN_BYTES},
                                     {"Growth", NULL, COLUMN_REAL},
                                     {"Library", NULL, COLUMN_SECONDS},
                                     {"Growth", NULL, COLUMN_REAL},
                                     {"Cmd/lib", NULL, COLUMN_REAL},
                                     {"Peer/cmd", NULL, COLUMN_REAL},
                                     {"Peer", NULL, COLUMN_TEXT}};
    Table table = TABLE(bench->arena, columns);
    for (int i = 0; i < COUNT_OF(features); i++)
        if (!bench->features || bench->features & 1U << i)
            add_feature(bench, &features[i], &table);
    print_titled("Features: processor time of the larger job, and its growth from one a tenth the size (10 is in step)",
                 &table);
}
