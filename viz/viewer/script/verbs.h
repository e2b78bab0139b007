// The verbs of the script language, and how they read their words.
#pragma once

#include "viz/viewer/script/script.h"

typedef struct {
    Viewer *viewer;
    Debugger *debugger;
    const Inference *inference;
    Arena *arena; // lasts for the line
    char *rest;   // the words that have not been read
    Error *error;
} ScriptLine;

typedef bool VerbAction(ScriptLine *line);

typedef struct {
    const char *name;
    VerbAction *run;
    const char *usage;
} Verb;

extern const Verb script_verbs[];
extern const int script_verb_count;

static inline bool line_is_over(const ScriptLine *line) {
    return *line->rest == '\0';
}

// Each reads what it names, or fails with a message.
bool line_choice(ScriptLine *line, const char *const *names, int count, int *choice);
bool line_integer(ScriptLine *line, int64_t least, int64_t most, int64_t *value);
bool line_text(ScriptLine *line, const char **text); // all that is left
// The same, but with nothing left it leaves `*value` as it is.
bool line_optional_integer(ScriptLine *line, int64_t least, int64_t most, int64_t *value);
// Reads the next word only if it is this one.
bool line_accept(ScriptLine *line, const char *word);

#define LINE_CHOICE(line, names, choice) line_choice(line, names, COUNT_OF(names), choice)

// An element of the current step's output, as Y X C. With nothing left, the selected one.
bool line_element(ScriptLine *line, Element *element);
// ADDRESS [BYTES], in the memory that is shown.
bool line_bytes(ScriptLine *line, int64_t usual_length, Interval *bytes);
// A command or register, by its name.
bool line_command(ScriptLine *line, int *id);
// Some text, and where the window shows it.
bool line_drawn_text(ScriptLine *line, Rect *rect);

// moving.c
VerbAction verb_step, verb_back, verb_goto, verb_next, verb_previous, verb_find, verb_break, verb_delete, verb_continue,
    verb_play, verb_speed, verb_wait;
// looking.c
VerbAction verb_zoom, verb_pan, verb_select, verb_channel, verb_input, verb_magnify, verb_expand, verb_store, verb_pane,
    verb_scroll, verb_help, verb_size, verb_scale;
// acting.c
VerbAction verb_key, verb_type, verb_prompt, verb_hover, verb_click, verb_right_click, verb_wheel;
// reporting.c
VerbAction verb_print, verb_expect, verb_screenshot, verb_measure;
