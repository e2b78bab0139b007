#include "viz/request/output_folder.h"

#include "common/base/map.h"
#include "viz/report/terminal.h"
#include "viz/request/save.h"

#include <dirent.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

static const struct {
    const char *list_name, *pattern;
} families[] = {
    [FAMILY_OUTPUTS] = {".npusim-outputs", "@(output_+([0-9]).npy|region_[0-7].bin|" KEPT_TENSORS_FILE ")"},
    [FAMILY_WITNESSES] = {".npusim-witnesses", "@(?(operator_)witness_+([0-9]).npy|witness.script)"},
};

typedef struct {
    Arena *arena;
    const Arguments *arguments;
    FileFamily family;
    Map new_names;
    const char *old_list;
    StringList lines; // of the new list
} Folder;

static const char *path_in(const Folder *folder, const char *name) {
    return path_join(folder->arena, folder->arguments->output_dir, name);
}

static const char *line_of(Arena *arena, const char *name, Bytes contents) {
    return arena_printf(arena, "%016" PRIx64 " %s\n", hash_bytes(contents), name);
}

// The file's line in the old list, or NULL if npusim did not write it as it is now.
static const char *listed_line(const Folder *folder, const char *name) {
    Arena scratch = {0};
    struct stat status;
    Bytes contents;
    Error unreadable;
    const char *path = path_in(folder, name), *line = NULL;
    if (lstat(path, &status) == 0 && S_ISREG(status.st_mode) && file_read(&scratch, path, &contents, &unreadable))
        line = line_of(folder->arena, name, contents);
    arena_free(&scratch);
    return line && strstr(folder->old_list, line) ? line : NULL;
}

static void remove_if_ours(Folder *folder, const char *name) {
    const char *path = path_in(folder, name), *line = listed_line(folder, name);
    Error protected;
    if (line && save_allowed(folder->arguments, path, &protected) && unlink(path) == 0)
        return;
    if (line)
        PUSH(folder->arena, &folder->lines, line);
    say_warning("%s is no result of this run; it stays, since %s", path,
                line ? "it is in use or protected" : "npusim has no record of writing it");
}

static bool is_of_family(const char *name, FileFamily family) {
    return fnmatch(families[family].pattern, name, FNM_EXTMATCH) == 0;
}

bool is_numbered_output(const char *name) {
    return is_of_family(name, FAMILY_OUTPUTS);
}

static void remove_stale(Folder *folder) {
    DIR *entries = opendir(folder->arguments->output_dir);
    if (!entries)
        return;
    for (const struct dirent *entry; (entry = readdir(entries));)
        if (is_of_family(entry->d_name, folder->family) &&
            map_find(&folder->new_names, map_text_key(entry->d_name)) < 0)
            remove_if_ours(folder, entry->d_name);
    closedir(entries);
}

static bool save_list(const Folder *folder, Error *error) {
    OutputFile output;
    if (!save_start(folder->arguments, path_in(folder, families[folder->family].list_name), &output, error))
        return false;
    FOR_EACH (line, &folder->lines)
        fputs(*line, output.stream);
    return save_finish(&output, error);
}

bool output_folder_save(Arena *arena, const Arguments *arguments, FileFamily family, const NumberedFiles *files,
                        Error *error) {
    Folder folder = {.arena = arena, .arguments = arguments, .family = family};
    Bytes list;
    Error missing;
    folder.old_list =
        file_read(arena, path_in(&folder, families[family].list_name), &list, &missing) ? (const char *)list.data : "";
    FOR_EACH (file, files)
        if (!save_allowed(arguments, path_in(&folder, file->name), error))
            return false;
    FOR_EACH (file, files) {
        if (!save_bytes(arguments, path_in(&folder, file->name), file->contents, error))
            return false;
        *map_slot(arena, &folder.new_names, map_text_key(file->name)) = 0;
        PUSH(arena, &folder.lines, line_of(arena, file->name, file->contents));
    }
    remove_stale(&folder);
    return (!files->count && !*folder.old_list && family == FAMILY_WITNESSES) || save_list(&folder, error);
}
