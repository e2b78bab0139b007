// The files of a data set that is a folder.
#pragma once

#include "common/base/list.h"

bool is_data_file(const char *name); // by its extension: a picture, a sound or an array

// Lists the pictures, sounds and arrays at any depth, by paths from the folder. They are in the order of their names,
// with numbers by value, so that frame2 comes before frame10. Hidden files are passed over; it warns of any others that
// it leaves out, unless they are among the `known` paths.
bool data_folder_list(Arena *arena, const char *folder, const StringList *known, StringList *names, Error *error);

// Whether names in that order are also in the order of their bytes, as Python's sorted() has them.
bool names_have_one_order(const StringList *names);
