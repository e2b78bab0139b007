// Keys and the mouse, and the verbs that stand in for them.
#include "viz/viewer/script/verbs.h"

#include "common/formats/characters.h"
#include "viz/viewer/panes/frame.h"
#include "viz/viewer/state/keys.h"

#include <string.h>

static void drop_last_character(char *text) {
    char *last = text;
    for (char *at = text; *at; at += character_at(at).bytes)
        last = at;
    *last = '\0';
}

static void edit_prompt(Viewer *viewer, const char *key) {
    size_t length = strlen(viewer->typed);
    key = strcmp(key, "Space") == 0 ? " " : key;
    if (strcmp(key, "Return") == 0) {
        char line[2 * LINE_BYTES];
        snprintf(line, sizeof line, "%s%s", viewer->prompt == '/' && length ? "find " : "", viewer->typed);
        if (viewer->prompt == '/')
            viewer->search[0] = '\0';
        viewer->prompt = 0;
        script_perform(viewer, line);
    } else if (strcmp(key, "Escape") == 0) {
        viewer->prompt = 0;
    } else if (strcmp(key, "Backspace") == 0) {
        drop_last_character(viewer->typed);
    } else if (strlen(key) == (size_t)character_at(key).bytes && length + strlen(key) < sizeof viewer->typed) {
        memcpy(viewer->typed + length, key, strlen(key) + 1);
    }
}

void script_press(Viewer *viewer, const char *key) {
    const char *line = key_line(strcmp(key, " ") == 0 ? "Space" : strcmp(key, "=") == 0 ? "+" : key);
    if (viewer->prompt && strncmp(key, "Ctrl+", strlen("Ctrl+")) != 0)
        edit_prompt(viewer, key);
    else if (viewer->shows_help)
        viewer->shows_help = false;
    else if (line)
        script_perform(viewer, line);
}

void script_type(Viewer *viewer, const char *text) {
    for (; *text; text += character_at(text).bytes) {
        char character[sizeof(uint32_t) + 1];
        snprintf(character, sizeof character, "%.*s", character_at(text).bytes, text);
        script_press(viewer, character);
    }
}

void script_mouse(Viewer *viewer, MouseAction action) {
    frame_draw(viewer);
    // A drag keeps to what it started on.
    const char *drag = viewer->offers[MOUSE_DRAG] ? viewer->offers[MOUSE_DRAG] : " ";
    char subject[LINE_BYTES];
    snprintf(subject, sizeof subject, "%.*s", (int)(strrchr(drag, ' ') - drag), drag);
    if (action == MOUSE_CLICK)
        memcpy(viewer->dragged, subject, sizeof subject);
    if (viewer->offers[action] && (action != MOUSE_DRAG || strcmp(subject, viewer->dragged) == 0))
        script_perform(viewer, viewer->offers[action]);
}

bool verb_key(ScriptLine *line) {
    const char *key;
    if (!line_text(line, &key))
        return false;
    if (!line->viewer->prompt && !key_line(key))
        return FAIL(line->error, "'%s' does nothing; the help lists the keys", key);
    script_press(line->viewer, key);
    return true;
}

bool verb_type(ScriptLine *line) {
    const char *text;
    if (!line_text(line, &text))
        return false;
    script_type(line->viewer, text);
    return true;
}

bool verb_prompt(ScriptLine *line) {
    static const char *const kinds[] = {"/", ":"};
    int kind;
    if (!LINE_CHOICE(line, kinds, &kind))
        return false;
    line->viewer->prompt = *kinds[kind];
    line->viewer->typed[0] = '\0';
    return true;
}

bool verb_hover(ScriptLine *line) {
    Viewer *viewer = line->viewer;
    int64_t x, y;
    if (*line->rest && line->rest[strspn(line->rest, "0123456789 ")] == '\0') {
        if (!line_integer(line, 0, viewer->canvas.width - 1, &x) ||
            !line_integer(line, 0, viewer->canvas.height - 1, &y))
            return false;
    } else {
        viewer->pointer_x = viewer->pointer_y = -1;
        Rect rect;
        if (!line_drawn_text(line, &rect))
            return false;
        x = rect.x + rect.w / 2;
        y = rect.y + rect.h / 2;
    }
    viewer->pointer_x = (int)x;
    viewer->pointer_y = (int)y;
    return true;
}

static bool click(ScriptLine *line, MouseAction action) {
    if (!line_is_over(line) && !verb_hover(line))
        return false;
    script_mouse(line->viewer, action);
    return true;
}

bool verb_click(ScriptLine *line) {
    return click(line, MOUSE_CLICK);
}

bool verb_right_click(ScriptLine *line) {
    return click(line, MOUSE_RIGHT_CLICK);
}

bool verb_wheel(ScriptLine *line) {
    static const char *const ways[] = {"up", "down"};
    int way;
    if (!LINE_CHOICE(line, ways, &way))
        return false;
    script_mouse(line->viewer, MOUSE_WHEEL_UP + way);
    return true;
}
