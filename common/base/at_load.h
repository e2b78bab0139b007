// For the few look-up tables that are worked out as the program loads and never change afterwards.
#pragma once

// Before a function. With the static library the user's own constructors would otherwise run first, and could use it.
#define AT_LOAD __attribute__((constructor(101)))
