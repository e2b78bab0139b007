// What a piece of text means to its reader. The front door chooses how that looks.
#pragma once

typedef enum { STYLE_PLAIN, STYLE_HEADING, STYLE_FAINT, STYLE_GOOD, STYLE_WARNING, STYLE_BAD } Style;
