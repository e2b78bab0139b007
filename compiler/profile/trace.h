// A profile's timeline in Chrome's trace event format, which Perfetto and chrome://tracing open.
#pragma once

#include "compiler/profile/profile.h"

// Times the streams again and writes events as they come, so memory does not grow with the trace.
void trace_write(FILE *stream, const Profile *profile);
