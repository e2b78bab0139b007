// WAV files, for an input that takes a waveform.
#include "common/base/integers.h"
#include "viz/request/media/media.h"

#include <dlfcn.h>
#include <endian.h>
#include <inttypes.h>
#include <math.h>
#include <sndfile.h>
#include <string.h>

// libsndfile brings seven libraries of codecs, which would add a third to the start of every command. So it is loaded
// when the first sound is read.
#define SNDFILE_CALL(library, name) ((__typeof__(name) *)dlsym(library, #name))

bool is_sound(Bytes file) {
    return file.size >= 12 && memcmp(file.data + 8, "WAVE", 4) == 0 &&
           (memcmp(file.data, "RIFF", 4) == 0 || memcmp(file.data, "RIFX", 4) == 0 ||
            memcmp(file.data, "RF64", 4) == 0);
}

typedef struct {
    Bytes file;
    int64_t position;
} SoundFile;

static sf_count_t length_of(void *context) {
    return (sf_count_t)((SoundFile *)context)->file.size;
}

static sf_count_t position_in(void *context) {
    return ((SoundFile *)context)->position;
}

static sf_count_t seek_in(sf_count_t offset, int whence, void *context) {
    SoundFile *sound = context;
    int64_t base = whence == SEEK_SET ? 0 : whence == SEEK_CUR ? sound->position : length_of(sound);
    sound->position = base + max64(-base, min64(offset, length_of(sound) - base));
    return sound->position;
}

static sf_count_t read_from(void *to, sf_count_t size, void *context) {
    SoundFile *sound = context;
    size = max64(0, min64(size, length_of(sound) - sound->position));
    memcpy(to, sound->file.data + sound->position, (size_t)size);
    sound->position += size;
    return size;
}

typedef struct {
    SF_INFO format;
    float *values; // from -1 to 1, with the channels of each frame side by side
} Waveform;

// libsndfile reads what there is of such a file, with no error. A writer to a pipe cannot go back to give the length,
// and leaves one of about 2 GiB or more, as RF64 does.
static bool is_cut_short(Bytes file) {
    enum { FIRST_CHUNK = 12, CHUNK_HEADER = 8, UNKNOWN_LENGTH = 0x7fff0000 };
    bool big_endian = memcmp(file.data, "RIFX", 4) == 0;
    for (uint64_t at = FIRST_CHUNK; at + CHUNK_HEADER <= file.size;) {
        uint32_t length;
        memcpy(&length, file.data + at + 4, sizeof length);
        length = big_endian ? be32toh(length) : le32toh(length);
        if (memcmp(file.data + at, "data", 4) == 0)
            return length < UNKNOWN_LENGTH && at + CHUNK_HEADER + length > file.size;
        at += CHUNK_HEADER + (uint64_t)length + length % 2;
    }
    return false;
}

static bool decode(Arena *arena, Bytes file, Waveform *waveform, Error *error) {
    if (is_cut_short(file))
        return FAIL(error, "it is a damaged WAV file: it is cut short");
    void *library = dlopen("libsndfile.so.1", RTLD_NOW);
    if (!library)
        return FAIL(error, "reading a sound needs libsndfile (on Debian, libsndfile1): %s", dlerror());
    SF_VIRTUAL_IO access = {.get_filelen = length_of, .seek = seek_in, .read = read_from, .tell = position_in};
    SoundFile source = {file, 0};
    SF_INFO *format = &waveform->format;
    SNDFILE *sound = SNDFILE_CALL(library, sf_open_virtual)(&access, SFM_READ, format, &source);
    if (!sound)
        return FAIL(error, "it is a damaged or unsupported WAV file: %s", SNDFILE_CALL(library, sf_strerror)(NULL));
    if (format->frames <= INT32_MAX)
        waveform->values = arena_try_alloc(arena, (size_t)(format->frames * format->channels) * sizeof(float));
    if (waveform->values)
        format->frames = SNDFILE_CALL(library, sf_readf_float)(sound, waveform->values, format->frames);
    SNDFILE_CALL(library, sf_close)(sound);
    if (!waveform->values)
        return FAIL(error, "there is not enough memory for its %" PRId64 " frames", format->frames);
    return format->frames > 0 || FAIL(error, "it holds no sound");
}

// The mean of the channels, and silence outside the sound.
static double level_at(const Waveform *waveform, int64_t frame) {
    int channels = waveform->format.channels;
    double sum = 0;
    for (int c = 0; frame >= 0 && frame < waveform->format.frames && c < channels; c++)
        sum += waveform->values[frame * channels + c];
    return sum / channels;
}

static bool check_fit(const SF_INFO *format, const MediaRecipe *recipe, const Tensor *input, Error *error) {
    int64_t length = shape_elements(&input->shape);
    if (!recipe->sample_rate)
        return FAIL(error, "it is sampled at %d Hz; give --sample-rate with the rate that the model expects",
                    format->samplerate);
    if (format->samplerate != recipe->sample_rate)
        return FAIL(error, "it is sampled at %d Hz, and not %d; resample it first, as with 'sox IN.wav -r %d OUT.wav'",
                    format->samplerate, recipe->sample_rate, recipe->sample_rate);
    return format->frames == length || (recipe->resize != RESIZE_NONE && recipe->resize != RESIZE_STRETCH) ||
           FAIL(error, "it has %" PRId64 " frames, but input '%s' takes %" PRId64 "; give --resize pad, crop or split",
                format->frames, input->name, length);
}

static bool is_vector(const Shape *shape) {
    for (int axis = 0; axis < shape->rank; axis++)
        if (shape->dims[axis] > 0 && shape->dims[axis] == shape_elements(shape))
            return true;
    return false;
}

bool sound_to_samples(Arena *arena, Bytes file, const MediaRecipe *recipe, const Tensor *input, MediaSamples *samples,
                      Error *error) {
    if (!is_vector(&input->shape))
        return FAIL(error,
                    "it is a sound, but input '%s' is %s, which is no waveform; compute features such as MFCCs as in "
                    "training, and give a .npy",
                    input->name, shape_text(arena, &input->shape));
    Waveform waveform = {0};
    InputScaler scaler;
    if (!decode(arena, file, &waveform, error) || !check_fit(&waveform.format, recipe, input, error) ||
        !scaler_start(recipe, input, -1, 1, 1, &scaler, error))
        return false;
    int64_t length = shape_elements(&input->shape), frames = waveform.format.frames;
    int64_t count = recipe->resize == RESIZE_SPLIT ? divide_up(frames, length) : 1;
    int64_t start = recipe->resize == RESIZE_CROP ? (frames - length) / 2 : 0;
    *samples =
        (MediaSamples){.data = arena_try_alloc(arena, (size_t)(count * tensor_bytes(input))), .count = (int)count};
    if (!samples->data)
        return FAIL(error, "there is not enough memory for its %" PRId64 " samples", count);
    for (int64_t i = 0; i < count * length; i++) {
        double level = level_at(&waveform, start + i);
        if (!isfinite(level))
            return FAIL(error, "frame %" PRId64 " is not a number", start + i);
        scaler_store(&scaler, samples->data, i, 0, level);
    }
    samples->clamped = scaler.clamped;
    return true;
}
