/* The node's packages under a budget: what each draws, what it has, and what it is to get. */
#pragma once

#include "split.h"
#include "wattle/model/ledger.h"
#include "wattle/worker/power_window.h"

/* The arrays have an item for each package row. */
struct packages {
    size_t count;
    struct claimant *claimants;
    struct part *parts;
    struct package_watch {
        struct power_window window;
        struct demand demand;
        int64_t measured_ms;
        unsigned excessive_samples; /* in a row, in which it drew far more than its limit */
    } * watches;

    /* Of all the packages together */
    bool are_acknowledged; /* `hardware` has acted on the last shares */
    bool are_in_force, are_measured, lack_meter;
    struct error failure; /* why they cannot be limited */
};

/* Takes over the shares in `earlier`, which this worker last published. */
void packages_reset(struct packages *packages, const struct rows *view, const struct rows *earlier);

/* Takes in the view's readings. `sample_ms` is the length of a window. */
void packages_observe(struct packages *packages, const struct rows *view, int64_t sample_ms);

/* Fills in all but `confirmed_ms`. A figure that has hardly changed stays as it is. */
void packages_report(const struct packages *packages, const struct rows *view,
                     uint32_t granted_watts, struct share_report *report);
