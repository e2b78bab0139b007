// Reading and writing whole files. Every message starts with the path.
#pragma once

#include "common/base/list.h"

#include <stdio.h>

#define LFS_POINTER "version https://git-lfs" // how the stand-in for a file that was not fetched starts

// Reads a file or a pipe of up to MAX_FILE_BYTES. The contents are 16-byte aligned and followed by a zero byte.
bool file_read(Arena *arena, const char *path, Bytes *contents, Error *error);

// A file that appears whole or not at all: a full disk or an interrupt leaves what was there before.
typedef struct {
    FILE *stream; // write here; output_commit notices any failure
    Arena arena;
    const char *path;
    const char
        *temporary; // NULL while the file has no name, and for a device, a pipe or an open descriptor, written in place
    bool in_place;
} OutputFile;

// Makes the folders that are missing. It refuses a read-only file, and one of `inputs` (which may be NULL) by any name.
// After success, end with exactly one of output_commit and output_discard.
bool output_open(OutputFile *output, const char *path, const StringList *inputs, Error *error);
bool output_commit(OutputFile *output, Error *error);
void output_discard(OutputFile *output);

// output_open's refusals, to make before long work.
bool output_allowed(const char *path, const StringList *inputs, Error *error);

// Opens, writes and commits.
bool file_write(const char *path, Bytes contents, const StringList *inputs, Error *error);

// The descriptor of this process that a path stands for, or -1. That is so for a name such as /dev/stdout or /dev/fd/3,
// and for the file that standard output or standard error goes to.
int path_descriptor(const char *path);

// Whether writing to both would write one file, which need not exist yet.
bool path_same_file(const char *a, const char *b);

bool path_is_folder(const char *path);

const char *path_join(Arena *arena, const char *folder, const char *name);
const char *path_stem(Arena *arena, const char *path);            // "models/kws.v2.tflite" gives "kws.v2"
bool path_has_extension(const char *path, const char *extension); // such as ".json", in any letter case
