// Usage: npusim-bench BUILD-FOLDER [WORD...]
// A word is a part (features, commands, growth, viewer or library), one feature (u85, tosa, pte, proofs, boot, python,
// pictures or asm), an NPU for the other parts, the name of a network, or the path of a model to add.
// Without any part or feature it runs them all, and without any network all of its own.
#include "common/base/file.h"
#include "tests/bench/bench.h"
#include "tests/bench/measure.h"
#include "viz/report/table_print.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// The library comes last, since a child's peak memory starts at its parent's.
static const struct {
    const char *name;
    void (*run)(const Bench *bench);
} parts[] = {{"features", bench_features},
             {"commands", bench_commands},
             {"growth", bench_growth},
             {"viewer", bench_viewer},
             {"library", bench_library}};

const char *bench_path(const Bench *bench, const Network *network) {
    return arena_printf(bench->arena, "%s/%s.tflite", bench->folder, network->name);
}

void print_titled(const char *title, const Table *table) {
    say_styled(stdout, STYLE_HEADING, "\n%s\n", title);
    table_print(stdout, table);
    fflush(stdout);
}

// `name` is NULL for all of them.
static bool add_own_networks(Bench *bench, const char *name) {
    int before = bench->networks.count + bench->pairs.count;
    for (int i = 0; i < standard_network_count; i++)
        if (!name || strcmp(standard_networks[i].name, name) == 0)
            PUSH(bench->arena, &bench->networks, standard_networks[i]);
    for (int i = 0; i < growth_pair_count; i++)
        if (!name || strcmp(growth_pairs[i][0].name, name) == 0)
            PUSH(bench->arena, &bench->pairs, growth_pairs[i]);
    return bench->networks.count + bench->pairs.count > before;
}

// A file that is just called "model" goes by its folder's name.
static const char *name_of_file(Arena *arena, const char *path) {
    const char *stem = path_stem(arena, path), *slash = strrchr(path, '/');
    if (strcmp(stem, "model") != 0 || !slash)
        return stem;
    return basename(arena_printf(arena, "%.*s", (int)(slash - path), path));
}

static bool save_each(const Bench *bench, const Network *networks, int count) {
    Error error;
    for (int i = 0; i < count; i++) {
        if (!network_save(&networks[i], bench_path(bench, &networks[i]), &error)) {
            say_error("%s: %s", networks[i].name, error.message);
            return false;
        }
    }
    return true;
}

static bool save_networks(void *context) {
    const Bench *bench = context;
    bool saved = save_each(bench, bench->networks.items, bench->networks.count);
    FOR_EACH (pair, &bench->pairs)
        saved = saved && save_each(bench, *pair, 2);
    return saved;
}

// Returns a bit for the part that the word chooses, if any.
static unsigned read_word(Bench *bench, const char *word) {
    for (int part = 0; part < COUNT_OF(parts); part++)
        if (strcmp(parts[part].name, word) == 0)
            return 1U << part;
    if (feature_index(word) >= 0) {
        bench->features |= 1U << feature_index(word);
        return read_word(bench, "features");
    }
    if (strncmp(word, "ethos-", strlen("ethos-")) == 0 && !strchr(word, '.')) {
        bench->npu = word;
    } else if (!add_own_networks(bench, word)) {
        Network network = {name_of_file(bench->arena, word), .file = word};
        PUSH(bench->arena, &bench->files, network);
        if (!path_has_extension(word, ".tosa") && !path_has_extension(word, ".pte"))
            PUSH(bench->arena, &bench->networks, network);
    }
    return 0;
}

static bool has_work(const Bench *bench, void (*part)(const Bench *bench), bool has_own_choice) {
    if (part == bench_features)
        return !has_own_choice || bench->files.count || bench->features;
    return (part != bench_growth && bench->networks.count) ||
           ((part == bench_growth || part == bench_viewer) && bench->pairs.count);
}

int main(int argc, char **argv) {
    Arena arena = {0};
    Bench bench = {.arena = &arena, .programs = argc > 1 ? argv[1] : "build", .npu = BENCH_NPU};
    bench.folder = path_join(&arena, bench.programs, "bench");
    unsigned chosen = 0;
    for (int i = 2; i < argc; i++)
        chosen |= read_word(&bench, argv[i]);
    bool has_own_choice = bench.networks.count || bench.pairs.count || bench.files.count;
    if (!has_own_choice)
        add_own_networks(&bench, NULL);

    setenv("SDL_VIDEODRIVER", "dummy", 1);
    bool ready = !isnan(measure_apart(save_networks, &bench, false));
    if (ready)
        printf("One thread, for the %s. A blank is something that failed, or that this machine lacks.\n", bench.npu);
    for (int part = 0; ready && part < COUNT_OF(parts); part++)
        if (has_work(&bench, parts[part].run, has_own_choice) && (!chosen || chosen & 1U << part))
            parts[part].run(&bench);
    arena_free(&arena);
    return ready ? 0 : ERROR_REQUEST;
}
