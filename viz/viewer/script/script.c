#include "viz/viewer/script/verbs.h"

#include "common/base/file.h"
#include "common/base/integers.h"
#include "common/base/text.h"

#include <inttypes.h>
#include <string.h>

static const char *const SPACES = " \t\r";

static bool verb_open(ScriptLine *line) {
    const char *path;
    return line_text(line, &path) && viewer_open(line->viewer, path, line->error);
}

static bool verb_quit(ScriptLine *line) {
    line->viewer->has_quit = true;
    return true;
}

const Verb script_verbs[] = {
    {"step", verb_step, "cycle|block|command|operation|operator [COUNT]"},
    {"back", verb_back, "cycle|block|command|operation|operator [COUNT]"},
    {"goto", verb_goto, "start|end|mismatch|cycle N|word N [STREAM]|operator N|operator NAME|step N"},
    {"next", verb_next, "finding|match"},
    {"previous", verb_previous, "finding|match"},
    {"find", verb_find, "TEXT"},
    {"break", verb_break,
     "word [N [STREAM]]|command NAME|operator [N|NAME]|write [ADDRESS [BYTES]]|element Y X C|finding"},
    {"delete", verb_delete, ""},
    {"continue", verb_continue, "[back]"},
    {"play", verb_play, "[back]"},
    {"speed", verb_speed, "faster|slower|CYCLES-A-SECOND"},
    {"wait", verb_wait, "MILLISECONDS"},
    {"zoom", verb_zoom, "in [CYCLE]|out [CYCLE]|operation|all"},
    {"pan", verb_pan, "left|right|CYCLE"},
    {"select", verb_select, "Y X C"},
    {"channel", verb_channel, "next|previous|N"},
    {"input", verb_input, "next|previous|N"},
    {"magnify", verb_magnify, "in|out"},
    {"expand", verb_expand, ""},
    {"store", verb_store, "[NAME]"},
    {"pane", verb_pane, "commands|registers|tensors|memory|timeline|all"},
    {"scroll", verb_scroll, "commands|registers ROW"},
    {"help", verb_help, ""},
    {"size", verb_size, "WIDTH HEIGHT"},
    {"scale", verb_scale, "up|down|PERCENT"},
    {"key", verb_key, "NAME"},
    {"type", verb_type, "TEXT"},
    {"prompt", verb_prompt, "/|:"},
    {"hover", verb_hover, "X Y|TEXT"},
    {"click", verb_click, "[X Y|TEXT]"},
    {"right-click", verb_right_click, "[X Y|TEXT]"},
    {"wheel", verb_wheel, "up|down"},
    {"print", verb_print, "cursor|element [Y X C]|memory ADDRESS [BYTES]|register NAME|findings|breakpoints"},
    {"expect", verb_expect, "TEXT"},
    {"screenshot", verb_screenshot, "FILE.png"},
    {"measure", verb_measure, ""},
    {"open", verb_open, "FILE"},
    {"quit", verb_quit, ""},
};
const int script_verb_count = COUNT_OF(script_verbs);

static const char *peek_word(const ScriptLine *line) {
    return arena_printf(line->arena, "%.*s", (int)strcspn(line->rest, SPACES), line->rest);
}

static const char *take_word(ScriptLine *line) {
    const char *word = peek_word(line);
    line->rest += strlen(word);
    line->rest += strspn(line->rest, SPACES);
    return word;
}

bool line_accept(ScriptLine *line, const char *word) {
    return text_same_name(peek_word(line), word) && take_word(line);
}

bool line_choice(ScriptLine *line, const char *const *names, int count, int *choice) {
    const char *word = take_word(line);
    *choice = text_index(word, names, count);
    if (*choice >= 0)
        return true;
    const char *suggestion = text_suggestion(line->arena, word, names, count);
    return *word ? FAIL(line->error, "'%s' is unknown; %s", word, suggestion)
                 : FAIL(line->error, "a word is missing; %s", suggestion);
}

bool line_integer(ScriptLine *line, int64_t least, int64_t most, int64_t *value) {
    const char *word = take_word(line);
    if (text_to_integer(word, value) && *value >= least && *value <= most)
        return true;
    return FAIL(line->error, "it needs a number from %" PRId64 " to %" PRId64 "%s", least, most,
                *word ? arena_printf(line->arena, ", not '%s'", word) : "");
}

bool line_optional_integer(ScriptLine *line, int64_t least, int64_t most, int64_t *value) {
    return line_is_over(line) || line_integer(line, least, most, value);
}

bool line_text(ScriptLine *line, const char **text) {
    *text = line->rest;
    line->rest += strlen(line->rest);
    return **text || FAIL(line->error, "it needs some text after it");
}

bool line_element(ScriptLine *line, Element *element) {
    const Volume *output = &line->debugger->operands.volumes[OPERAND_OUTPUT];
    if (!output->title)
        return FAIL(line->error, "this step has no output");
    *element = line->viewer->view.selected;
    int64_t y, x, c;
    if (line_is_over(line))
        return true;
    if (!line_integer(line, 0, output->extent.height - 1, &y) || !line_integer(line, 0, output->extent.width - 1, &x) ||
        !line_integer(line, 0, output->extent.depth - 1, &c))
        return false;
    *element = (Element){(int32_t)y, (int32_t)x, (int32_t)c};
    return true;
}

bool line_bytes(ScriptLine *line, int64_t usual_length, Interval *bytes) {
    int store = line->viewer->view.store;
    if (store == NO_STORE || line->inference->compiled->stores.items[store].size == 0)
        return FAIL(line->error, "this model has no memory");
    int64_t size = line->inference->compiled->stores.items[store].size;
    if (!line_integer(line, 0, size - 1, &bytes->start) || !line_optional_integer(line, 1, INT32_MAX, &usual_length))
        return false;
    bytes->end = min64(bytes->start + usual_length, size);
    return true;
}

bool line_command(ScriptLine *line, int *id) {
    int count = npu_command_count(line->inference->compiled->npu);
    const char *names[MAX_COMMANDS], *word = take_word(line);
    for (int i = 0; i < count; i++)
        names[i] = command_info(line->inference->compiled->npu, i)->name;
    int index = text_index(word, names, count);
    const char *closest = index < 0 ? text_closest(word, names, count) : NULL;
    *id = (int)max64(index, 0);
    return index >= 0 || FAIL(line->error, "no command is named '%s'%s", word,
                              closest ? arena_printf(line->arena, "; did you mean '%s'?", closest) : "");
}

static bool run_verb(ScriptLine *line) {
    const char *names[COUNT_OF(script_verbs)];
    for (int i = 0; i < script_verb_count; i++)
        names[i] = script_verbs[i].name;
    int index;
    if (!LINE_CHOICE(line, names, &index))
        return false;
    const Verb *verb = &script_verbs[index];
    if (!verb->run(line))
        return FAIL_IN(line->error, "%s", verb->name);
    return line_is_over(line) ||
           FAIL(line->error, "'%s' is too much; the form is: %s %s", line->rest, verb->name, verb->usage);
}

bool script_run_line(Viewer *viewer, const char *text, Error *error) {
    Arena arena = {0};
    char *words = arena_printf(&arena, "%s", text + strspn(text, SPACES));
    for (size_t length = strlen(words); length > 0 && strchr(SPACES, words[length - 1]);)
        words[--length] = '\0';
    ScriptLine line = {viewer, &viewer->debugger, viewer->debugger.inference, &arena, words, error};
    bool done = *words == '\0' || *words == '#' || run_verb(&line);
    arena_free(&arena);
    return done;
}

static bool run_lines(Arena *arena, Viewer *viewer, const char *path, Error *error) {
    Bytes file;
    if (!file_read(arena, path, &file, error))
        return false;
    char *text = text_decode(arena, file);
    if (!text)
        return FAIL(error, "%s: it is not text; a script has one command on each line", path);
    for (int number = 1; text && !viewer->has_quit; number++)
        if (!script_run_line(viewer, strsep(&text, "\n"), error))
            return FAIL_IN(error, "%s: line %d", path, number);
    return true;
}

bool script_run_file(Viewer *viewer, const char *path, Error *error) {
    Arena arena = {0};
    bool done = run_lines(&arena, viewer, path, error);
    arena_free(&arena);
    return done;
}

void script_perform(Viewer *viewer, const char *line) {
    Error error;
    viewer->message[0] = '\0';
    if (!script_run_line(viewer, line, &error))
        viewer_complain(viewer, &error);
}
