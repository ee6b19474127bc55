#include "wattle/worker/power_window.h"

const struct package_limit_row *package_limit_of(const struct rows *view,
                                                 const struct package_row *package)
{
    ROW_EACH (view, package_limit, limit)
        if (limit->package == package->id && limit->die == package->die)
            return limit;
    return NULL;
}

static const struct meter_row *live_meter_of(const struct rows *view,
                                             const struct package_row *package)
{
    ROW_EACH (view, meter, meter)
        if (meter->live && !meter->dram && meter->package == package->id &&
            meter->die == package->die)
            return meter;
    return NULL;
}

bool power_window_advance(struct power_window *window, const struct rows *view,
                          const struct package_row *package, int64_t period_ms, double *watts)
{
    const struct meter_row *meter = live_meter_of(view, package);
    const struct package_limit_row *limit = package_limit_of(view, package);
    uint64_t limit_uw = limit ? limit->limit_uw : 0;

    if (!meter) {
        window->at_us = 0;
        return false;
    }

    bool is_void =
        window->at_us == 0 || limit_uw != window->limit_uw || meter->total_uj < window->total_uj;
    int64_t length_us = meter->at_us - window->at_us;
    if (!is_void && length_us < period_ms * 1000 * 3 / 4)
        return false;
    if (!is_void)
        *watts = (double)(meter->total_uj - window->total_uj) / (double)length_us;
    *window = (struct power_window){ meter->total_uj, limit_uw, meter->at_us };
    return !is_void;
}
