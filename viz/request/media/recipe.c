#include "viz/request/media/recipe.h"

#include "common/base/text.h"
#include "common/graph/values.h"

#include <math.h>
#include <string.h>

// Returns how many there are, or 0 if the text is not up to three numbers with commas between.
static int read_numbers(char *text, double *numbers) {
    int count = 0;
    for (char *word; (word = strsep(&text, ",")); count++)
        if (count == MOST_COLOURS || !text_to_real(word, &numbers[count]))
            return 0;
    for (int i = count; i < MOST_COLOURS; i++)
        numbers[i] = numbers[0];
    return count == 2 ? 0 : count;
}

static bool read_normalisation(char *text, MediaRecipe *recipe) {
    char *dots = strstr(text, ".."), *slash = strchr(text, '/');
    if (dots) {
        *dots = 0;
        recipe->normalisation = NORMALISE_RANGE;
        return text_to_real(text, &recipe->low) && text_to_real(dots + 2, &recipe->high) && recipe->low != recipe->high;
    }
    if (slash) {
        *slash = 0;
        int means = read_numbers(text, recipe->mean), deviations = read_numbers(slash + 1, recipe->deviation);
        recipe->normalisation = NORMALISE_MEAN;
        recipe->statistics = means > deviations ? means : deviations;
        return means && deviations && recipe->deviation[0] > 0 && recipe->deviation[1] > 0 && recipe->deviation[2] > 0;
    }
    recipe->normalisation = NORMALISE_STORED;
    return text_same_name(text, "stored");
}

// The table of options has refused any other word.
static int choice_of(const char *word, const char *const *names, int count) {
    return word ? text_index(word, names, count) : 0;
}

bool media_recipe_read(Arena *arena, const MediaArguments *arguments, MediaRecipe *recipe, Error *error) {
    static const char *const modes[] = {"none", "stretch", "crop", "pad", "split"};
    static const char *const interpolations[] = {"bilinear", "antialiased", "nearest"};
    *recipe =
        (MediaRecipe){.resize = choice_of(arguments->resize, modes, COUNT_OF(modes)),
                      .interpolation = choice_of(arguments->interpolation, interpolations, COUNT_OF(interpolations)),
                      .bgr = arguments->channels && text_same_name(arguments->channels, "bgr"),
                      .sample_rate = arguments->sample_rate};
    return !arguments->normalise || read_normalisation(arena_printf(arena, "%s", arguments->normalise), recipe) ||
           FAIL(error,
                "--normalise: '%s' is not a range such as -1..1, MEAN/DEVIATION such as 127.5/127.5, or 'stored'",
                arguments->normalise);
}

static bool refuse_unstated(const Tensor *input, Error *error) {
    const char *request = "give --normalise as the model was trained: a range such as 0..1, -1..1 or 0..255, "
                          "MEAN/DEVIATION, or 'stored'";
    if (!input->quantisation.count)
        return FAIL(error, "%s", request);
    double scale = tensor_scale(input), zero = tensor_zero_point(input);
    return FAIL(error, "%s. Input '%s' spans %.4g to %.4g", request, input->name,
                scale * ((double)type_min(input->type) - zero), scale * ((double)type_max(input->type) - zero));
}

bool scaler_start(const MediaRecipe *recipe, const Tensor *input, double least, double most, int channels,
                  InputScaler *scaler, Error *error) {
    *scaler = (InputScaler){.tensor = *input};
    double low = recipe->low, high = recipe->high;
    if (input->type != TYPE_FLOAT32 && !type_is_integer(input->type))
        return FAIL(error, "input '%s' is %s, which cannot hold it", input->name, type_name(input->type));
    if (recipe->normalisation == NORMALISE_UNSTATED)
        return refuse_unstated(input, error);
    if (recipe->statistics > channels)
        return FAIL(error, "--normalise has values for 3 channels, but input '%s' has 1", input->name);
    if (recipe->normalisation == NORMALISE_STORED) {
        if (!type_needs_scale(input->type))
            return FAIL(error, "--normalise stored is for 8 and 16 bits, but input '%s' is %s; give a range",
                        input->name, type_name(input->type));
        scaler->tensor.quantisation = (Quantisation){0};
        low = (double)type_min(input->type);
        high = (double)type_max(input->type) + (least < 0); // as with PCM, a sound's 1 is a step past the top
    }
    for (int c = 0; c < MOST_COLOURS; c++) {
        bool by_mean = recipe->normalisation == NORMALISE_MEAN;
        double gain = scaler->gain[c] = by_mean ? 1 / recipe->deviation[c] : (high - low) / (most - least);
        scaler->offset[c] = by_mean ? -recipe->mean[c] * gain : low - least * gain;
    }
    return true;
}

void scaler_store(InputScaler *scaler, void *data, int64_t element, int channel, double value) {
    double real = value * scaler->gain[channel] + scaler->offset[channel];
    scaler->clamped += !tensor_store_real(&scaler->tensor, data, element, real);
}
