#include "common/base/file.h"

#include "common/base/integers.h"
#include "common/base/limits.h"
#include "common/base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool fail_errno(Error *error, const char *path, const char *action) {
    return FAIL(error, "%s: cannot %s: %s", path, action, strerror(errno));
}

static bool read_stream(Arena *arena, FILE *stream, const char *path, Bytes *contents, Error *error) {
    struct stat status;
    int64_t capacity = fstat(fileno(stream), &status) == 0 && S_ISREG(status.st_mode) ? status.st_size : 1 << 20;
    Arena held = {0};
    for (Bytes so_far = {0}; capacity <= MAX_FILE_BYTES;) {
        Arena grown = {0};
        uint8_t *data = arena_try_alloc(&grown, (size_t)capacity + 1);
        if (data && so_far.size)
            memcpy(data, so_far.data, so_far.size);
        arena_free(&held);
        held = grown;
        if (!data)
            return FAIL(error, "%s: there is not enough memory to read it", path);
        // Asking for a byte more than is expected shows whether this is the end, as a pipe has no size.
        so_far = (Bytes){data, so_far.size + fread(data + so_far.size, 1, (size_t)capacity + 1 - so_far.size, stream)};
        if (so_far.size <= (size_t)capacity) {
            arena_adopt(arena, &held);
            *contents = so_far;
            return !ferror(stream) || fail_errno(error, path, "read it");
        }
        capacity = max64(capacity + 1, min64(4 * capacity + 4096, MAX_FILE_BYTES));
    }
    arena_free(&held);
    return FAIL(error, "%s: the file is larger than the limit of 2 GiB", path);
}

bool file_read(Arena *arena, const char *path, Bytes *contents, Error *error) {
    FILE *stream = fopen(path, "rbe");
    if (!stream)
        return fail_errno(error, path, "open it");
    bool ok = read_stream(arena, stream, path, contents, error);
    fclose(stream);
    if (ok && strncmp((const char *)contents->data, LFS_POINTER, strlen(LFS_POINTER)) == 0)
        return FAIL(error, "%s: this is a Git LFS pointer, not the file itself; run `git lfs pull`", path);
    return ok;
}

bool path_is_folder(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

// Makes a folder and its parents, unless they exist.
static bool folder_make(const char *path, Error *error) {
    Arena arena = {0};
    char *partial = arena_printf(&arena, "%s/", *path ? path : ".");
    bool ok = true;
    for (char *slash = partial; ok && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        if (!path_is_folder(partial) && mkdir(partial, 0777) != 0 && !(errno == EEXIST && path_is_folder(partial)))
            ok = errno == EEXIST ? FAIL(error, "%s: this is a file, where a folder is needed", partial)
                                 : fail_errno(error, partial, "make this folder");
        *slash = '/';
    }
    arena_free(&arena);
    return ok;
}

static const char *path_folder(Arena *arena, const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? arena_printf(arena, "%.*s", (int)(slash - path + 1), path) : ".";
}

static bool is_same(const struct stat *file, const char *path) {
    struct stat other;
    return stat(path, &other) == 0 && other.st_dev == file->st_dev && other.st_ino == file->st_ino;
}

// The number that ends a path such as /proc/123/fd/4 or /dev/fd/4, or -1. Sets `*is_own` if this process holds it.
static int descriptor_named(Arena *arena, const char *path, bool *is_own) {
    char folder[PATH_MAX], self[PATH_MAX];
    int64_t number;
    if (!text_to_integer(basename(path), &number) || number < 0 || number > INT_MAX ||
        !realpath(path_folder(arena, path), folder) || fnmatch("/proc/*/fd", folder, 0) != 0)
        return -1;
    *is_own = realpath("/proc/self", self) && fnmatch(arena_printf(arena, "%s/*", self), folder, 0) == 0;
    return (int)number;
}

// Where symbolic links lead, even if nothing is there yet. A descriptor's name is not followed to the file behind it.
static const char *follow_links(Arena *arena, const char *path) {
    enum { MOST_LINKS = 40 };
    char target[PATH_MAX];
    bool is_own;
    for (int i = 0; i < MOST_LINKS && descriptor_named(arena, path, &is_own) < 0; i++) {
        ssize_t length = readlink(path, target, sizeof target - 1);
        if (length < 0)
            break;
        target[length] = '\0';
        path = path_join(arena, *target == '/' ? "" : path_folder(arena, path), target);
    }
    return path;
}

int path_descriptor(const char *path) {
    Arena arena = {0};
    bool is_own = false;
    int named = descriptor_named(&arena, follow_links(&arena, path), &is_own);
    arena_free(&arena);
    if (is_own)
        return named;
    struct stat status;
    for (int descriptor = STDOUT_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        if (fstat(descriptor, &status) == 0 && !S_ISCHR(status.st_mode) && is_same(&status, path))
            return descriptor;
    return -1;
}

bool output_allowed(const char *path, const StringList *inputs, Error *error) {
    struct stat old;
    if (stat(path, &old) != 0 || !S_ISREG(old.st_mode))
        return true;
    for (int i = 0; inputs && i < inputs->count; i++)
        if (inputs->items[i] && is_same(&old, inputs->items[i]))
            return FAIL(error, "%s: this is one of the inputs, and would be overwritten; choose another output", path);
    // Renaming asks only the folder's permission, and the superuser's access ignores the mode.
    bool writable = (old.st_mode & 0222) && faccessat(AT_FDCWD, path, W_OK, AT_EACCESS) == 0;
    return writable || path_descriptor(path) >= 0 ||
           FAIL(error, "%s: this file is read-only; make it writable, or choose another output", path);
}

bool path_same_file(const char *a, const char *b) {
    struct stat status;
    if (stat(a, &status) == 0)
        return S_ISREG(status.st_mode) && is_same(&status, b);
    Arena arena = {0};
    bool same = strcmp(basename(a), basename(b)) == 0 && stat(path_folder(&arena, a), &status) == 0 &&
                is_same(&status, path_folder(&arena, b));
    arena_free(&arena);
    return same;
}

// A name beside the output that no other open output has, in this process or another.
static const char *temporary_name(OutputFile *output) {
    return arena_printf(&output->arena, "%s/.npusim-%d-%p", path_folder(&output->arena, output->path), (int)getpid(),
                        (void *)output);
}

// A file without a name vanishes however the process ends. File systems that lack them get a hidden name instead.
static int open_temporary(OutputFile *output) {
    int descriptor = -1;
    if (path_is_folder("/proc/self/fd"))
        descriptor = open(path_folder(&output->arena, output->path), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
    if (descriptor >= 0)
        return descriptor;
    const char *name = temporary_name(output);
    descriptor = open(name, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666);
    output->temporary = descriptor >= 0 ? name : NULL;
    return descriptor;
}

// Sharing a descriptor keeps its place in the file, and what was written before.
static int open_in_place(const char *path, int held) {
    return held >= 0 ? fcntl(held, F_DUPFD_CLOEXEC, 0) : open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
}

static bool open_stream(OutputFile *output, const char *path, const StringList *inputs, Error *error) {
    struct stat old;
    bool exists = stat(path, &old) == 0, is_own;
    if (!exists && errno == ELOOP)
        return fail_errno(error, path, "write it");
    if (!output_allowed(path, inputs, error))
        return false;
    int held = path_descriptor(path);
    output->path = arena_printf(&output->arena, "%s", follow_links(&output->arena, path)); // so a link stays in place
    output->in_place =
        held >= 0 || (exists && !S_ISREG(old.st_mode)) || descriptor_named(&output->arena, output->path, &is_own) >= 0;
    if (!exists && !output->in_place && !folder_make(path_folder(&output->arena, output->path), error))
        return false;
    int descriptor = output->in_place ? open_in_place(path, held) : open_temporary(output);
    if (descriptor < 0)
        return fail_errno(error, path, "write it");
    if (exists && !output->in_place)
        fchmod(descriptor, old.st_mode & 0777);
    output->stream = fdopen(descriptor, "wb");
    if (!output->stream)
        close(descriptor);
    return output->stream || fail_errno(error, path, "write it");
}

bool output_open(OutputFile *output, const char *path, const StringList *inputs, Error *error) {
    *output = (OutputFile){0};
    if (open_stream(output, path, inputs, error))
        return true;
    output_discard(output);
    return false;
}

static bool give_temporary_name(OutputFile *output) {
    const char *self = arena_printf(&output->arena, "/proc/self/fd/%d", fileno(output->stream));
    const char *name = temporary_name(output);
    if (linkat(AT_FDCWD, self, AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0)
        output->temporary = name;
    return output->temporary;
}

bool output_commit(OutputFile *output, Error *error) {
    bool ok = fflush(output->stream) == 0 && !ferror(output->stream);
    ok = ok && (output->in_place || output->temporary || give_temporary_name(output));
    if (ok) {
        ok = fclose(output->stream) == 0 && (output->in_place || rename(output->temporary, output->path) == 0);
        output->stream = NULL;
    }
    if (ok)
        output->temporary = NULL;
    else
        fail_errno(error, output->path, "write it");
    output_discard(output);
    return ok;
}

void output_discard(OutputFile *output) {
    if (output->stream)
        fclose(output->stream);
    if (output->temporary)
        unlink(output->temporary);
    arena_free(&output->arena);
    *output = (OutputFile){0};
}

bool file_write(const char *path, Bytes contents, const StringList *inputs, Error *error) {
    OutputFile output;
    if (!output_open(&output, path, inputs, error))
        return false;
    if (contents.size)
        fwrite(contents.data, 1, contents.size, output.stream);
    return output_commit(&output, error);
}

const char *path_join(Arena *arena, const char *folder, const char *name) {
    size_t length = strlen(folder);
    return arena_printf(arena, "%s%s%s", folder, length && folder[length - 1] != '/' ? "/" : "", name);
}

const char *path_stem(Arena *arena, const char *path) {
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    const char *dot = strrchr(name, '.');
    return arena_printf(arena, "%.*s", (int)(dot && dot != name ? (size_t)(dot - name) : strlen(name)), name);
}

bool path_has_extension(const char *path, const char *extension) {
    size_t length = strlen(path), wanted = strlen(extension);
    return length >= wanted && text_same_name(path + length - wanted, extension);
}
