#include "tests/viz/cli/drive.h"

#include "common/base/file.h"
#include "common/formats/arrays/npy.h"

#include <spawn.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

// Criterion gives each test a process of its own.
static Arena arena;
static const char *folder;
static cJSON *documents;

static const char *absolute(const char *path) {
    char *resolved = realpath(path, NULL);
    cr_assert(resolved, "%s is missing; run the tests from the project's root with `make test`", path);
    const char *copy = arena_printf(&arena, "%s", resolved);
    free(resolved);
    return copy;
}

void sandbox_open(void) {
    const char *programs = getenv("NPUSIM_BIN"), *path = getenv("PATH");
    folder = test_folder(&arena);
    documents = cJSON_CreateArray();
    setenv("PATH", arena_printf(&arena, "%s:%s", absolute(programs ? programs : "build"), path ? path : ""), 1);
    cr_assert_eq(symlink(absolute("models"), path_join(&arena, folder, "models")), 0);
}

void sandbox_close(void) {
    test_folder_remove(folder);
    cJSON_Delete(documents);
    arena_free(&arena);
}

Arena *sandbox_arena(void) {
    return &arena;
}

__attribute__((format(printf, 2, 0))) static Outcome run_line(int wanted, const char *format, va_list arguments) {
    char *line;
    cr_assert_geq(vasprintf(&line, format, arguments), 0);
    char *words[] = {"sh",
                     "-c",
                     "cd \"$0\" && (eval \"$1\") </dev/null >.stdout 2>.stderr",
                     (char *)folder,
                     arena_printf(&arena, "%s", line),
                     NULL};
    free(line);
    pid_t child;
    int status;
    cr_assert_eq(posix_spawnp(&child, "sh", NULL, NULL, words, environ), 0);
    cr_assert_eq(waitpid(child, &status, 0), child);
    Outcome outcome = {WIFEXITED(status) ? WEXITSTATUS(status) : -1, sandbox_text(".stdout"), sandbox_text(".stderr")};
    cr_assert(wanted < 0 || outcome.status == wanted, "`%s` exited with %d, not %d:\n%.2000s%.2000s", words[4],
              outcome.status, wanted, outcome.out, outcome.err);
    return outcome;
}

Outcome shell(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    Outcome outcome = run_line(-1, format, arguments);
    va_end(arguments);
    return outcome;
}

Outcome succeed(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    Outcome outcome = run_line(0, format, arguments);
    va_end(arguments);
    return outcome;
}

const char *fail_with(int status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    Outcome outcome = run_line(status, format, arguments);
    va_end(arguments);
    return outcome.err;
}

const char *sandbox_path(const char *name) {
    return path_join(&arena, folder, name);
}

void sandbox_write(const char *name, Bytes contents) {
    test_file(&arena, folder, name, contents);
}

void sandbox_write_network(const char *name, const char *json) {
    sandbox_write(name, test_json(&arena, json));
}

Bytes sandbox_read(const char *name) {
    Bytes contents;
    Error error;
    cr_assert(file_read(&arena, sandbox_path(name), &contents, &error), "%s", error.message);
    return contents;
}

const char *sandbox_text(const char *name) {
    return (const char *)sandbox_read(name).data;
}

const cJSON *parse_json(const char *text) {
    cJSON *document = cJSON_ParseWithOpts(text, NULL, true);
    cr_assert(document, "this is not pure JSON:\n%.2000s", text);
    cJSON_AddItemToArray(documents, document);
    return document;
}

const cJSON *report_of(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *words;
    int length = vasprintf(&words, format, arguments);
    va_end(arguments);
    cr_assert_geq(length, 0);
    Outcome outcome = succeed("npusim %s --json -", words);
    free(words);
    return parse_json(outcome.out);
}

const cJSON *json_at(const cJSON *root, const char *path) {
    char *rest = arena_printf(&arena, "%s", path);
    for (char *key; root && (key = strtok_r(rest, ".", &rest));)
        root = cJSON_IsArray(root) ? cJSON_GetArrayItem(root, (int)strtol(key, NULL, 10))
                                   : cJSON_GetObjectItemCaseSensitive(root, key);
    cr_assert(root, "the report has no %s", path);
    return root;
}

double number_at(const cJSON *root, const char *path) {
    const cJSON *item = json_at(root, path);
    cr_assert(cJSON_IsNumber(item), "%s is not a number", path);
    return item->valuedouble;
}

const char *text_at(const cJSON *root, const char *path) {
    const cJSON *item = json_at(root, path);
    cr_assert(cJSON_IsString(item), "%s is not a string", path);
    return item->valuestring;
}

void sandbox_open_with_network(void) {
    sandbox_open();
    sandbox_write_network("net.json", SMALL_NETWORK);
}

void sandbox_write_array(const char *name, DataType type, Shape shape, const void *data) {
    Bytes file;
    Error error;
    cr_assert(npy_write(&arena, &(Tensor){.type = type, .shape = shape, .data = data}, &file, &error), "%s",
              error.message);
    sandbox_write(name, file);
}

Tensor sandbox_read_array(const char *name) {
    Tensor array;
    Error error;
    cr_assert(npy_read(&arena, sandbox_read(name), &array, &error), "%s: %s", name, error.message);
    return array;
}
