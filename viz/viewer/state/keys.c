#include "viz/viewer/state/keys.h"

#include "common/base/list.h"

#include <string.h>

const KeyBinding key_bindings[] = {
    {"Step", {"Right", "Left"}, {"step block", "back block"}, "One block on, or back"},
    {NULL, {"Shift+Right", "Shift+Left"}, {"step cycle", "back cycle"}, "One cycle"},
    {NULL, {"Down", "Up"}, {"step operation", "back operation"}, "One operation"},
    {NULL, {"Shift+Down", "Shift+Up"}, {"step command", "back command"}, "One command"},
    {NULL, {"PageDown", "PageUp"}, {"step operator", "back operator"}, "One source operator"},
    {NULL, {"End", "Home"}, {"goto end", "goto start"}, "To the end, or the start"},
    {NULL, {"Space", "r"}, {"play", "play back"}, "Play or pause; in reverse"},
    {NULL, {".", ","}, {"speed faster", "speed slower"}, "Faster, or slower"},

    {"Find", {"m"}, {"goto mismatch"}, "The first wrong value"},
    {NULL, {"f", "F"}, {"next finding", "previous finding"}, "Next or previous finding"},
    {NULL, {"/"}, {"prompt /"}, "Search the commands"},
    {NULL, {"n", "N"}, {"next match", "previous match"}, "Next or previous match"},
    {NULL, {":"}, {"prompt :"}, "Type a line of script"},

    {"Break", {"b", "B"}, {"break word", "break operator"}, "On this command, or operator"},
    {NULL, {"w"}, {"break write"}, "On writes to the selected output"},
    {NULL, {"x"}, {"break finding"}, "On any finding"},
    {NULL, {"c", "C"}, {"continue", "continue back"}, "Run to a breakpoint; in reverse"},
    {NULL, {"Delete"}, {"delete"}, "Remove all breakpoints"},

    {"Look", {"+", "-"}, {"zoom in", "zoom out"}, "Zoom the timeline"},
    {NULL, {"z", "0"}, {"zoom operation", "zoom all"}, "To this operation, or to all"},
    {NULL, {">", "<"}, {"pan right", "pan left"}, "Pan the timeline"},
    {NULL, {"]", "["}, {"channel next", "channel previous"}, "Output channel"},
    {NULL, {"}", "{"}, {"input next", "input previous"}, "Input channel"},
    {NULL, {"i", "o"}, {"magnify in", "magnify out"}, "Magnify the heat maps"},
    {NULL, {"e"}, {"expand"}, "List the operation's commands"},
    {NULL, {"s"}, {"store"}, "Show the next memory"},
    {NULL, {"1", "2"}, {"pane commands", "pane registers"}, "Only commands, or registers"},
    {NULL, {"3", "4"}, {"pane tensors", "pane memory"}, "Only tensors, or memory"},
    {NULL, {"5", "Escape"}, {"pane timeline", "pane all"}, "Only the timeline; all panes"},
    {NULL, {"Ctrl+=", "Ctrl+-"}, {"scale up", "scale down"}, "Larger or smaller text"},
    {NULL, {"?", "F1"}, {"help", "help"}, "This help"},
    {NULL, {"Ctrl+Q"}, {"quit"}, "Quit"},
};
const int key_binding_count = COUNT_OF(key_bindings);

const char *key_line(const char *key) {
    for (int i = 0; i < key_binding_count; i++)
        for (int side = 0; side < 2 && key_bindings[i].keys[side]; side++)
            if (strcmp(key_bindings[i].keys[side], key) == 0)
                return key_bindings[i].lines[side];
    return NULL;
}

const char *key_for_line(const char *line) {
    for (int i = 0; i < key_binding_count; i++)
        for (int side = 0; side < 2 && key_bindings[i].keys[side]; side++)
            if (strcmp(key_bindings[i].lines[side], line) == 0)
                return key_bindings[i].keys[side];
    return NULL;
}
