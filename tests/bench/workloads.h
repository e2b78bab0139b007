// The inputs that the benchmark makes for its table of features, at any size.
#pragma once

#include "common/image/image.h"
#include "tests/bench/networks.h"

typedef struct {
    Arena *arena;
    const char *npu;
    const char *stem, *path; // all of its files start with the stem, and the model is at the path
    Network network;
    int count; // of inferences, delegates or pictures
} Workload;

// Where the firmware finds a job (see run_model in tests/firmware/target/main.c), and the arena that it gives the NPU.
#define JOB_ADDRESS 0x90000000
#define ARENA_ADDRESS 0x93000000
typedef struct {
    uint32_t inferences, payload_address, payload_bytes, constants_address;
} FirmwareJob;

// Each writes the model, and what else its comment says.
typedef bool WorkloadMaker(const Workload *workload, Error *error);
WorkloadMaker make_tflite;
WorkloadMaker make_tosa;     // the network's CONV_2D, DEPTHWISE_CONV_2D, MAX_POOL_2D and ADD; an input in STEM.npy
WorkloadMaker make_pte;      // float32 at both ends, and between its delegates
WorkloadMaker make_job;      // compiled; STEM.job has a FirmwareJob, then the payload and the constants
WorkloadMaker make_pictures; // a classifier, also as STEM_vela.tflite; JPEG files of the network's area in STEM/

// The network, compiled to one stream. It lasts as long as the workload's arena. NULL on failure.
const Image *workload_compile(const Workload *workload, Bytes *file, Error *error);
Bytes stream_constants(const Image *image);
