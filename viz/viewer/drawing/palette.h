// The hues are Okabe and Ito's, chosen for people with any colour blindness. No meaning rests on hue alone: stalls and
// padding are hatched, and findings and differences have marks of their own.
#pragma once

enum {
    OKABE_ORANGE = 0xE69F00,
    OKABE_SKY = 0x56B4E9,
    OKABE_GREEN = 0x009E73,
    OKABE_YELLOW = 0xF0E442,
    OKABE_BLUE = 0x0072B2,
    OKABE_VERMILION = 0xD55E00,
    OKABE_PURPLE = 0xCC79A7,

    GROUND_WINDOW = 0x0D0F13,
    GROUND_PANE = 0x171A21,
    GROUND_PLOT = 0x11141A,
    GROUND_TITLE = 0x232834,
    GROUND_BUTTON = 0x2E3545,
    GROUND_HOVER = 0x414B62,
    GROUND_CURRENT = 0x1D4468,
    GROUND_UNWRITTEN = 0x3C3C3C,
    GROUND_HAZARD = 0x4A230C,
    GROUND_WARNING = 0x3B3614,

    INK_BRIGHT = 0xFFFFFF,
    INK = 0xD5D9E2,
    INK_FAINT = 0x929AAC,
    INK_RULE = 0x39404F,
    INK_DARK = 0x0B0D10,
    INK_HEADING = OKABE_SKY,
    INK_CHANGED = OKABE_YELLOW,
    INK_WARNING = OKABE_YELLOW,
    INK_HAZARD = 0xFF7A2E, // vermilion, light enough to read on the dark grounds
    INK_GOOD = 0x3CC9A0,
    INK_BLOCK = OKABE_YELLOW,
};
