// A record is a 40-bit bias, a 32-bit multiplier and a 6-bit shift.
#include "common/isa/u55/codecs.h"

#include "common/base/integers.h"

#include <inttypes.h>
#include <string.h>

enum { BIAS_BYTES = 5, SHIFT_AT = 9, MAX_SHIFT = 63 };

static ScaleFormat format_of(const Operation *operation) {
    return (ScaleFormat){GENERATION_U55, operation->ofm.extent.depth, .streams = operation->u55.cores};
}

static int64_t stream_bytes(const ScaleFormat *format, int core) {
    return round_up((int64_t)stream_channels(format->channels, format->streams, core) * SCALE_RECORD_BYTES,
                    ADDRESS_ALIGNMENT);
}

static ChannelScale read_record(const ScaleFormat *format, const uint8_t *record) {
    (void)format;
    uint64_t start;
    ChannelScale result = {.scale.shift = record[SHIFT_AT] & MAX_SHIFT};
    memcpy(&start, record, sizeof start);
    memcpy(&result.scale.multiplier, record + BIAS_BYTES, sizeof result.scale.multiplier);
    result.bias = (int64_t)(start << (64 - 8 * BIAS_BYTES)) >> (64 - 8 * BIAS_BYTES);
    return result;
}

static bool write_record(const ScaleFormat *format, const ChannelScale *channel, uint8_t *record, Error *error) {
    memcpy(record, &channel->bias, BIAS_BYTES);
    memcpy(record + BIAS_BYTES, &channel->scale.multiplier, sizeof channel->scale.multiplier);
    record[SHIFT_AT] = channel->scale.shift;
    if (channel->scale.shift > MAX_SHIFT)
        return FAIL_CHECK(error, "it needs a shift of %d, but the most is %d", channel->scale.shift, MAX_SHIFT);
    if (read_record(format, record).bias != channel->bias)
        return FAIL_CHECK(error, "it has a bias of %" PRId64 ", which does not fit 40 bits", channel->bias);
    return true;
}

const ScaleCodec u55_scales = {format_of, stream_bytes, write_record, read_record};
