#include "common/base/file.h"
#include "common/base/limits.h"
#include "common/formats/arrays/npy.h"

#include <string.h>
#include <zip.h>

enum { MOST_COMPRESSION = 1100 }; // a little more than deflate can reach
enum { LARGEST_PICKLE = 1 << 20 };

bool is_npz(Bytes file) {
    return file.size >= 4 && (memcmp(file.data, "PK\3\4", 4) == 0 || memcmp(file.data, "PK\5\6", 4) == 0);
}

static void discard_archive(void *archive) {
    heap_unwatch(archive);
    zip_discard(archive);
}

static void free_source(void *source) {
    heap_unwatch(source);
    zip_source_free(source);
}

// Takes over `source`, also when it fails.
static zip_t *open_archive(zip_source_t *source, int flags, Error *error) {
    zip_error_t cause;
    zip_error_init(&cause);
    zip_t *archive = source ? zip_open_from_source(source, flags, &cause) : NULL;
    if (!archive) {
        error_set(error, ERROR_REQUEST, "the archive is cut short or damaged: %s", zip_error_strerror(&cause));
        zip_source_free(source);
    }
    bool starved = !source || zip_error_code_zip(&cause) == ZIP_ER_MEMORY;
    zip_error_fini(&cause);
    return archive || starved ? heap_watch(archive, discard_archive) : NULL;
}

static bool unpack(Arena *arena, zip_t *archive, const zip_stat_t *entry, Bytes *contents, Error *error) {
    uint8_t *data = arena_try_alloc(arena, entry->size + 1);
    if (!data)
        return FAIL(error, "there is not enough memory to unpack it");
    zip_file_t *member = zip_fopen_index(archive, entry->index, 0);
    if (!member && zip_error_code_zip(zip_get_error(archive)) == ZIP_ER_MEMORY)
        out_of_memory();
    if (!member)
        return FAIL(error, "it cannot be unpacked: %s", zip_strerror(archive));
    // The checksum is compared on reaching the end.
    bool ok = zip_fread(member, data, entry->size) == (zip_int64_t)entry->size &&
              zip_fread(member, data + entry->size, 1) == 0;
    zip_fclose(member);
    *contents = (Bytes){data, entry->size};
    return ok || FAIL(error, "its data is damaged");
}

static bool read_members(Arena *arena, zip_t *archive, size_t archive_size, TensorList *arrays, Error *error) {
    zip_int64_t count = zip_get_num_entries(archive, 0);
    if (count > MAX_ARCHIVE_ARRAYS)
        return FAIL(error, "the archive has more than the limit of %d members", MAX_ARCHIVE_ARRAYS);
    uint64_t total = 0;
    for (zip_int64_t i = 0; i < count; i++) {
        zip_stat_t entry;
        if (zip_stat_index(archive, (zip_uint64_t)i, 0, &entry) != 0)
            return FAIL(error, "the archive is damaged: %s", zip_strerror(archive));
        if (!path_has_extension(entry.name, ".npy"))
            continue;
        if (entry.size > MAX_FILE_BYTES || (total += entry.size) > MAX_FILE_BYTES ||
            total / MOST_COMPRESSION > archive_size)
            return FAIL(error, "the archive claims to unpack to more than it can, or to more than the limit of 2 GiB");
        Bytes contents;
        Tensor array = {0};
        bool ok = unpack(arena, archive, &entry, &contents, error) && npy_read(arena, contents, &array, error);
        if (!ok && array.type != TYPE_VARIANT)
            return FAIL_IN(error, "%.200s", entry.name);
        array.name = arena_printf(arena, "%.*s", (int)(strlen(entry.name) - strlen(".npy")), entry.name);
        if (ok)
            PUSH(arena, arrays, array);
    }
    return true;
}

bool npz_read(Arena *arena, Bytes file, TensorList *arrays, Error *error) {
    *arrays = (TensorList){0};
    zip_t *archive = open_archive(zip_source_buffer_create(file.data, file.size, 0, NULL), ZIP_RDONLY, error);
    if (!archive)
        return false;
    bool ok = read_members(arena, archive, file.size, arrays, error);
    discard_archive(archive);
    return ok;
}

bool npz_pickle(Arena *arena, Bytes file, const char *name, Bytes *pickle) {
    Error unused;
    zip_t *archive = open_archive(zip_source_buffer_create(file.data, file.size, 0, NULL), ZIP_RDONLY, &unused);
    if (!archive)
        return false;
    zip_stat_t entry;
    Bytes contents;
    Tensor array = {0};
    if (zip_stat(archive, arena_printf(arena, "%s.npy", name), 0, &entry) == 0 && entry.size <= LARGEST_PICKLE &&
        unpack(arena, archive, &entry, &contents, &unused))
        npy_read(arena, contents, &array, &unused);
    discard_archive(archive);
    *pickle = array.packed;
    return array.type == TYPE_VARIANT;
}

static bool add_member(Arena *scratch, zip_t *archive, const char *name, Bytes contents, Error *error) {
    enum { FIRST_DOS_DATE = 1 << 5 | 1 }; // so that the same arrays give the same file
    const char *file_name = arena_printf(scratch, "%s.npy", name);
    zip_source_t *source = zip_source_buffer(archive, contents.data, contents.size, 0);
    zip_int64_t index = source ? zip_file_add(archive, file_name, source, 0) : -1;
    if (index < 0)
        zip_source_free(source);
    if (index < 0 || zip_set_file_compression(archive, (zip_uint64_t)index, ZIP_CM_STORE, 0) != 0 ||
        zip_file_set_dostime(archive, (zip_uint64_t)index, 0, FIRST_DOS_DATE, 0) != 0)
        return FAIL(error, "cannot add '%.200s' to the archive: %s", name, zip_strerror(archive));
    return true;
}

static bool copy_out(Arena *arena, zip_source_t *source, Bytes *file) {
    zip_stat_t status;
    if (zip_source_stat(source, &status) != 0 || zip_source_open(source) != 0)
        return false;
    uint8_t *data = arena_try_alloc(arena, status.size);
    bool ok = data && zip_source_read(source, data, status.size) == (zip_int64_t)status.size;
    zip_source_close(source);
    *file = (Bytes){data, status.size};
    return ok;
}

bool npz_pack(Arena *arena, const char *const *names, const Bytes *npy_files, int count, Bytes *file, Error *error) {
    zip_source_t *source = zip_source_buffer_create(NULL, 0, 0, NULL);
    zip_t *archive = open_archive(source, ZIP_TRUNCATE, error);
    if (!archive)
        return false;
    zip_source_keep(source);
    heap_watch(source, free_source);
    Arena scratch = {0};
    bool ok = true;
    for (int i = 0; ok && i < count; i++)
        ok = add_member(&scratch, archive, names[i], npy_files[i], error);
    ok = ok && (zip_close(archive) == 0 || FAIL(error, "cannot make the archive: %s", zip_strerror(archive)));
    if (ok)
        heap_unwatch(archive);
    else
        discard_archive(archive);
    ok = ok && (copy_out(arena, source, file) || FAIL(error, "cannot make the archive"));
    free_source(source);
    arena_free(&scratch);
    return ok;
}

bool npz_replace(Arena *arena, Bytes file, const char *name, Bytes npy_file, Bytes *result, Error *error) {
    zip_t *archive = open_archive(zip_source_buffer_create(file.data, file.size, 0, NULL), ZIP_RDONLY, error);
    if (!archive)
        return false;
    StringList names = {0};
    LIST(Bytes) members = {0};
    bool ok = true;
    zip_stat_t entry;
    for (zip_uint64_t i = 0; ok && zip_stat_index(archive, i, 0, &entry) == 0; i++) {
        if (!path_has_extension(entry.name, ".npy"))
            continue;
        PUSH(arena, &names, arena_printf(arena, "%.*s", (int)(strlen(entry.name) - strlen(".npy")), entry.name));
        PUSH(arena, &members, npy_file);
        ok = strcmp(names.items[names.count - 1], name) == 0 ||
             unpack(arena, archive, &entry, &members.items[members.count - 1], error);
    }
    discard_archive(archive);
    return ok && npz_pack(arena, names.items, members.items, names.count, result, error);
}

const Tensor *npz_find(const TensorList *arrays, const char *name) {
    FOR_EACH (array, arrays)
        if (strcmp(array->name, name) == 0)
            return array;
    return NULL;
}
