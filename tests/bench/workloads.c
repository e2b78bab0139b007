#include "tests/bench/workloads.h"

#include "common/base/file.h"
#include "common/base/integers.h"
#include "common/base/memory_stream.h"
#include "common/base/random.h"
#include "compiler/api/details.h"

#include <jpeglib.h>

bool make_tflite(const Workload *workload, Error *error) {
    return network_save(&workload->network, workload->path, error);
}

const Image *workload_compile(const Workload *workload, Bytes *file, Error *error) {
    Arena *arena = workload->arena;
    NpusimOptions options = {.accelerator_config = workload->npu};
    NpusimError failure;
    if (!make_tflite(workload, error))
        return NULL;
    NpusimModel *model = model_free_with(arena, npusim_load(workload->path, NULL, &failure));
    model = model ? model_free_with(arena, npusim_compile(model, &options, &failure)) : NULL;
    if (!model) {
        error_set(error, ERROR_REQUEST, "%s", failure.message);
        return NULL;
    }
    *file = model_details(model).file;
    return model_details(model).compiled;
}

Bytes stream_constants(const Image *image) {
    Place place = image->streams.items->regions[REGION_CONSTANTS];
    return (Bytes){image->stores.items[place.store].contents + place.offset, (size_t)place.size};
}

bool make_job(const Workload *workload, Error *error) {
    Bytes file;
    const Image *image = workload_compile(workload, &file, error);
    if (!image)
        return false;
    Bytes payload = image->streams.items->payload, constants = stream_constants(image);
    size_t constants_at = (size_t)round_up((int64_t)(sizeof(FirmwareJob) + payload.size), ADDRESS_ALIGNMENT);
    FirmwareJob job = {workload->count, JOB_ADDRESS + sizeof job, payload.size, JOB_ADDRESS + constants_at};
    uint8_t *data = memcpy(arena_alloc(workload->arena, constants_at + constants.size), &job, sizeof job);
    memcpy(data + sizeof job, payload.data, payload.size);
    memcpy(data + constants_at, constants.data, constants.size);
    return file_write(workload->path, file, NULL, error) &&
           file_write(arena_printf(workload->arena, "%s.job", workload->stem),
                      (Bytes){data, constants_at + constants.size}, NULL, error);
}

// Gradients under some noise, which compress about as a photograph does.
static Bytes encode_picture(Arena *arena, int width, int height) {
    struct jpeg_error_mgr faults;
    struct jpeg_compress_struct encoder = {.err = jpeg_std_error(&faults)};
    MemoryStream *stream = memory_stream_open();
    jpeg_create_compress(&encoder);
    jpeg_stdio_dest(&encoder, stream->file);
    encoder.image_width = width;
    encoder.image_height = height;
    encoder.input_components = 3;
    encoder.in_color_space = JCS_RGB;
    jpeg_set_defaults(&encoder);
    jpeg_start_compress(&encoder, TRUE);
    uint8_t *row = NEW_ARRAY(arena, uint8_t, 3 * width);
    Random random = {1};
    for (int y = 0; y < height; y++) {
        for (int i = 0; i < 3 * width; i++)
            row[i] = (uint8_t)((i / 3 + y * (i % 3)) % 200 + random_between(&random, 0, 30));
        jpeg_write_scanlines(&encoder, &row, 1);
    }
    jpeg_finish_compress(&encoder);
    jpeg_destroy_compress(&encoder);
    return memory_stream_close(arena, stream);
}

bool make_pictures(const Workload *workload, Error *error) {
    int width = picture_width(workload->network.size);
    Bytes picture = encode_picture(workload->arena, width, 1000 * workload->network.size / width);
    for (int i = 0; i < workload->count; i++)
        if (!file_write(arena_printf(workload->arena, "%s/%d.jpg", workload->stem, i), picture, NULL, error))
            return false;
    Workload classifier = *workload;
    classifier.network = (Network){.file = "models/resnet.json"};
    Bytes file;
    return workload_compile(&classifier, &file, error) &&
           file_write(arena_printf(workload->arena, "%s_vela.tflite", workload->stem), file, NULL, error);
}
