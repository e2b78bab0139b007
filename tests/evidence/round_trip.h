#pragma once

// Takes each file in the sandbox that matches through `disasm --source` and `asm`, and fails the test unless the result
// has the same operations. Returns the number of streams.
int assert_round_trips(const char *pattern);
