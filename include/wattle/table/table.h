/*
 * The node-state table: one mmap'd file for each section, each with a single writer.
 *
 * A section has two slots. The writer fills the idle one and then advances the generation, so
 * a reader always finds a whole version, even if the writer dies half-way. Nothing is locked.
 */
#pragma once

#include <stdatomic.h>

#include "wattle/table/rows.h"

#define TABLE_DIRECTORY "table"

enum {
    MAX_MEMBERS = 72,
    MAX_SECTIONS = 127, /* an index is one byte of msgpack, which the bus subscribes to */
    MAX_OUTPUTS = 32,   /* of one member; at most 64, for the bits of `unpublished` */
    SUPERVISOR = 0,     /* the first member */
};

/* In a worker_status's demand, so that "none" differs from "not said yet". */
#define DEMAND_STATED (UINT64_C(1) << 63)

/* How a member is doing. It lives in the member's first section. */
struct worker_status {
    _Atomic uint64_t heartbeats;
    _Atomic int64_t asleep_until_ms; /* 0 while it works */

    /* The table_input_generation() of the inputs that it has read, and has fully dealt with. */
    _Atomic uint64_t observed_generation, reconciled_generation;

    _Atomic uint64_t passes, busy_us, problems;
    _Atomic uint64_t unpublished;   /* a bit for each output whose latest version was refused */
    _Atomic uint64_t demand;        /* features; the supervisor's are those that are on */
    _Atomic uint64_t node_released; /* the node is not selected, and has been restored */
    _Atomic uint64_t has_left_standby;
};

struct section_header {
    uint64_t layout, slot_bytes;
    row_mask types;
    _Atomic uint64_t generation; /* 0 until first published; its low bit is the live slot */
    _Atomic uint64_t length_bytes[2];
    struct worker_status worker_status;
    _Atomic uint64_t restarts[MAX_MEMBERS]; /* in the supervisor's section only */
};

struct section {
    char name[64];
    row_mask types;
    size_t slot_bytes;
    unsigned writer;
    struct section_header *header; /* read-only except in its writer */
    int read_fd;                   /* kept only by the supervisor, the writer and the readers */
    int write_fd;                  /* kept only by the supervisor and the writer */
    bool claimed;                  /* this process can write the header */

    /* Only as much is mapped as has been read: far-flung pages would each need a page table. */
    struct slot_mapping {
        char *data;
        size_t bytes;
    } slots[2];
};

/* A process that takes part: the supervisor, or one replica of a worker. */
struct member {
    char name[32]; /* "pod", or "pod.1" for a further replica */
    row_mask reads;
    row_mask subjects; /* if set, it is on standby until there is an object of these kinds */
    bool no_connect;   /* may not connect to anything, so its publishers connect to it */
    bool on_demand;    /* looks at its inputs when it needs them, and is not woken */
    unsigned feature;  /* it runs only while this is on; its sections are empty meanwhile */
    unsigned first_section, sections;
};

struct table {
    struct member members[MAX_MEMBERS];
    struct section sections[MAX_SECTIONS];
    unsigned member_count, section_count;
};

/*
 * Adds a member with a fresh section for each of `outputs`, which ends at the first 0.
 * `document_bytes` bounds a section of objects.
 */
int table_join(struct table *table, int directory_fd, const struct member *member,
               const row_mask outputs[MAX_OUTPUTS], size_t document_bytes, struct error *err);

/*
 * Makes a member's sections writable in this process. This function and the next map sections anew,
 * so older pointers into them are void. After a failure, every section is still mapped.
 */
int table_claim(struct table *table, unsigned member, struct error *err);

/* Gives up whatever this process, or its parent, has claimed of other members than this one. */
int table_disown_others(struct table *table, unsigned member, struct error *err);

bool table_may_read(const struct table *table, unsigned member, const struct section *section);

/* A member on standby reads only its subjects, and is not on the bus. */
bool table_on_standby(const struct table *table, unsigned member);

/* Whether a member reads a section at present. */
bool table_is_input(const struct table *table, unsigned member, const struct section *section);

/* A number that grows whenever one of a member's inputs changes. Never 0. */
uint64_t table_input_generation(const struct table *table, unsigned member);

unsigned table_features(const struct table *table);

/* Whether a member is not meant to run, because its feature is off. */
bool table_dormant(const struct table *table, unsigned member);

/* Whether a member has dealt with its inputs as they are now. */
bool table_settled(const struct table *table, unsigned member);

/*
 * The first section whose readers see an old version, because its writer cannot publish the latest:
 * it is too large, or the run directory is full. NULL if there is none.
 */
const struct section *table_unpublished(const struct table *table);

struct worker_status *table_worker_status(const struct table *table, unsigned member);

int section_publish(struct section *section, struct pieces bytes, struct error *err);

/* For the writer: whether these bytes are the current version. */
bool section_holds(struct section *section, struct pieces bytes);

/* For the writer: gives back what longer versions took, and the idle slot if that is large. */
void section_trim(const struct section *section);

/* Copies and checks the current version. `*generation` is set even if the check fails. */
int section_read(struct section *section, struct unneeded unneeded, struct buffer *out,
                 uint64_t *generation, struct error *err);

/* For commands: the rows of these types in the table that an agent keeps in `run_dir`. */
int table_read(const char *run_dir, row_mask types, struct rows *out, struct error *err);
