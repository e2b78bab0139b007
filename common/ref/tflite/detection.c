// TFLite_Detection_PostProcess, the custom operator that ends an SSD network: it decodes boxes against their anchors
// and drops those that overlap a better one.
#include "common/formats/flatbuffers/flexbuffer.h"
#include "common/ref/tflite/kernel.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    float top, left, bottom, right;
} Corners;

typedef struct {
    float score;
    int32_t box, label;
} ScoredBox;

typedef struct {
    double max_detections, labels_per_box, per_label, regular, min_score, max_overlap, labels, scales[4];
} Settings;

typedef struct {
    const Call *call;
    Settings settings;
    int32_t boxes, labels;
    Corners *corners;
    int64_t score_columns;
    bool has_byte_scores;
    float byte_scores[256]; // there is a score for every box and label, so a table of all is quicker
} Detector;

static bool read_settings(const Call *call, Settings *settings) {
    const struct {
        const char *key;
        double *value;
    } required[] = {
        {"max_detections", &settings->max_detections},
        {"max_classes_per_detection", &settings->labels_per_box},
        {"nms_score_threshold", &settings->min_score},
        {"nms_iou_threshold", &settings->max_overlap},
        {"num_classes", &settings->labels},
        {"y_scale", &settings->scales[0]},
        {"x_scale", &settings->scales[1]},
        {"h_scale", &settings->scales[2]},
        {"w_scale", &settings->scales[3]},
    };
    *settings = (Settings){.per_label = 100};
    flexbuffer_number(call->op->custom_options, "detections_per_class", &settings->per_label);
    flexbuffer_number(call->op->custom_options, "use_regular_nms", &settings->regular);
    for (int i = 0; i < COUNT_OF(required); i++)
        if (!flexbuffer_number(call->op->custom_options, required[i].key, required[i].value))
            return FAIL(call->error, "its option '%s' is missing", required[i].key);
    if (!(settings->max_detections >= 1 && settings->labels_per_box >= 1 && settings->per_label >= 1 &&
          settings->labels >= 1))
        return FAIL(call->error, "its counts of detections and classes must be at least 1");
    return true;
}

static float real_at(Operand operand, int64_t index) {
    return is_real(operand) ? ((const float *)operand.data)[index]
                            : real_of(operand.tensor, (int32_t)integer_at(operand, index));
}

// Encodings and anchors both give a centre's y and x, then a height and width.
static Corners decode_box(const Detector *detector, int64_t box) {
    Operand encodings = detector->call->inputs[0], anchors = detector->call->inputs[2];
    float centre[2], half[2];
    for (int axis = 0; axis < 2; axis++) {
        const double *scales = &detector->settings.scales[axis];
        double shift = real_at(encodings, box * last_dimension(encodings) + axis) / (double)(float)scales[0];
        double growth = real_at(encodings, box * last_dimension(encodings) + axis + 2) / (double)(float)scales[2];
        double size = real_at(anchors, box * 4 + axis + 2);
        centre[axis] = (float)(shift * size + real_at(anchors, box * 4 + axis));
        half[axis] = (float)(0.5 * exp(growth) * size);
    }
    return (Corners){centre[0] - half[0], centre[1] - half[1], centre[0] + half[0], centre[1] + half[1]};
}

static float as_score(float real) {
    return isnan(real) ? -INFINITY : real;
}

static void tabulate_scores(Detector *detector) {
    Operand scores = detector->call->inputs[1];
    detector->score_columns = last_dimension(scores);
    detector->has_byte_scores = type_bytes(scores.tensor->type) == 1;
    for (int i = 0; detector->has_byte_scores && i < COUNT_OF(detector->byte_scores); i++)
        detector->byte_scores[i] = as_score(real_of(scores.tensor, scores.tensor->type == TYPE_INT8 ? (int8_t)i : i));
}

// A column for the background may come before the labels.
static inline ScoredBox candidate(const Detector *detector, int32_t box, int32_t label) {
    const Operand *scores = &detector->call->inputs[1];
    int64_t index = ((int64_t)box + 1) * detector->score_columns - detector->labels + label;
    float score = detector->has_byte_scores ? detector->byte_scores[((const uint8_t *)scores->data)[index]]
                                            : as_score(real_at(*scores, index));
    return (ScoredBox){score, box, label};
}

static float area(Corners box) {
    return fmaxf(box.bottom - box.top, 0) * fmaxf(box.right - box.left, 0);
}

static float overlap(Corners a, Corners b) {
    float shared =
        area((Corners){fmaxf(a.top, b.top), fmaxf(a.left, b.left), fminf(a.bottom, b.bottom), fminf(a.right, b.right)});
    return area(a) > 0 && area(b) > 0 ? shared / (area(a) + area(b) - shared) : 0;
}

static int by_score_then_box(const void *left, const void *right) {
    const ScoredBox *a = left, *b = right;
    return a->score != b->score ? (a->score < b->score ? 1 : -1) : a->box - b->box;
}

static int by_score_then_label(const void *left, const void *right) {
    const ScoredBox *a = left, *b = right;
    return a->score == b->score && a->label != b->label ? a->label - b->label : by_score_then_box(a, b);
}

// Given a candidate for each box, moves up to `most` survivors to the front, best first, and counts them.
static int suppress(const Detector *detector, ScoredBox *candidates, double most) {
    int count = 0, kept = 0;
    for (int i = 0; i < detector->boxes; i++)
        if (candidates[i].score >= (float)detector->settings.min_score)
            candidates[count++] = candidates[i];
    qsort(candidates, (size_t)count, sizeof *candidates, by_score_then_box);
    for (int i = 0; i < count && kept < most; i++) {
        bool covered = false;
        for (int k = 0; k < kept && !covered; k++)
            covered = overlap(detector->corners[candidates[k].box], detector->corners[candidates[i].box]) >
                      (float)detector->settings.max_overlap;
        if (!covered)
            candidates[kept++] = candidates[i];
    }
    return kept;
}

static void write_detection(const Detector *detector, int64_t slot, ScoredBox detection) {
    const Operand *outputs = detector->call->outputs;
    ((Corners *)outputs[0].data)[slot] = detector->corners[detection.box];
    ((float *)outputs[1].data)[slot] = (float)detection.label;
    ((float *)outputs[2].data)[slot] = detection.score;
}

// Suppresses within each label, and takes the best of all.
static int detect_by_label(const Detector *detector, ScoredBox *candidates) {
    const Settings *settings = &detector->settings;
    int count = 0;
    for (int label = 0; label < detector->labels; label++) {
        for (int box = 0; box < detector->boxes; box++)
            candidates[count + box] = candidate(detector, box, label);
        count += suppress(detector, candidates + count, fmin(settings->per_label, settings->max_detections));
    }
    qsort(candidates, (size_t)count, sizeof *candidates, by_score_then_label);
    count = (int)fmin(count, settings->max_detections);
    for (int i = 0; i < count; i++)
        write_detection(detector, i, candidates[i]);
    return count;
}

// Suppresses once, by each box's best score, and gives each survivor its best labels.
static int detect_by_box(const Detector *detector, ScoredBox *candidates) {
    for (int box = 0; box < detector->boxes; box++) {
        ScoredBox best = candidate(detector, box, 0);
        for (int label = 1; label < detector->labels; label++) {
            ScoredBox other = candidate(detector, box, label);
            best = other.score > best.score ? other : best;
        }
        candidates[box] = best;
    }
    int count = suppress(detector, candidates, floor(detector->settings.max_detections));
    int64_t per_box = (int64_t)detector->settings.labels_per_box;
    ScoredBox *ranked = candidates + detector->boxes;
    for (int i = 0; i < count; i++) {
        for (int label = 0; label < detector->labels; label++)
            ranked[label] = candidate(detector, candidates[i].box, label);
        qsort(ranked, (size_t)detector->labels, sizeof *ranked, by_score_then_label);
        for (int64_t n = 0; n < min64(per_box, detector->labels); n++)
            write_detection(detector, i * per_box + n, ranked[n]);
    }
    return count;
}

static bool has_detection_shapes(const Call *call, const Settings *settings, int64_t boxes) {
    Operand encodings = call->inputs[0], scores = call->inputs[1];
    if (last_dimension(encodings) < 4 || last_dimension(scores) < settings->labels ||
        last_dimension(scores) > settings->labels + 1)
        return FAIL(call->error, "it needs 4 coordinates for each box, and a score for each of its %g classes",
                    settings->labels);
    int64_t slots = (int64_t)saturate_real(settings->max_detections) * saturate_real(settings->labels_per_box);
    return require_elements(call, call->inputs[2], 4 * boxes) &&
           require_elements(call, encodings, boxes * last_dimension(encodings)) &&
           require_elements(call, scores, boxes * last_dimension(scores)) &&
           require_elements(call, call->outputs[1], slots) && require_elements(call, call->outputs[2], slots) &&
           require_elements(call, call->outputs[0], 4 * slots) && require_elements(call, call->outputs[3], 1);
}

bool run_detection(const Call *call) {
    Detector detector = {.call = call, .boxes = (int32_t)(element_count(call->inputs[2]) / 4)};
    if (!read_settings(call, &detector.settings) || !has_detection_shapes(call, &detector.settings, detector.boxes))
        return false;
    detector.labels = (int32_t)detector.settings.labels;
    tabulate_scores(&detector);
    detector.corners = scratch_array(call, detector.boxes, sizeof *detector.corners);
    ScoredBox *candidates =
        scratch_array(call, ((int64_t)detector.boxes + 1) * detector.labels + 1, sizeof *candidates);
    if (!detector.corners || !candidates)
        return false;
    for (int box = 0; box < detector.boxes; box++)
        detector.corners[box] = decode_box(&detector, box);
    for (int i = 0; i < 3; i++)
        memset(call->outputs[i].data, 0, (size_t)tensor_bytes(call->outputs[i].tensor));
    int count = (detector.settings.regular != 0 ? detect_by_label : detect_by_box)(&detector, candidates);
    *(float *)call->outputs[3].data = (float)count;
    return true;
}
