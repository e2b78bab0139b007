#include "common/base/file.h"
#include "tests/support/support.h"

#include <criterion/criterion.h>
#include <dirent.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static Arena arena;
static Error error;
static const char *folder, *path;

static void start(void) {
    folder = test_folder(&arena);
    path = test_file(&arena, folder, "out.txt", test_bytes("old"));
}

static void finish(void) {
    test_folder_remove(folder);
    arena_free(&arena);
}

TestSuite(file, .init = start, .fini = finish);

static const char *contents_of(const char *name) {
    Bytes contents;
    cr_assert(file_read(&arena, name, &contents, &error), "%s", error.message);
    return (const char *)contents.data;
}

static void assert_untouched(void) {
    cr_assert_str_eq(contents_of(path), "old");
    DIR *listing = opendir(folder);
    int entries = 0;
    while (listing && readdir(listing))
        entries++;
    cr_assert(listing && closedir(listing) == 0);
    cr_assert_eq(entries, 3, "only ., .. and the file");
}

Test(file, makes_folders_and_replaces_through_links) {
    cr_assert_str_eq(contents_of(test_file(&arena, folder, "a b/é/new", test_bytes("text"))), "text");
    cr_assert_eq(symlink(path, path_join(&arena, folder, "link")), 0);
    test_file(&arena, folder, "link", test_bytes("new"));
    cr_assert_str_eq(contents_of(path), "new");
    cr_assert_not(file_write(path_join(&arena, path, "inside"), test_bytes(""), NULL, &error));
    assert_contains(error.message, "where a folder is needed");
}

Test(file, never_replaces_an_input) {
    StringList inputs = {0};
    PUSH(&arena, &inputs, path);
    cr_assert_not(file_write(path_join(&arena, folder, "./out.txt"), test_bytes("new"), &inputs, &error));
    assert_contains(error.message, "one of the inputs");
    assert_untouched();
}

Test(file, a_failed_write_leaves_the_old_file) {
    struct rlimit before;
    getrlimit(RLIMIT_FSIZE, &before);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){1000, before.rlim_max});
    bool written = file_write(path, (Bytes){arena_alloc(&arena, 50000), 50000}, NULL, &error);
    setrlimit(RLIMIT_FSIZE, &before);
    cr_assert_not(written);
    assert_contains(error.message, "out.txt: cannot write it");
    assert_untouched();
}

Test(file, an_interrupt_leaves_the_old_file) {
    pid_t writer = fork();
    if (writer == 0) {
        OutputFile output;
        if (output_open(&output, path, NULL, &error) && fputs("half", output.stream) >= 0 && fflush(output.stream) == 0)
            raise(SIGKILL);
        _exit(1);
    }
    int status;
    cr_assert(waitpid(writer, &status, 0) == writer && WIFSIGNALED(status));
    cr_assert_str_eq(contents_of(path), "old");
}

Test(file, reads_a_long_pipe) {
    enum { SIZE = 3 << 20 };
    int ends[2];
    cr_assert_eq(pipe(ends), 0);
    const char *text = arena_printf(&arena, "%*s", SIZE, "end");
    pid_t writer = fork();
    if (writer == 0)
        _exit(!file_write(arena_printf(&arena, "/dev/fd/%d", ends[1]), test_bytes(text), NULL, &error));
    close(ends[1]);
    cr_assert(strcmp(contents_of(arena_printf(&arena, "/dev/fd/%d", ends[0])), text) == 0);
    cr_assert_eq(waitpid(writer, NULL, 0), writer);
}

Test(file, says_why_it_cannot_read) {
    Bytes contents;
    cr_assert_not(file_read(&arena, path_join(&arena, folder, "missing"), &contents, &error));
    assert_contains(error.message, "missing: cannot open it");
    cr_assert_not(file_read(&arena, folder, &contents, &error));
    assert_contains(error.message, "cannot read it");
    cr_assert_eq(truncate(path, INT64_C(3) << 30), 0);
    cr_assert_not(file_read(&arena, path, &contents, &error));
    assert_contains(error.message, "limit of 2 GiB");
}

Test(file, takes_paths_apart) {
    cr_assert_str_eq(path_stem(&arena, "a.b/kws.v2.tflite"), "kws.v2");
    cr_assert_str_eq(path_stem(&arena, "a.b/.hidden"), ".hidden");
    cr_assert_str_eq(path_join(&arena, "a/", "b"), "a/b");
    cr_assert(path_has_extension("A.JSON", ".json") && !path_has_extension("on", ".json"));
}
