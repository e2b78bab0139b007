#include "viz/request/accuracy.h"

#include "common/graph/values.h"
#include "viz/report/terminal.h"
#include "viz/request/save.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static double score_of(const Tensor *tensor, const void *data, int class) {
    double score = tensor_real_value(tensor, data, class);
    return isnan(score) ? -INFINITY : score;
}

static void judge_sample(Accuracy *accuracy, const Tensor *tensor, const void *data, int sample) {
    int answer = accuracy->labels->answers.items[sample], best = 0, ahead = 0;
    double wanted = score_of(tensor, data, answer), highest = score_of(tensor, data, 0);
    bool tied = false;
    for (int class = 0; class < accuracy->labels->classes.count; class ++) {
        double score = score_of(tensor, data, class);
        ahead += score > wanted || (score == wanted && class < answer);
        if (class > 0 && score >= highest) {
            tied = score == highest;
            best = tied ? best : class;
            highest = score;
        }
    }
    accuracy->predictions[sample] = best;
    accuracy->totals[answer]++;
    accuracy->correct[answer] += ahead == 0;
    accuracy->top1 += ahead == 0;
    accuracy->top5 += ahead < 5;
    accuracy->ties += tied;
}

static int compare_cells(const void *first, const void *second) {
    const Confusion *a = first, *b = second;
    return a->actual != b->actual ? a->actual - b->actual : a->predicted - b->predicted;
}

static void count_cells(Arena *arena, Accuracy *accuracy) {
    Confusion *cells = NEW_ARRAY(arena, Confusion, accuracy->samples);
    for (int i = 0; i < accuracy->samples; i++)
        cells[i] = (Confusion){accuracy->labels->answers.items[i], accuracy->predictions[i], 0};
    qsort(cells, (size_t)accuracy->samples, sizeof *cells, compare_cells);
    for (int i = 0; i < accuracy->samples; i++) {
        if (i == 0 || compare_cells(&cells[i - 1], &cells[i]) != 0)
            PUSH(arena, &accuracy->confusion, cells[i]);
        accuracy->confusion.items[accuracy->confusion.count - 1].count++;
    }
}

static bool save_plot(Arena *arena, const Arguments *arguments, const Accuracy *accuracy, Error *error) {
    OutputFile output;
    if (!save_start(arguments, arguments->data.confusion, &output, error))
        return false;
    confusion_write_plot(arena, output.stream, basename(arguments->files.items[0]), accuracy);
    return save_finish(&output, error);
}

bool accuracy_measure(Arena *arena, const Arguments *arguments, const Labels *labels, const Samples *outputs,
                      Accuracy *accuracy, Error *error) {
    *accuracy = (Accuracy){.labels = labels, .samples = labels->answers.count};
    if (!accuracy->samples)
        return true;
    const Series *scores = &outputs->tensors.items[labels->output];
    if (scores->blocker)
        return FAIL(error, "there is no accuracy, since output %d depends on %s", labels->output, scores->blocker);
    accuracy->predictions = NEW_ARRAY(arena, int, accuracy->samples);
    accuracy->totals = NEW_ARRAY(arena, int, labels->classes.count);
    accuracy->correct = NEW_ARRAY(arena, int, labels->classes.count);
    for (int sample = 0; sample < accuracy->samples; sample++)
        judge_sample(accuracy, scores->tensor, sample_data(outputs, sample, labels->output), sample);
    count_cells(arena, accuracy);
    return !arguments->data.confusion || save_plot(arena, arguments, accuracy, error);
}

void accuracy_print(Arena *arena, FILE *stream, const Accuracy *accuracy) {
    if (!accuracy->samples)
        return;
    const StringList *classes = &accuracy->labels->classes;
    say(stream, "Accuracy  top-1 ");
    say_styled(stream, STYLE_HEADING, "%.2f%%", 100.0 * accuracy->top1 / accuracy->samples);
    say(stream, " (%s of %s)", count_text(arena, accuracy->top1), count_text(arena, accuracy->samples));
    if (classes->count > 5)
        say(stream, ", top-5 %.2f%%", 100.0 * accuracy->top5 / accuracy->samples);
    putc('\n', stream);
    const Confusion *worst = NULL;
    FOR_EACH (cell, &accuracy->confusion)
        if (cell->actual != cell->predicted && (!worst || cell->count > worst->count))
            worst = cell;
    if (worst)
        say(stream, "          the commonest mistake takes '%s' for '%s', in %s\n", classes->items[worst->actual],
            classes->items[worst->predicted], counted_text(arena, worst->count, "sample"));
    if (accuracy->ties)
        say(stream, "          in %s the highest score is a tie, which goes to the lower class\n",
            counted_text(arena, accuracy->ties, "sample"));
}

static void add_accuracy(cJSON *object, const Accuracy *accuracy) {
    const Labels *labels = accuracy->labels;
    json_add_real(object, "top1", (double)accuracy->top1 / accuracy->samples);
    json_add_real(object, "top5", (double)accuracy->top5 / accuracy->samples);
    json_add_integer(object, "ties", accuracy->ties);
    cJSON *classes = json_add_array(object, "classes"), *cells = json_add_array(object, "confusion");
    for (int i = 0; i < labels->classes.count; i++) {
        cJSON *class = json_append_object(classes);
        json_add_text(class, "name", labels->classes.items[i]);
        json_add_integer(class, "samples", accuracy->totals[i]);
        json_add_integer(class, "correct", accuracy->correct[i]);
    }
    FOR_EACH (cell, &accuracy->confusion) {
        cJSON *item = json_append_object(cells);
        json_add_integer(item, "actual", cell->actual);
        json_add_integer(item, "predicted", cell->predicted);
        json_add_integer(item, "count", cell->count);
    }
    json_add(object, "labels", cJSON_CreateIntArray(labels->answers.items, accuracy->samples));
    json_add(object, "predictions", cJSON_CreateIntArray(accuracy->predictions, accuracy->samples));
}

void accuracy_add_to_report(cJSON *report, const Accuracy *accuracy, const Samples *inputs) {
    if (accuracy->samples)
        add_accuracy(json_add_object(report, "accuracy"), accuracy);
    if (inputs->files.count)
        json_add(report, "sample_files", cJSON_CreateStringArray(inputs->files.items, inputs->files.count));
}
