// Usage: npusim-bench BUILD-FOLDER [WORD...]
// A word is a part (commands, growth, viewer or library), the name of a network, or the path of a model to add.
// Without any part it runs them all, and without any network all of its own.
#include "common/base/file.h"
#include "tests/bench/bench.h"
#include "viz/report/terminal.h"

#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

// The library comes last, since a child's peak memory starts at its parent's.
static const struct {
    const char *name;
    void (*run)(const Bench *bench);
} parts[] = {
    {"commands", bench_commands}, {"growth", bench_growth}, {"viewer", bench_viewer}, {"library", bench_library}};

const char *bench_path(const Bench *bench, const Network *network) {
    return arena_printf(bench->arena, "%s/%s.tflite", bench->folder, network->name);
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

// In a process of its own, to keep this one small.
static bool save_networks(const Bench *bench) {
    pid_t child = fork();
    if (child == 0) {
        bool saved = save_each(bench, bench->networks.items, bench->networks.count);
        FOR_EACH (pair, &bench->pairs)
            saved = saved && save_each(bench, *pair, 2);
        _exit(!saved);
    }
    int status;
    return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

int main(int argc, char **argv) {
    Arena arena = {0};
    Bench bench = {.arena = &arena, .programs = argc > 1 ? argv[1] : "build"};
    bench.folder = path_join(&arena, bench.programs, "bench");
    unsigned chosen = 0;
    for (int i = 2; i < argc; i++) {
        int part = 0;
        while (part < COUNT_OF(parts) && strcmp(parts[part].name, argv[i]) != 0)
            part++;
        if (part < COUNT_OF(parts))
            chosen |= 1U << part;
        else if (!add_own_networks(&bench, argv[i]))
            PUSH(&arena, &bench.networks, (Network){name_of_file(&arena, argv[i]), .file = argv[i]});
    }
    if (!bench.networks.count && !bench.pairs.count)
        add_own_networks(&bench, NULL);

    setenv("SDL_VIDEODRIVER", "dummy", 1);
    bool ready = save_networks(&bench);
    if (ready)
        puts("One thread, for the " BENCH_NPU ". A blank is something that failed, or that this machine lacks.");
    for (int part = 0; ready && part < COUNT_OF(parts); part++) {
        bool has_work = parts[part].run == bench_growth ? bench.pairs.count : bench.networks.count;
        has_work |= parts[part].run == bench_viewer;
        if (has_work && (!chosen || chosen & 1U << part))
            parts[part].run(&bench);
    }
    arena_free(&arena);
    return ready ? 0 : ERROR_REQUEST;
}
