// Python's pickle format, as far as NumPy uses it for an array of dicts. Nothing in a pickle is called or imported.
#pragma once

#include "common/graph/tensor.h"

typedef struct PickleValue PickleValue;
typedef LIST(PickleValue *) PickleValues;

// Gives every dict, in the order of the file. False if it is damaged or has a construct that NumPy does not write.
bool pickle_dicts(Arena *arena, Bytes pickle, PickleValues *dicts);

// Whether the dict's `key` is a float32 or int32 array of exactly one element, and that element.
bool pickle_lone_number(const PickleValue *dict, const char *key, double *number);

// The quantisations of the chosen tensors, as an array of dicts. In protocol 0, which is text, it says
//     numpy.array([{'quant_type': 'per_tensor', 'scale': numpy.array([0.5], 'float32'), 'zero_point': ...}], 'O')
Bytes pickle_quantisations(Arena *arena, const TensorList *tensors, const IntList *chosen);
