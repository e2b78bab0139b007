// Pictures, sounds and folders as inputs. Each network only reshapes, so its output shows what the input became.
#include "tests/viz/cli/drive.h"

#include <png.h>
#include <stdlib.h>

#include <jpeglib.h>

TestSuite(media, .init = sandbox_open, .fini = sandbox_close);

static void write_png(const char *name, int width, int height, uint32_t format, const uint8_t *pixels) {
    uint8_t file[4096];
    size_t size = sizeof file;
    png_image image = {.version = PNG_IMAGE_VERSION, .width = width, .height = height, .format = format};
    cr_assert(png_image_write_to_memory(&image, file, &size, 0, pixels, 0, NULL));
    sandbox_write(name, (Bytes){file, size});
}

// 16 x 16 pixels of one colour.
static void write_jpeg(const char *name, J_COLOR_SPACE space, int channels, const uint8_t *colour) {
    struct jpeg_compress_struct encoder;
    struct jpeg_error_mgr faults;
    uint8_t row[16 * 4], *rows = row, *file = NULL;
    unsigned long size = 0;
    for (int i = 0; i < 16 * channels; i++)
        row[i] = colour[i % channels];
    encoder.err = jpeg_std_error(&faults);
    jpeg_create_compress(&encoder);
    jpeg_mem_dest(&encoder, &file, &size);
    encoder.image_width = encoder.image_height = 16;
    encoder.input_components = channels;
    encoder.in_color_space = space;
    jpeg_set_defaults(&encoder);
    jpeg_set_quality(&encoder, 100, TRUE);
    jpeg_start_compress(&encoder, TRUE);
    for (int y = 0; y < 16; y++)
        jpeg_write_scanlines(&encoder, &rows, 1);
    jpeg_finish_compress(&encoder);
    jpeg_destroy_compress(&encoder);
    sandbox_write(name, (Bytes){file, size});
    free(file);
}

static void write_wav(const char *name, uint16_t channels, const int16_t *levels, uint32_t count) {
    struct {
        char riff[4];
        uint32_t size;
        char wave[8];
        uint32_t format_size;
        uint16_t format, channels;
        uint32_t rate, byte_rate;
        uint16_t frame_bytes, bits;
        char data[4];
        uint32_t data_size;
        int16_t levels[16];
    } file = {"RIFF",           36 + 2 * count, "WAVEfmt ", 16,     1,         channels, 8000,
              16000 * channels, 2 * channels,   16,         "data", 2 * count, {0}};
    memcpy(file.levels, levels, count * sizeof *levels);
    sandbox_write(name, (Bytes){(const uint8_t *)&file, 44 + 2 * count});
}

static void write_network(const char *input) {
    sandbox_write_network(
        "net.json",
        arena_printf(sandbox_arena(), "{'inputs':[{%s}],'layers':[{'op':'RESHAPE','shape':[1,-1]}]}", input));
}

static void assert_becomes(const char *options, const double *expected, int count, double tolerance) {
    succeed("npusim ref net.json --output-dir out --input %s", options);
    Tensor array = sandbox_read_array("out/output_0.npy");
    cr_assert_eq(shape_elements(&array.shape), count, "%s", options);
    for (int i = 0; i < count; i++) {
        double value = array.type == TYPE_FLOAT32 ? ((const float *)array.data)[i]
                                                  : (double)integer_load(array.data, array.type, i);
        cr_assert_float_eq(value, expected[i], tolerance, "%s: element %d is %g", options, i, value);
    }
}

#define BECOMES_NEARLY(options, tolerance, ...) \
    assert_becomes(options, (const double[]){__VA_ARGS__}, COUNT_OF(((const double[]){__VA_ARGS__})), tolerance)
#define BECOMES(options, ...) BECOMES_NEARLY(options, 1e-4, __VA_ARGS__)

Test(media, colours_are_normalised_and_laid_out_as_stated) {
    write_png("a.png", 2, 1, PNG_FORMAT_RGBA, (const uint8_t[]){0, 51, 255, 9, 10, 20, 30, 255});
    write_network("'shape':[1,1,2,3],'type':'float32'");
    BECOMES("a.png --normalise 0..255", 0, 51, 255, 10, 20, 30);
    BECOMES("a.png --normalise -1..1", -1, -0.6, 1, 10 / 127.5 - 1, 20 / 127.5 - 1, 30 / 127.5 - 1);
    BECOMES("a.png --normalise 30,20,10/1,2,4 --channels bgr", 225, 15.5, -2.5, 0, 0, 0);
    write_network("'shape':[1,3,1,2],'scale':2,'zero_point':-100");
    BECOMES("a.png --normalise stored", -128, -118, -77, -108, 127, -98);
    BECOMES("a.png --normalise 0..255", -100, -95, -74, -90, 28, -85);
    assert_contains(succeed("npusim ref net.json --input a.png --normalise 0..9999").err, "clamped");
    write_network("'shape':[1,1,2,1],'type':'float32'");
    BECOMES("a.png --normalise 0..255", 0.587 * 51 + 0.114 * 255, 2.99 + 11.74 + 3.42);
}

Test(media, pictures_are_resized_as_stated) {
    write_png("a.png", 4, 2, PNG_FORMAT_GRAY, (const uint8_t[]){0, 70, 140, 210, 7, 14, 21, 28});
    write_network("'shape':[1,2,2,1],'type':'float32'");
    BECOMES("a.png --normalise 0..255 --resize stretch", 35, 175, 10.5, 24.5);
    BECOMES("a.png --normalise 0..255 --resize stretch --interpolation nearest", 70, 210, 14, 28);
    BECOMES("a.png --normalise 0..255 --resize stretch --interpolation antialiased", 50, 160, 12, 23);
    BECOMES("a.png --normalise 0..255 --resize crop", 70, 140, 14, 21);
    BECOMES("a.png --normalise 0..255 --resize pad", 22.75, 99.75, 0, 0);
}

Test(media, jpeg_files_of_each_colour_space) {
    write_network("'shape':[1,1,1,3],'type':'float32'");
    write_jpeg("rgb.jpg", JCS_RGB, 3, (const uint8_t[]){200, 100, 50});
    write_jpeg("grey.JPEG", JCS_GRAYSCALE, 1, (const uint8_t[]){77});
    write_jpeg("cmyk.jpg", JCS_CMYK, 4, (const uint8_t[]){250, 100, 50, 51});
    BECOMES_NEARLY("rgb.jpg --normalise 0..255 --resize crop", 1.5, 200, 100, 50);
    BECOMES("grey.JPEG --normalise 0..255 --resize crop", 77, 77, 77);
    BECOMES("cmyk.jpg --normalise 0..255 --resize crop", 50, 20, 10);
    assert_contains(fail_with(2, "head -c -6 rgb.jpg >cut.jpg && npusim ref net.json --input cut.jpg"), "damaged");
}

Test(media, nothing_is_guessed_and_damage_is_named) {
    write_png("a.png", 4, 2, PNG_FORMAT_GRAY, (const uint8_t[8]){0});
    write_network("'shape':[1,2,2,1],'scale':0.5");
    assert_contains(fail_with(2, "npusim ref net.json --input a.png --normalise 0..1"), "give --resize");
    assert_contains(fail_with(2, "npusim ref net.json --input a.png --resize pad"), "give --normalise");
    assert_contains(fail_with(2, "npusim ref net.json --input a.png --resize pad --normalise 1/0"), "MEAN/DEVIATION");
    assert_contains(fail_with(2, "npusim ref net.json --input a.png --resize pad --normalise 1,2,3/1"), "3 channels");
    assert_contains(fail_with(2, "head -c 50 a.png >cut.png && npusim ref net.json --input cut.png"), "cut short");
    assert_contains(fail_with(2, "echo abc >b.png && npusim ref net.json --input b.png"), "despite its name");
    write_network("'shape':[1,8]");
    assert_contains(fail_with(2, "npusim ref net.json --input a.png"), "it is a picture");
}

Test(media, sounds_are_mixed_and_fitted_as_stated) {
    write_wav("a.wav", 1, (const int16_t[]){-32768, 1, 2, 3, 4, 32767}, 6);
    write_wav("b.wav", 2, (const int16_t[]){8192, 24576, -16384, 0}, 4);
    write_network("'shape':[1,4],'type':'int16','scale':0.25");
    BECOMES("a.wav --sample-rate 8000 --normalise stored --resize pad", -32768, 1, 2, 3);
    BECOMES("a.wav --sample-rate 8000 --normalise stored --resize crop", 1, 2, 3, 4);
    BECOMES("a.wav --sample-rate 8000 --normalise stored --resize split", -32768, 1, 2, 3, 4, 32767, 0, 0);
    BECOMES("b.wav --sample-rate 8000 --normalise -1..1 --resize crop", 0, 2, -1, 0);
    assert_contains(fail_with(2, "npusim ref net.json --input a.wav"), "give --sample-rate");
    assert_contains(fail_with(2, "npusim ref net.json --input a.wav --sample-rate 16000"), "resample");
    assert_contains(fail_with(2, "npusim ref net.json --input a.wav --sample-rate 8000"), "give --resize");
    assert_contains(fail_with(2, "head -c 30 a.wav >cut.wav && npusim ref net.json --input cut.wav"), "damaged");
    assert_contains(fail_with(2, "head -c -2 a.wav >cut.wav && npusim ref net.json --input cut.wav"), "cut short");
    succeed("{ head -c 40 a.wav; printf '\\377\\377\\377\\377'; tail -c +45 a.wav; } >piped.wav");
    BECOMES("piped.wav --sample-rate 8000 --normalise stored --resize pad", -32768, 1, 2, 3);
    assert_contains(fail_with(2, "npusim ref models/kws.json --input a.wav"), "no waveform");
}

Test(media, a_folder_is_read_in_order_and_never_overwritten) {
    succeed(
        "mkdir -p set/deep set/.hidden && echo x >set/notes.txt && echo x >set/._1.png && echo x >set/.hidden/1.png");
    const char *names[] = {"set/2.png", "set/10.png", "set/deep/1.png"};
    for (uint8_t i = 0; i < 3; i++)
        write_png(names[i], 1, 1, PNG_FORMAT_GRAY, &i);
    write_network("'shape':[1,1,1,1],'type':'uint8'");
    BECOMES("set/ --normalise stored --json report.json", 0, 1, 2);
    assert_contains(sandbox_text(".stderr"), "1 file of other kinds, such as notes.txt");
    cr_assert_str_eq(text_at(parse_json(sandbox_text("report.json")), "sample_files.2"), "deep/1.png");
    assert_contains(fail_with(2, "npusim ref net.json --input set --normalise stored --json set/2.png"), "overwritten");
    assert_contains(fail_with(2, "npusim ref net.json --input out --output-dir out"), "overwritten");
    assert_contains(fail_with(2, "mkdir none && npusim ref net.json --input none"), "has no .png");
}
