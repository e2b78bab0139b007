// The events of the U85's performance monitor, from the engine's accounts. Those of the ports are sums over a side.
#include "sim/timing/core/stalls.h"
#include "sim/timing/u85/units.h"

#include <string.h>

void u85_pmu_counters(const TimingCounters *counters, PmuCounter out[PMU_COUNTER_COUNT]) {
    const int64_t *input = counters->unit_cycles[UNIT_INPUT], *decoder = counters->unit_cycles[UNIT_DECODER];
    const int64_t *mac = counters->unit_cycles[UNIT_MAC], *output = counters->unit_cycles[UNIT_OUTPUT];
    const PortTraffic *sram = &counters->ports[0], *ext = &counters->ports[1];
    int64_t mac_lacks_weights = cycles_mac_lacks_weights(counters),
            decoder_is_ahead = cycles_decoder_is_ahead(counters);
    const PmuCounter all[] = {
        {"npu_active", "NPU_ACTIVE", counters->cycles},
        {"cc_stalled_on_blockdep", "CC_STALLED_ON_BLOCKDEP", input[CAUSE_BLOCKDEP]},
        {"mac_active", "MAC_ACTIVE", counters->busy[UNIT_MAC]},
        {"mac_dpu_active", "MAC_DPU_ACTIVE", counters->busy[UNIT_MAC]},
        {"mac_stalled_by_w_or_acc", "MAC_STALLED_BY_W_OR_ACC", mac_lacks_weights + mac[CAUSE_OUTPUT]},
        {"mac_stalled_by_w", "MAC_STALLED_BY_W", mac_lacks_weights},
        {"mac_stalled_by_acc", "MAC_STALLED_BY_ACC", mac[CAUSE_OUTPUT]},
        {"mac_stalled_by_ib", "MAC_STALLED_BY_IB", mac[CAUSE_IFM_READ]},
        {"ao_active", "AO_ACTIVE", counters->busy[UNIT_OUTPUT]},
        {"ao_stalled_by_bs_or_ob", "AO_STALLED_BY_BS_OR_OB", output[CAUSE_SCALE_READ] + output[CAUSE_OFM_WRITE]},
        {"ao_stalled_by_bs", "AO_STALLED_BY_BS", output[CAUSE_SCALE_READ]},
        {"ao_stalled_by_ob", "AO_STALLED_BY_OB", output[CAUSE_OFM_WRITE]},
        {"ao_stalled_by_ab_or_cb", "AO_STALLED_BY_AB_OR_CB", output[CAUSE_MAC] + output[CAUSE_IFM_READ]},
        {"ao_stalled_by_ab", "AO_STALLED_BY_AB", output[CAUSE_MAC]},
        {"ao_stalled_by_cb", "AO_STALLED_BY_CB", output[CAUSE_IFM_READ]},
        {"wd_active", "WD_ACTIVE", counters->busy[UNIT_DECODER]},
        {"wd_stalled", "WD_STALLED", decoder[CAUSE_WEIGHT_READ] + decoder_is_ahead},
        {"wd_stalled_by_wd_buf", "WD_STALLED_BY_WD_BUF", decoder_is_ahead},
        {"sram_rd_trans", "SRAM_RD_TRANS_ACCEPTED", sram->read_bursts},
        {"sram_rd_trans_completed", "SRAM_RD_TRANS_COMPLETED", sram->read_bursts},
        {"sram_rd_beats", "SRAM_RD_DATA_BEAT_RECEIVED", sram->read_beats},
        {"sram_wr_trans", "SRAM_WR_TRANS_ACCEPTED", sram->write_bursts},
        {"sram_wr_trans_completed_m", "SRAM_WR_TRANS_COMPLETED_M", sram->write_bursts},
        {"sram_wr_trans_completed_s", "SRAM_WR_TRANS_COMPLETED_S", sram->write_bursts},
        {"sram_wr_beats", "SRAM_WR_DATA_BEAT_WRITTEN", sram->write_beats},
        {"ext_rd_trans", "EXT_RD_TRANS_ACCEPTED", ext->read_bursts},
        {"ext_rd_trans_completed", "EXT_RD_TRANS_COMPLETED", ext->read_bursts},
        {"ext_rd_beats", "EXT_RD_DATA_BEAT_RECEIVED", ext->read_beats},
        {"ext_wr_trans", "EXT_WR_TRANS_ACCEPTED", ext->write_bursts},
        {"ext_wr_trans_completed_m", "EXT_WR_TRANS_COMPLETED_M", ext->write_bursts},
        {"ext_wr_trans_completed_s", "EXT_WR_TRANS_COMPLETED_S", ext->write_bursts},
        {"ext_wr_beats", "EXT_WR_DATA_BEAT_WRITTEN", ext->write_beats},
    };
    _Static_assert(sizeof all == PMU_COUNTER_COUNT * sizeof *all, "one row for each counter");
    memcpy(out, all, sizeof all);
}
