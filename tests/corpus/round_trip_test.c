// Every stream in the folder $CORPUS goes through `disasm --source` and `asm`.
#include "tests/evidence/evidence.h"
#include "tests/evidence/round_trip.h"

#include <stdio.h>
#include <stdlib.h>

TestSuite(round_trip, .init = sandbox_open, .fini = sandbox_close);

Test(round_trip, every_stream_survives_the_assembler) {
    static const char *const patterns[] = {"corpus/*/*/*compiled*.tflite", "corpus/*/*/compiled*.*pte",
                                           "corpus/timing/*.tflite", "corpus/*/*/payload.bin"};
    const char *corpus = getenv("CORPUS");
    cr_assert(corpus, "run this with `make test-corpus CORPUS=FOLDER`");
    evidence_link("corpus", corpus);
    for (int i = 0; i < COUNT_OF(patterns); i++)
        printf("%s: %d streams assemble to the same operations\n", patterns[i], assert_round_trips(patterns[i]));
}
