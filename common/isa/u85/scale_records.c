// A record is a bias as wide as the accumulators, a multiplier in what is left of eight bytes, and a 6-bit shift.
#include "common/isa/u85/codecs.h"

#include "common/base/integers.h"

#include <inttypes.h>
#include <string.h>

enum { SHIFT_AT = 8, MAX_SHIFT = 63 };

static ScaleFormat format_of(const Operation *operation) {
    return (ScaleFormat){GENERATION_U85, operation->ofm.extent.depth, .streams = 1,
                         .channel_multiple = (int32_t)max64(operation->u85.micro_depth, BRICK_DEPTH),
                         .bias_bits = operation->arithmetic.accumulator == ACCUMULATOR_INT32 ? 32 : 48};
}

static int64_t stream_bytes(const ScaleFormat *format, int stream) {
    return stream ? 0 : round_up(format->channels, format->channel_multiple) * SCALE_RECORD_BYTES;
}

static ChannelScale read_record(const ScaleFormat *format, const uint8_t *record) {
    uint64_t both;
    memcpy(&both, record, sizeof both);
    int rest = 64 - format->bias_bits;
    return (ChannelScale){(int64_t)(both << rest) >> rest,
                          {(uint32_t)((both & INT64_MAX) >> format->bias_bits), record[SHIFT_AT] & MAX_SHIFT}};
}

static bool write_record(const ScaleFormat *format, const ChannelScale *channel, uint8_t *record, Error *error) {
    memcpy(record, &channel->bias, (size_t)format->bias_bits / 8);
    memcpy(record + format->bias_bits / 8, &channel->scale.multiplier, (size_t)(64 - format->bias_bits) / 8);
    record[SHIFT_AT] = channel->scale.shift;
    ChannelScale stored = read_record(format, record);
    if (channel->scale.shift > MAX_SHIFT)
        return FAIL_CHECK(error, "it needs a shift of %d, but the most is %d", channel->scale.shift, MAX_SHIFT);
    if (stored.bias != channel->bias)
        return FAIL_CHECK(error, "it has a bias of %" PRId64 ", which does not fit %d bits", channel->bias,
                          format->bias_bits);
    if (stored.scale.multiplier != channel->scale.multiplier)
        return FAIL_CHECK(error, "it has a multiplier of %" PRIu32 ", which does not fit %d bits",
                          channel->scale.multiplier, 63 - format->bias_bits);
    return true;
}

const ScaleCodec u85_scales = {format_of, stream_bytes, write_record, read_record};
