#include "viz/request/media/picture.h"

#include <png.h>
#include <setjmp.h>
#include <stdio.h>
#include <string.h>

// These two need stdio.h, and the first comes before the second.
#include <jpeglib.h>

#include <jerror.h>

enum { MAX_PIXELS = 1 << 27, MAX_SCANS = 500 };

static bool is_png(Bytes file) {
    return file.size >= 8 && png_sig_cmp(file.data, 0, 8) == 0;
}

bool is_picture(Bytes file) {
    return is_png(file) || (file.size >= 3 && memcmp(file.data, "\xff\xd8\xff", 3) == 0);
}

// There is room for a fourth channel in the last row, where a row of CMYK is turned to RGB in place.
static bool make_room(Arena *arena, uint32_t width, uint32_t height, DecodedPicture *picture, Error *error) {
    if ((uint64_t)width * height > MAX_PIXELS)
        return FAIL(error, "it has %u x %u pixels, and the limit is %d in all", width, height, MAX_PIXELS);
    *picture = (DecodedPicture){(int)width, (int)height, arena_try_alloc(arena, (size_t)width * (3 * height + 1))};
    return picture->pixels || FAIL(error, "there is not enough memory for its %u x %u pixels", width, height);
}

static uint8_t *row_of(const DecodedPicture *picture, size_t y) {
    return picture->pixels + 3 * y * (size_t)picture->width;
}

static void fail_png(png_structp png, const char *message) {
    error_set(png_get_error_ptr(png), ERROR_REQUEST, "it is a damaged PNG file: %s", message);
    png_longjmp(png, 1);
}

// libpng warns only of chunks that do not change the pixels.
static void ignore_png_warning(png_structp png, const char *message) {
    (void)png, (void)message;
}

static void take_png_bytes(png_structp png, png_bytep to, size_t size) {
    Bytes *rest = png_get_io_ptr(png);
    if (size > rest->size)
        png_error(png, "it is cut short");
    memcpy(to, rest->data, size);
    *rest = (Bytes){rest->data + size, rest->size - size};
}

static bool read_png(Arena *arena, png_structp png, png_infop info, DecodedPicture *picture, Error *error) {
    if (setjmp(png_jmpbuf(png)))
        return false;
    png_read_info(png, info);
    png_set_expand(png);
    png_set_scale_16(png);
    png_set_strip_alpha(png);
    png_set_gray_to_rgb(png);
    int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
    if (!make_room(arena, png_get_image_width(png, info), png_get_image_height(png, info), picture, error))
        return false;
    for (int pass = 0; pass < passes; pass++)
        for (int y = 0; y < picture->height; y++)
            png_read_row(png, row_of(picture, (size_t)y), NULL);
    return true;
}

static bool decode_png(Arena *arena, Bytes file, DecodedPicture *picture, Error *error) {
    png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, error, fail_png, ignore_png_warning);
    png_infop info = png_create_info_struct(png);
    png_set_read_fn(png, &file, take_png_bytes);
    bool read = info ? read_png(arena, png, info, picture, error) : FAIL(error, "there is not enough memory");
    png_destroy_read_struct(&png, &info, NULL);
    return read;
}

typedef struct {
    struct jpeg_decompress_struct decoder;
    struct jpeg_error_mgr faults;
    struct jpeg_progress_mgr progress;
    jmp_buf escape;
    Error *error;
} JpegReader;

static void fail_jpeg(j_common_ptr decoder) {
    JpegReader *reader = (JpegReader *)decoder;
    char message[JMSG_LENGTH_MAX];
    reader->faults.format_message(decoder, message);
    error_set(reader->error, ERROR_REQUEST, "it is a damaged or unsupported JPEG file: %s", message);
    longjmp(reader->escape, 1);
}

// After most warnings libjpeg makes pixels up. Stray bytes between markers and a strange version lose nothing.
static void judge_jpeg_message(j_common_ptr decoder, int level) {
    int code = decoder->err->msg_code;
    if (level < 0 && code != JWRN_EXTRANEOUS_DATA && code != JWRN_JFIF_MAJOR && code != JWRN_NOT_SEQUENTIAL)
        fail_jpeg(decoder);
}

// Each scan of a progressive file costs a pass over the picture, however few bytes it has.
static void limit_scans(j_common_ptr decoder) {
    JpegReader *reader = (JpegReader *)decoder;
    if (reader->decoder.input_scan_number <= MAX_SCANS)
        return;
    error_set(reader->error, ERROR_REQUEST, "it has more than %d scans", MAX_SCANS);
    longjmp(reader->escape, 1);
}

static void cmyk_to_rgb(uint8_t *row, int width, bool inverted) {
    int flip = inverted ? 0 : 255;
    for (int x = 0; x < width; x++) {
        int light = row[4 * x + 3] ^ flip;
        for (int c = 0; c < 3; c++)
            row[3 * x + c] = (uint8_t)(((row[4 * x + c] ^ flip) * light + 127) / 255);
    }
}

static bool read_jpeg(Arena *arena, Bytes file, JpegReader *reader, DecodedPicture *picture) {
    struct jpeg_decompress_struct *decoder = &reader->decoder;
    if (setjmp(reader->escape))
        return false;
    jpeg_create_decompress(decoder);
    decoder->progress = &reader->progress;
    jpeg_mem_src(decoder, file.data, file.size);
    jpeg_read_header(decoder, TRUE);
    if (!make_room(arena, decoder->image_width, decoder->image_height, picture, reader->error))
        return false;
    if (decoder->out_color_space != JCS_CMYK)
        decoder->out_color_space = JCS_RGB;
    jpeg_start_decompress(decoder);
    while (decoder->output_scanline < decoder->output_height) {
        uint8_t *row = row_of(picture, decoder->output_scanline);
        jpeg_read_scanlines(decoder, &row, 1);
        if (decoder->out_color_space == JCS_CMYK)
            cmyk_to_rgb(row, picture->width, decoder->saw_Adobe_marker);
    }
    return true;
}

static bool decode_jpeg(Arena *arena, Bytes file, DecodedPicture *picture, Error *error) {
    JpegReader reader = {.progress.progress_monitor = limit_scans, .error = error};
    reader.decoder.err = jpeg_std_error(&reader.faults);
    reader.faults.error_exit = fail_jpeg;
    reader.faults.emit_message = judge_jpeg_message;
    bool read = read_jpeg(arena, file, &reader, picture);
    jpeg_destroy_decompress(&reader.decoder);
    return read;
}

bool picture_decode(Arena *arena, Bytes file, DecodedPicture *picture, Error *error) {
    return is_png(file) ? decode_png(arena, file, picture, error) : decode_jpeg(arena, file, picture, error);
}
