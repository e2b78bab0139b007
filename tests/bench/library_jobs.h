// What a feature's command does, through npusim.h alone. Each starts from the workload's files.
#pragma once

#include "tests/bench/workloads.h"

typedef bool LibraryJob(const Workload *workload);

LibraryJob job_compile, job_reference, job_prove;

// These compile a source network first. As the command does, job_run_once then runs its reference too.
LibraryJob job_run_once, job_profile;
LibraryJob job_run_each; // not whole runs: as from Python, later inferences take their cycles and checks from the first

LibraryJob job_device; // starts the NPU as firmware would, for each inference
