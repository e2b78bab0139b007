// NumPy's .npy and .npz files. An array is a Tensor with a type, a shape and data; in an .npz it has a name too.
#pragma once

#include "common/base/list.h"
#include "common/graph/tensor.h"

bool is_npy(Bytes file);
bool is_npz(Bytes file);

// Takes every version, either byte order and Fortran order, and gives the host's byte order and C order.
// Byte strings come as uint8, with their length as a last dimension. If the elements are not numbers, it fails and
// leaves the type as TYPE_VARIANT, with their bytes in `packed`. The array may point into `file`, which must outlive
// it.
bool npy_read(Arena *arena, Bytes file, Tensor *array, Error *error);
bool npy_write(Arena *arena, const Tensor *array, Bytes *file, Error *error);

// Names have no ".npy". Arrays keep the order of the archive. Those that hold Python objects or text are left out.
bool npz_read(Arena *arena, Bytes file, TensorList *arrays, Error *error);

// The pickle of a member that holds Python objects. False if there is none, or if it is larger than 1 MiB.
bool npz_pickle(Arena *arena, Bytes file, const char *name, Bytes *pickle);

// The same two writers for elements that no Tensor describes. `descr` is NumPy's name of their type, such as "|S16".
bool npy_wrap(Arena *arena, const char *descr, const Shape *shape, Bytes elements, Bytes *file, Error *error);
bool npz_pack(Arena *arena, const char *const *names, const Bytes *npy_files, int count, Bytes *file, Error *error);

// A copy of an archive that npz_read has accepted, with another .npy file as one of its arrays.
bool npz_replace(Arena *arena, Bytes file, const char *name, Bytes npy_file, Bytes *result, Error *error);

// NULL if there is no such array.
const Tensor *npz_find(const TensorList *arrays, const char *name);
