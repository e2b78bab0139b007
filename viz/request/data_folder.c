#include "viz/request/data_folder.h"

#include "common/base/file.h"
#include "viz/report/terminal.h"

#include <ctype.h>
#include <errno.h>
#include <fts.h>
#include <stdlib.h>
#include <string.h>

// strverscmp would take 007 for a fraction, and so would not keep the order of all names of one width.
static int compare_names(const void *first, const void *second) {
    const char *whole_a = *(const char *const *)first, *whole_b = *(const char *const *)second, *a = whole_a,
               *b = whole_b;
    while (*a && *b) {
        if (isdigit((unsigned char)*a) && isdigit((unsigned char)*b)) {
            a += strspn(a, "0");
            b += strspn(b, "0");
            size_t a_digits = strspn(a, "0123456789"), b_digits = strspn(b, "0123456789");
            int order = a_digits == b_digits ? strncmp(a, b, a_digits) : a_digits < b_digits ? -1 : 1;
            if (order)
                return order;
            a += a_digits;
            b += b_digits;
        } else if (*a == *b) {
            a++, b++;
        } else {
            break;
        }
    }
    return *a != *b ? (unsigned char)*a - (unsigned char)*b : strcmp(whole_a, whole_b);
}

static void names_sort(StringList *names) {
    if (names->items)
        qsort(names->items, (size_t)names->count, sizeof *names->items, compare_names);
}

bool names_have_one_order(const StringList *names) {
    for (int i = 1; i < names->count; i++)
        if (strcmp(names->items[i - 1], names->items[i]) > 0)
            return false;
    return true;
}

bool is_data_file(const char *name) {
    static const char *const extensions[] = {".png", ".jpg", ".jpeg", ".wav", ".npy"};
    for (int i = 0; i < COUNT_OF(extensions); i++)
        if (path_has_extension(name, extensions[i]))
            return true;
    return false;
}

static bool is_known(const StringList *known, const char *path) {
    FOR_EACH (other, known)
        if (path_same_file(*other, path))
            return true;
    return false;
}

static bool walk(Arena *arena, FTS *tree, const StringList *known, StringList *names, StringList *others,
                 Error *error) {
    size_t prefix = 0;
    for (FTSENT *entry; (entry = fts_read(tree));) {
        const char *path = entry->fts_path;
        if (entry->fts_level == FTS_ROOTLEVEL)
            prefix = entry->fts_pathlen;
        if (entry->fts_level != FTS_ROOTLEVEL &&
            (entry->fts_name[0] == '.' || strcmp(entry->fts_name, "__MACOSX") == 0))
            fts_set(tree, entry, FTS_SKIP);
        else if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR || entry->fts_info == FTS_NS)
            return FAIL(error, "%s: %s", path, strerror(entry->fts_errno));
        else if (entry->fts_info != FTS_D && entry->fts_info != FTS_DP && entry->fts_info != FTS_DC &&
                 !is_known(known, path)) {
            // A broken link is listed, so that reading it fails.
            StringList *list = is_data_file(path) && entry->fts_info != FTS_DEFAULT ? names : others;
            PUSH(arena, list, arena_printf(arena, "%s", path + prefix + strspn(path + prefix, "/")));
        }
    }
    return true;
}

bool data_folder_list(Arena *arena, const char *folder, const StringList *known, StringList *names, Error *error) {
    char *roots[] = {arena_printf(arena, "%s", folder), NULL};
    StringList others = {0};
    FTS *tree = fts_open(roots, FTS_LOGICAL | FTS_NOCHDIR, NULL);
    if (!tree)
        return FAIL(error, "%s: %s", folder, strerror(errno));
    bool listed = walk(arena, tree, known, names, &others, error);
    fts_close(tree);
    if (!listed)
        return false;
    if (!names->count)
        return FAIL(error, "%s: this folder has no .png, .jpg, .jpeg, .wav or .npy file", folder);
    names_sort(names);
    names_sort(&others);
    if (others.count)
        say_warning("%s: leaving out %s of other kinds, such as %s", folder, counted_text(arena, others.count, "file"),
                    others.items[0]);
    return true;
}
