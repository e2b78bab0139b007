// The words of a schedule file.
#pragma once

enum { SCHEDULE_FILE_VERSION = 1 };

static const char *const axis_names[] = {"rows", "columns", "channels"};
static const char *const layout_names[] = {"NHWC", "bricks"};
static const char *const goal_names[] = {"Performance", "Size"};
static const char *const encoding_names[] = {"standard", "fast", "sparse", "fast sparse"};
