/* Shares watts out: among a budget's nodes, and among a node's packages. */
#pragma once

#include "wattle/base/base.h"

struct claimant {
    uint32_t least, wanted, most; /* `least` beats `most` */
    uint32_t share;               /* the result */
};

/*
 * Each gets its least, even if that exceeds the total. A shortage is then shared max-min fairly,
 * and what is left over after all wants is shared evenly.
 */
void fair_share(int64_t total, struct claimant *claimants, size_t count);

/* Whether it is worth moving watts to raise a claimant from `held` to its share. */
bool is_worth_raising(const struct claimant *claimant, uint32_t held);

/* How far below its share a claimant can be held, without soon being worth raising. */
uint32_t least_to_hold(const struct claimant *claimant);

/* The least raise that is worth a write. */
uint32_t smallest_raise(uint32_t held);
