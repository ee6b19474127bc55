/* Gives back the memory that only starting up needed. */
#pragma once

#include "wattle/base/base.h"

enum { FOOTPRINT_SETTLE_MS = 3000 }; /* after a start */

/*
 * Once, when `*due_ms` has come: frees the unused heap, and lets go of the libraries' code. The
 * loader and the first TLS handshake touch megabytes of it that nothing needs again, and the
 * kernel maps back what is needed.
 */
void footprint_settle(int64_t *due_ms);
