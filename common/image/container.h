// The kinds of file that hold a compiled model. Each has a reader, and a writer beside it if npusim compiles to it.
#pragma once

#include "common/image/description.h"
#include "common/image/image.h"

typedef struct {
    FileKind kind;
    const char *name;        // "raw"
    const char *description; // "a raw .npz"
    bool (*recognise)(Bytes file);

    // Adds the stores, and calls add_subgraphs. Each subgraph gets its tensors, places, inputs, outputs, operators,
    // streams and any source map. A stream needs only its payload and regions: image_load decodes it. If there
    // are CPU operators, it sets the image's `create_cpu`.
    bool (*read)(Arena *arena, const LoadedFile *file, const ImageRequest *request, Image *image, Error *error);

    // The file that `image` was read from, with these payloads in its streams, in the order of rewrite.h.
    bool (*replace_payloads)(Arena *arena, const Image *image, Bytes file, const Bytes *payloads, Bytes *result,
                             Error *error);

    // The rest may be NULL.

    bool (*write)(Arena *arena, const ImageDescription *description, Bytes *file, Error *error);
    // Fills in what only the decoded streams tell.
    void (*complete)(Image *image);
    Bytes (*target_record)(Arena *arena, const LoadedFile *file);
} Container;

extern const Container tflite_container, raw_container, payload_container, pte_container;

// A source network counts as a .tflite.
const Container *container_of(FileKind kind);

// The container that the bytes look like, or NULL.
const Container *container_holding(Bytes file);

// For readers.

// Returns the first of `count` empty subgraphs. The entry is `image->subgraph`.
Image *add_subgraphs(Arena *arena, Image *image, int count);

// Returns the new store's index.
int add_store(Arena *arena, Image *image, Store store);
Place whole_store(const Image *image, int store);

// Appends an operator that runs a payload, with no operands yet, and returns its stream, which has no region mapped.
Stream *add_stream(Arena *arena, Image *subgraph, Bytes payload);

// Notes the new payload of something that several streams may share, and fails if they disagree.
bool claim_payload(Bytes *holder, Bytes payload, Error *error);

// Maps a region to a store of its own, of at least this size.
Store *map_own_store(Arena *arena, Image *image, Stream *stream, int region, int64_t size);
