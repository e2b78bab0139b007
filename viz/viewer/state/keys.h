// Each key stands for a line of script. Keys come in pairs of opposites, which share a line of the help.
#pragma once

typedef struct {
    const char *group; // starts a group in the help, or NULL
    const char *keys[2], *lines[2];
    const char *help;
} KeyBinding;

extern const KeyBinding key_bindings[];
extern const int key_binding_count;

// A key is the character that it types, or a name such as "Right", "Shift+Right" or "Space". Both give NULL for none.
const char *key_line(const char *key);
const char *key_for_line(const char *line);
