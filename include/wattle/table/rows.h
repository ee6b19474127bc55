/*
 * The rows of the node-state table, which are all that one worker can tell another: as sets in
 * memory, and as the bytes of a section. A row is a JSON document, or a struct without pointers.
 */
#pragma once

#include <sys/uio.h>

#include "wattle/base/error.h"
#include "wattle/json/json_cache.h"
#include "wattle/table/feature.h"
#include "wattle/table/rows/advice.h"
#include "wattle/table/rows/budget.h"
#include "wattle/table/rows/energy.h"
#include "wattle/table/rows/experiment.h"
#include "wattle/table/rows/kubelet.h"
#include "wattle/table/rows/nri.h"
#include "wattle/table/rows/pinning.h"
#include "wattle/table/rows/result.h"
#include "wattle/table/rows/status.h"

/* Types below KINDS are the objects of that kind. They and requests are `struct object`. */
enum row_type {
    ROW_request = KINDS, /* a write that `api` should send; see request.h */
#define ROW(name, ...) ROW_##name,
#include "wattle/table/rows.def"
#undef ROW
    ROW_TYPES,
};

typedef unsigned __int128 row_mask;
_Static_assert(ROW_TYPES < 128, "a row_mask has a bit for each type");

#define ROW_BIT(type) ((row_mask)1 << (type))
#define ROWS(name) ROW_BIT(ROW_##name)
#define OBJECTS(kind) ROW_BIT(KIND_##kind)
#define POLICY_OBJECTS (ROW_BIT(POLICY_KINDS) - 1)
#define SECRET_OBJECTS \
    (OBJECTS(WEBHOOK_SECRET) | OBJECTS(METRICS_SECRET) | OBJECTS(WEBHOOK_CONFIGURATION))
#define OBJECTS_ON_DEMAND                                                                        \
    (OBJECTS(NODE_POD) | OBJECTS(K8S_TOPOLOGY) | OBJECTS(CRANE_TOPOLOGY) | OBJECTS(CONFIG_MAP) | \
     OBJECTS(LEDGER) | SECRET_OBJECTS)
#define ALL_OBJECTS (ROW_BIT(KINDS) - 1)
#define ALL_ROWS (ROW_BIT(ROW_TYPES) - 1)
#define MACHINE_ROWS                                                                          \
    (ROWS(machine) | ROWS(cpu) | ROWS(cpufreq_policy) | ROWS(uncore_domain) | ROWS(package) | \
     ROWS(power_sensor))
#define STATUS_ROWS (ROWS(observed) | ROWS(problem))
#define RESULT_ROWS (ROWS(outcome) | ROWS(effective_profile) | ROWS(pool))
#define INTENT_ROWS                                                                                \
    (ROWS(config) | ROWS(profile) | ROWS(claim) | ROWS(pending_pods) | ROWS(idle) | ROWS(uncore) | \
     ROWS(turbo) | ROWS(overlay) | ROWS(power_limit) | ROWS(pod_selector))
#define ENERGY_ROWS                                                                        \
    (ROWS(package_energy) | ROWS(pool_energy) | ROWS(pod_energy) | ROWS(platform_energy) | \
     ROWS(activity))

struct rows {
    struct row_list {
        void *items;
        size_t count, capacity;
    } of[ROW_TYPES];
};

#define AUTO_ROWS __attribute__((cleanup(rows_free)))

/* A new, zeroed row. The pointer is good until the next row of that type is added. */
#define ROW_ADD(rows, name) ((struct name##_row *)rows_add(rows, ROW_##name))
#define ROW_AT(rows, name, index) ((const struct name##_row *)rows_at(rows, ROW_##name, index))
#define ROW_FIRST(rows, name) ROW_AT(rows, name, 0)
#define ROW_COUNT(rows, name) ((rows)->of[ROW_##name].count)

#define ROWS_EACH(rows, type, row_struct, row)                                                   \
    for (const row_struct *row = rows_at(rows, type, 0); row;                                    \
         (row) = (row) + 1 < (const row_struct *)(rows)->of[type].items + (rows)->of[type].count \
                     ? (row) + 1                                                                 \
                     : NULL)
#define ROW_EACH(rows, name, row) ROWS_EACH (rows, ROW_##name, struct name##_row, row)
#define OBJECT_EACH(rows, kind, row) ROWS_EACH (rows, kind, struct object, row)

void *rows_add(struct rows *rows, unsigned type) __attribute__((returns_nonnull));

/* NULL past the end. */
const void *rows_at(const struct rows *rows, unsigned type, size_t index);

/* Steals `json`. */
void rows_add_document(struct rows *rows, unsigned type, json_t *json);

/* Puts objects oldest first, as everything that reads them expects. */
void rows_sort_objects(struct rows *rows, row_mask types);

/* The object of that name, in any namespace. */
const struct object *rows_find_object(const struct rows *rows, enum kind kind, const char *name);

/* Appends copies of another set's rows of these types. */
void rows_append(struct rows *rows, const struct rows *other, row_mask types);
void rows_clear(struct rows *rows, row_mask types);
void rows_free(struct rows *rows);

/* Removes the advice, the ranges and the arms whose time is up, and returns the types that lost
 * rows. */
row_mask rows_expire(struct rows *rows, int64_t now_ms);

/* When the next of those expires; NEVER_MS without any. */
int64_t rows_expiry_ms(const struct rows *rows);

struct problem_row *problem_add(struct rows *rows, const struct origin *origin,
                                enum severity severity, const char *format, ...) PRINTF(4, 5);

/* ---- Rows as the bytes of a section ---- */

void rows_encode(const struct rows *rows, row_mask types, struct buffer *out);
void rows_encode_document(unsigned type, const char *text, struct buffer *out);

/* Bytes that follow each other in a section, but not in memory. */
struct pieces {
    struct iovec *items;
    size_t count;
};

#define ONE_PIECE(buffer) \
    ((struct pieces){ &(struct iovec){ (buffer)->data, (buffer)->length }, 1 })

/* Encodes an array of documents' texts without copying them. The caller frees `items`. */
struct pieces rows_encode_in_place(unsigned type, const json_t *texts);

/* Checks bytes from another process: their framing, types, counts, strings and enumerations. */
int rows_check(const struct buffer *bytes, row_mask allowed, struct error *err);

/* Appends the rows of these types. The bytes must have passed rows_check(). */
void rows_decode(const struct buffer *bytes, row_mask types, struct rows *out);

/* Appends a struct iovec for the text of each document of this type. They point into `bytes`. */
void rows_find_texts(const struct buffer *bytes, unsigned type, struct buffer *out);

/* What a worker takes of one kind, if not all. An object keeps its resourceVersion in any case. */
struct excerpt {
    enum kind kind;
    const char *const *fields; /* as for json_project(); NULL for all */
    bool (*skips)(const struct object *object);
};

/* The parsed documents of one version of a section. They are shared, and must not be changed. */
struct documents {
    struct buffer items; /* of a struct that is private to documents.c */
    struct json_cache cache;
    size_t held_bytes, dropped_bytes; /* of their texts, and of those let go since the last sweep */
};

/* What a reader has no need to copy or check. All zeros is nothing. */
struct unneeded {
    row_mask types; /* of structs only, since a section of documents holds one kind */
    const struct documents *documents; /* those that are still in the same place */
};

/* Copies bytes that have yet to be checked. A record that is not needed stays, but empty. */
void rows_copy(const struct buffer *bytes, struct unneeded unneeded, struct buffer *out);

/*
 * Moves on to a new version of a section of documents, in which an empty one stands for the
 * document that is in that place now. `excerpts` is NULL, or ends with `{ .kind = KINDS }`. Returns
 * false if the versions differ only outside the excerpts.
 */
bool documents_update(struct documents *documents, const struct buffer *bytes,
                      const struct excerpt *excerpts);
void documents_append(const struct documents *documents, row_mask types, struct rows *out);

const char *row_type_name(unsigned type);

/* The most that a section of these types can need. */
size_t rows_capacity_bytes(row_mask types, size_t document_bytes);

/* Differs between builds whose rows differ. */
uint64_t rows_layout(void);
