#include "tests/bench/networks.h"

#include "common/base/file.h"
#include "common/formats/tflite/tflite.h"
#include "common/image/load.h"

#include <stdlib.h>

// In this file's JSON, ' stands for ".
static void write_separable(FILE *json, const char *type, int side) {
    fprintf(json, "{'inputs': [{'shape': [1, %d, %d, 3], 'type': '%s'}], 'layers': [", side, side, type);
    fputs("{'op': 'CONV_2D', 'filters': 24, 'stride': 2, 'activation': 'relu'}", json);
    for (int filters = 40; filters <= 320; filters *= 2)
        fprintf(json,
                ", {'op': 'DEPTHWISE_CONV_2D', 'kernel': 5, 'stride': 2, 'activation': 'relu'}"
                ", {'op': 'CONV_2D', 'kernel': 1, 'filters': %d, 'activation': 'relu'}"
                ", {'op': 'DEPTHWISE_CONV_2D', 'activation': 'relu'}, {'op': 'CONV_2D', 'kernel': 1}",
                filters);
    fputs(", {'op': 'AVERAGE_POOL_2D'}, {'op': 'FULLY_CONNECTED', 'units': 100}, {'op': 'SOFTMAX'}]}", json);
}

static void write_int16(FILE *json, int side) {
    write_separable(json, "int16", side);
}

static void write_uint8(FILE *json, int side) {
    write_separable(json, "uint8", side);
}

static void write_lstm(FILE *json, int steps) {
    fprintf(json,
            "{'inputs': [{'shape': [1, %d, 40]}], 'layers': [{'op': 'UNIDIRECTIONAL_SEQUENCE_LSTM', 'units': 96}, "
            "{'op': 'UNIDIRECTIONAL_SEQUENCE_LSTM', 'units': 48}, {'op': 'FULLY_CONNECTED', 'units': 12}]}",
            steps);
}

int picture_width(int size) {
    int width = 8;
    while (3 * width * width < 4000 * size)
        width += 8;
    return width;
}

void write_image_filter(FILE *json, int size) {
    int width = picture_width(size);
    fprintf(json,
            "{'inputs': [{'shape': [1, %d, %d, 3]}], 'layers': ["
            "{'op': 'CONV_2D', 'name': 'stem', 'filters': 16, 'activation': 'relu'}, {'op': 'DEPTHWISE_CONV_2D'}, "
            "{'op': 'CONV_2D', 'name': 'branch', 'kernel': 1}, {'op': 'ADD', 'inputs': ['stem', 'branch']}, "
            "{'op': 'MAX_POOL_2D', 'kernel': 3, 'stride': 1, 'padding': 'same'}, {'op': 'CONV_2D', 'filters': 3}]}",
            1000 * size / width, width);
}

void write_tiny_operations(FILE *json, int count) {
    fputs("{'inputs': [{'name': 't0', 'shape': [1, 4, 4, 8]}], 'layers': [", json);
    for (int i = 1; i <= count; i++) {
        fprintf(json, "%s{'name': 't%d', ", i > 1 ? ", " : "", i);
        if (i % 4 == 0)
            fprintf(json, "'op': 'ADD', 'inputs': ['t%d', 't%d']}", i - 1, i - 3);
        else if (i % 4 == 2)
            fputs("'op': 'DEPTHWISE_CONV_2D'}", json);
        else
            fputs("'op': 'CONV_2D', 'kernel': 1, 'activation': 'relu'}", json);
    }
    fputs("]}", json);
}

// Narrow at both ends and wide between, so that the least SRAM needs one long cascade.
static void write_long_chain(FILE *json, int count) {
    fputs("{'inputs': [{'shape': [1, 160, 120, 1]}], 'layers': [{'op': 'CONV_2D', 'filters': 32}", json);
    for (int i = 0; i < count; i++)
        fputs(i % 2 ? ", {'op': 'CONV_2D', 'kernel': 1, 'activation': 'relu'}" : ", {'op': 'DEPTHWISE_CONV_2D'}", json);
    fputs(", {'op': 'CONV_2D', 'kernel': 1, 'filters': 1}]}", json);
}

static void write_dense(FILE *json, int units) {
    fprintf(json,
            "{'inputs': [{'shape': [1, %d]}], 'layers': [{'op': 'FULLY_CONNECTED', 'units': %d}, {'op': 'TANH'}, "
            "{'op': 'FULLY_CONNECTED', 'units': %d}]}",
            units, units, units);
}

const Network standard_networks[] = {
    {"kws", .file = "models/kws.json"},
    {"resnet", .file = "models/resnet.json"},
    {"mobilenet", .file = "models/mobilenet.json"},
    {"int16", write_int16, .size = 160},
    {"uint8", write_uint8, .size = 160},
    {"lstm", write_lstm, .size = 50},
    {"dense", write_dense, .size = 1500},
    {"huge-maps", write_image_filter, .size = 1000},
    {"tiny-operations", write_tiny_operations, .size = 4000},
    {"cascaded", write_long_chain, .size = 12, .optimise_size = true},
};
const int standard_network_count = COUNT_OF(standard_networks);

const Network growth_pairs[][2] = {
    {{"operators", write_tiny_operations, .size = 1000}, {"operators-10x", write_tiny_operations, .size = 10000}},
    {{"area", write_image_filter, .size = 100}, {"area-10x", write_image_filter, .size = 1000}},
    {{"cascaded-area", write_image_filter, .size = 100, .optimise_size = true},
     {"cascaded-area-10x", write_image_filter, .size = 1000, .optimise_size = true}},
    {{"lstm-steps", write_lstm, .size = 20}, {"lstm-steps-10x", write_lstm, .size = 200}},
};
const int growth_pair_count = COUNT_OF(growth_pairs);

static Bytes network_text(Arena *arena, const Network *network) {
    char *text = NULL;
    size_t size = 0;
    FILE *json = open_memstream(&text, &size);
    if (!json)
        abort();
    network->write(json, network->size);
    fclose(json);
    for (size_t i = 0; i < size; i++)
        text[i] = text[i] == '\'' ? '"' : text[i];
    Bytes copy = {arena_copy(arena, text, size + 1), size};
    free(text);
    return copy;
}

bool network_save(const Network *network, const char *path, Error *error) {
    Arena arena = {0};
    LoadedFile loaded;
    bool saved = network->file ? load_file(&arena, network->file, &loaded, error)
                               : load_bytes(&arena, network_text(&arena, network), &loaded, error);
    saved = saved && (loaded.kind == FILE_TFLITE || tflite_write(&arena, &loaded.model, &loaded.bytes, error)) &&
            file_write(path, loaded.bytes, NULL, error);
    arena_free(&arena);
    return saved;
}
