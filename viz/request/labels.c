#include "viz/request/labels.h"

#include "common/base/file.h"
#include "common/base/map.h"
#include "common/base/text.h"
#include "common/formats/arrays/npy.h"
#include "common/graph/values.h"
#include "viz/report/terminal.h"
#include "viz/request/data_folder.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum { NO_CLASS = -1, SEVERAL_CLASSES = -2 };

typedef struct {
    Arena *arena;
    const Samples *inputs;
    Labels *labels;
    Map class_by_name;
    const char *classes_path; // or NULL
    const StringList *roots;  // the values of --input
} LabelReader;

static char *trimmed(char *text) {
    char *end = text + strlen(text);
    while (end > text && isspace((unsigned char)end[-1]))
        *--end = 0;
    return text + strspn(text, " \t");
}

// Blank lines at the end are dropped.
static bool split_lines(Arena *arena, Bytes file, StringList *lines, Error *error) {
    char *text = text_decode(arena, file);
    if (!text)
        return FAIL(error, "it is not text");
    const char *line_end = strchr(text, '\n') ? "\n" : "\r";
    for (char *line; (line = strsep(&text, line_end));)
        PUSH(arena, lines, trimmed(line));
    while (lines->count && !*lines->items[lines->count - 1])
        lines->count--;
    return true;
}

static void name_classes(LabelReader *reader, StringList names) {
    reader->labels->classes = names;
    for (int i = 0; i < names.count; i++) {
        int *slot = map_slot(reader->arena, &reader->class_by_name, map_text_key(names.items[i]));
        *slot = *slot == NO_CLASS ? i : SEVERAL_CLASSES;
    }
}

static bool read_classes(LabelReader *reader, Error *error) {
    Bytes file;
    StringList names = {0};
    if (!file_read(reader->arena, reader->classes_path, &file, error))
        return false;
    if (!split_lines(reader->arena, file, &names, error))
        return FAIL_IN(error, "%s", reader->classes_path);
    if (names.count != reader->labels->scores)
        return FAIL(error,
                    "%s: it names %d classes, but the model gives %d scores; give a line for each, in their order",
                    reader->classes_path, names.count, reader->labels->scores);
    reader->labels->classes = names;
    return true;
}

// A class's name or, if none has that name, its number.
static bool find_class(const LabelReader *reader, const char *label, int *class, Error *error) {
    *class = map_find(&reader->class_by_name, map_text_key(label));
    double number;
    if (*class == SEVERAL_CLASSES)
        return FAIL(error, "several classes are named '%.100s'; rename one, or label by number", label);
    if (*class != NO_CLASS)
        return true;
    if (!text_to_real(label, &number))
        return reader->classes_path ? FAIL(error, "'%.100s' is no class of %s", label, reader->classes_path)
                                    : FAIL(error, "'%.100s' is no class number; give --classes with the names", label);
    if (number < 0 || number >= reader->labels->scores || number != floor(number))
        return FAIL(error, "there is no class %.100s; the model's go from 0 to %d", label, reader->labels->scores - 1);
    *class = (int)number;
    return true;
}

static bool add_answer(LabelReader *reader, const char *label, Error *error) {
    int class;
    if (!find_class(reader, label, &class, error))
        return false;
    PUSH(reader->arena, &reader->labels->answers, class);
    return true;
}

static int compare_bytes(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

// Keras and torchvision number the folders in the order of their names, which holds only if all of them are there.
static bool classes_from_folders(LabelReader *reader, const StringList *folders, Error *error) {
    StringList names = {0};
    Map seen = {0};
    bool numbered = true, as_named = true;
    FOR_EACH (folder, folders) {
        int *slot = map_slot(reader->arena, &seen, map_text_key(*folder));
        if (*slot < 0)
            PUSH(reader->arena, &names, *folder);
        *slot = 0;
    }
    if (names.count)
        qsort(names.items, (size_t)names.count, sizeof *names.items, compare_bytes);
    for (int i = 0; i < names.count; i++) {
        numbered &= !names.items[i][strspn(names.items[i], "0123456789")];
        as_named &= strtol(names.items[i], NULL, 10) == i;
    }
    if (names.count != reader->labels->scores)
        return FAIL(error,
                    "there are samples in %s, but the model gives %d scores; give --classes with a name for each",
                    counted_text(reader->arena, names.count, "folder"), reader->labels->scores);
    if (numbered && !as_named)
        return FAIL(error, "the folders' numbers are not their places in the order of names, so either could be the "
                           "class; give --classes with the folders in the order of the scores");
    name_classes(reader, names);
    return true;
}

static bool label_by_folders(LabelReader *reader, Error *error) {
    StringList folders = {0};
    if (!reader->inputs->files.count)
        return FAIL(error, "--input must be a folder that has a folder for each class");
    FOR_EACH (file, &reader->inputs->files) {
        if (!strchr(*file, '/'))
            return FAIL(error, "%s is in no class's folder", *file);
        PUSH(reader->arena, &folders, arena_printf(reader->arena, "%.*s", (int)strcspn(*file, "/"), *file));
    }
    if (!reader->classes_path && !classes_from_folders(reader, &folders, error))
        return false;
    FOR_EACH (folder, &folders)
        if (!add_answer(reader, *folder, error))
            return false;
    return true;
}

static bool can_label_in_order(const LabelReader *reader, int64_t count, Error *error) {
    if (count != reader->inputs->count)
        return FAIL(error, "it has %s for %s", counted_text(reader->arena, count, "label"),
                    counted_text(reader->arena, reader->inputs->count, "sample"));
    return names_have_one_order(&reader->inputs->files) ||
           FAIL(error, "the files could be in two orders, as 2 and 10 can; give lines of a file's name and its label");
}

static bool label_by_array(LabelReader *reader, Bytes file, Error *error) {
    Tensor array;
    if (!npy_read(reader->arena, file, &array, error))
        return false;
    int64_t elements = shape_elements(&array.shape);
    bool one_hot = array.shape.rank == 2 && array.shape.dims[1] == reader->labels->scores &&
                   array.shape.dims[0] == reader->inputs->count;
    if (!type_is_integer(array.type) && array.type != TYPE_FLOAT32 && array.type != TYPE_FLOAT64)
        return FAIL(error, "it holds %s; give integers", type_name(array.type));
    if (!can_label_in_order(reader, one_hot ? array.shape.dims[0] : elements, error))
        return false;
    IntList *answers = &reader->labels->answers;
    for (int64_t i = 0; i < elements; i++) {
        double value = tensor_real_value(&array, array.data, i);
        bool valid = one_hot ? value == 0 || (value == 1 && answers->count == i / reader->labels->scores)
                             : value >= 0 && value < reader->labels->scores && value == floor(value);
        if (!valid)
            return one_hot ? FAIL(error, "each row must have one 1, and 0 elsewhere")
                           : FAIL(error, "there is no class %g; the model's go from 0 to %d", value,
                                  reader->labels->scores - 1);
        if (!one_hot || value == 1)
            PUSH(reader->arena, answers, (int)(one_hot ? i % reader->labels->scores : (int64_t)value));
    }
    return answers->count == reader->inputs->count || FAIL(error, "each row must have one 1, and 0 elsewhere");
}

static char *unquoted(char *text) {
    size_t length = strlen(text = trimmed(text));
    if (length < 2 || text[0] != '"' || text[length - 1] != '"')
        return text;
    text[length - 1] = 0;
    return text + 1;
}

// A list may name a file within --input or by a whole path to it, and with Windows' separators.
static int find_file(const LabelReader *reader, Arena *scratch, const Map *files, char *name) {
    int file = map_find(files, map_text_key(name));
    if (file >= 0)
        return file;
    for (char *separator = name; (separator = strchr(separator, '\\'));)
        *separator = '/';
    file = map_find(files, map_text_key(strncmp(name, "./", 2) == 0 ? name + 2 : name));
    // The rest of the path must lead to --input: train/1.png says nothing of test/1.png.
    for (const char *slash = name; file < 0 && (slash = strchr(slash, '/')); slash++) {
        int found = map_find(files, map_text_key(slash + 1));
        FOR_EACH (root, reader->roots)
            if (found >= 0 && path_same_file(name, arena_printf(scratch, "%s%s", *root, slash)))
                file = found;
    }
    return file;
}

// Names and labels may both hold separators, so a line is cut at the first that ends a sample's name. NULL if none
// does.
static const char *split_pair(const LabelReader *reader, const Map *files, const char *line, int *file) {
    Arena scratch = {0};
    const char *label = NULL;
    for (const char *cut = line; !label && (cut = strpbrk(cut, ",;\t ")) && cut - line < FILENAME_MAX; cut++) {
        char *name = unquoted(arena_printf(&scratch, "%.*s", (int)(cut - line), line));
        *file = find_file(reader, &scratch, files, name);
        if (*file >= 0)
            label = unquoted(arena_printf(reader->arena, "%s", cut + strspn(cut, ",;\t ")));
    }
    arena_free(&scratch);
    return label;
}

// Gives the label of each sample, or NULL if no line names a sample's file. A heading, or a line for a file that is not
// there, is passed over.
static bool read_pairs(LabelReader *reader, const StringList *lines, const char ***labels, Error *error) {
    const StringList *names = &reader->inputs->files;
    Map files = {0};
    for (int i = names->count - 1; i >= 0; i--)
        *map_slot(reader->arena, &files, map_text_key(names->items[i])) = i;
    *labels = NULL;
    FOR_EACH (line, lines) {
        int file;
        const char *label = names->count ? split_pair(reader, &files, *line, &file) : NULL;
        if (!label)
            continue;
        if (!*labels)
            *labels = NEW_ARRAY(reader->arena, const char *, names->count);
        if ((*labels)[file] && strcmp((*labels)[file], label) != 0)
            return FAIL(error, "it gives %s two labels", names->items[file]);
        for (int i = file; i < names->count && names->items[i] == names->items[file]; i++)
            (*labels)[i] = label;
    }
    return true;
}

static bool is_class(const LabelReader *reader, const char *label) {
    double number;
    return map_find(&reader->class_by_name, map_text_key(label)) != NO_CLASS || text_to_real(label, &number);
}

static bool label_in_order(LabelReader *reader, const StringList *lines, Error *error) {
    const StringList *files = &reader->inputs->files;
    const char *last = lines->count ? lines->items[lines->count - 1] : "";
    if (files->count && !is_class(reader, last) && strpbrk(last, ",;\t "))
        return FAIL(error, "'%.100s' is no class, and no line starts with a sample's path within --input, such as '%s'",
                    last, files->items[0]);
    int headings = lines->count == reader->inputs->count + 1 && !is_class(reader, lines->items[0]);
    if (!can_label_in_order(reader, lines->count - headings, error))
        return false;
    for (int line = headings; line < lines->count; line++)
        if (!add_answer(reader, lines->items[line], error))
            return FAIL_IN(error, "line %d", line + 1);
    return true;
}

static bool label_by_list(LabelReader *reader, Bytes file, Error *error) {
    StringList lines = {0};
    const char **paired;
    if (!split_lines(reader->arena, file, &lines, error) || !read_pairs(reader, &lines, &paired, error))
        return false;
    if (!paired)
        return label_in_order(reader, &lines, error);
    for (int i = 0; i < reader->inputs->count; i++) {
        if (!paired[i])
            return FAIL(error, "it has no line for %s", reader->inputs->files.items[i]);
        if (!add_answer(reader, paired[i], error))
            return FAIL_IN(error, "%s", reader->inputs->files.items[i]);
    }
    return true;
}

static bool find_scores(LabelReader *reader, const Arguments *arguments, const Graph *graph, Error *error) {
    if (!arguments->data.scores && graph->outputs.count != 1)
        return FAIL(error, "the model has %d outputs; give --scores with the one that classifies",
                    graph->outputs.count);
    if (arguments->data.scores &&
        !samples_find_end(graph, &graph->outputs, arguments->data.scores, &reader->labels->output))
        return FAIL(error, "--scores: '%s' is no output's name or number", arguments->data.scores);
    const Tensor *scores = &graph->tensors.items[graph->outputs.items[reader->labels->output]];
    for (int axis = 0; axis < scores->shape.rank; axis++)
        if (scores->shape.dims[axis] == shape_elements(&scores->shape))
            reader->labels->scores = scores->shape.dims[axis];
    return (reader->labels->scores > 1 && (scores->type == TYPE_FLOAT32 || type_is_integer(scores->type))) ||
           FAIL(error, "--labels needs a score for each class, but output '%s' is %s %s; judge what --output-dir saves",
                scores->name, type_name(scores->type), shape_text(reader->arena, &scores->shape));
}

bool labels_prepare(Arena *arena, const Arguments *arguments, const Graph *graph, Labels *labels, Error *error) {
    const DataArguments *given = &arguments->data;
    LabelReader reader = {arena, .labels = labels, .classes_path = given->classes};
    *labels = (Labels){0};
    if (!given->labels)
        return !(given->classes || given->confusion || given->scores) ||
               FAIL(error, "--classes, --scores and --confusion need --labels");
    if (given->confusion && !path_has_extension(given->confusion, ".svg") && strchr(basename(given->confusion), '.'))
        return FAIL(error, "--confusion writes SVG, so '%s' should end in .svg", given->confusion);
    if (!find_scores(&reader, arguments, graph, error) || (given->classes && !read_classes(&reader, error)))
        return false;
    return strcmp(given->labels, "folders") == 0 || file_read(arena, given->labels, &labels->file, error) ||
           FAIL_IN(error, "--labels takes a file, or the word 'folders'");
}

static bool read_answers(LabelReader *reader, const char *path, Error *error) {
    Bytes file = reader->labels->file;
    if (strcmp(path, "folders") == 0)
        return label_by_folders(reader, error) || FAIL_IN(error, "--labels folders");
    return (is_npy(file) ? label_by_array : label_by_list)(reader, file, error) || FAIL_IN(error, "%s", path);
}

bool labels_read(Arena *arena, const Arguments *arguments, const Samples *inputs, Labels *labels, Error *error) {
    LabelReader reader = {arena, inputs, labels, .classes_path = arguments->data.classes, &arguments->inputs};
    if (!arguments->data.labels)
        return true;
    if (inputs->random)
        return FAIL(error, "--labels needs --input with the samples");
    name_classes(&reader, labels->classes);
    if (!read_answers(&reader, arguments->data.labels, error))
        return false;
    for (int class = labels->classes.count; class < labels->scores; class ++)
        PUSH(arena, &labels->classes, arena_printf(arena, "%d", class));
    return true;
}
