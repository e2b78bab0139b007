// The networks that the benchmark makes for itself. None of them was used to tune npusim.
#pragma once

#include "common/base/list.h"

#include <stdio.h>

typedef struct {
    const char *name;
    void (*write)(FILE *json, int size); // NULL for a file
    int size;
    const char *file;
    bool optimise_size;
} Network;

int picture_width(int size); // for an area of 1,000 times `size`, in a 4:3 picture or near it

// Both give an output in the shape of their input. An image filter's maps stay that large from end to end.
void write_image_filter(FILE *json, int size);
void write_tiny_operations(FILE *json, int count);

extern const Network standard_networks[];
extern const int standard_network_count;

// Each is a network and the same at ten times the operators or the feature-map area.
extern const Network growth_pairs[][2];
extern const int growth_pair_count;

// Saves it as a .tflite, which the peers can read too.
bool network_save(const Network *network, const char *path, Error *error);
