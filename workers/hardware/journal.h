/*
 * The value that each control had before Wattle first wrote it, for this boot.
 *
 * The file is JSON lines: a header {"version", "bootId"}, then a record {"control", "unit",
 * "index", "original"} for each control. A record is appended before its control is written,
 * so the control of a torn last line was never written. A later record replaces an earlier one.
 * A record of a control that only a later release knows is kept unchanged for that release.
 */
#pragma once

#include <sys/types.h>

#include "backend.h"

#define JOURNAL_DIRECTORY "hardware"
#define JOURNAL_FILE "journal.jsonl"

struct journal_record {
    struct control_id id;
    char original[VALUE_BYTES];
};

struct journal {
    int directory_fd;
    char boot_id[UID_BYTES];
    bool found; /* this boot had a journal already, even one without records */
    bool damaged;
    struct buffer unknown; /* the lines of controls that this release does not know */
    size_t unknown_count;
    off_t length_bytes; /* of the file as we left it; -1 if it has to be written anew */
};

typedef void journal_visit_fn(const struct journal_record *record, void *context);

/*
 * Opens the journal in `run_dir` and passes each record of this boot to `each`. Damaged lines
 * are reported and skipped. A journal from a later release is refused.
 */
int journal_open(struct journal *journal, const char *run_dir, const struct host *host,
                 journal_visit_fn *each, void *context, struct error *err);
void journal_close(struct journal *journal);

/* Whether the file is as we left it. If not, use journal_rewrite(). */
bool journal_intact(const struct journal *journal);

int journal_append(struct journal *journal, const struct journal_record *records, size_t count,
                   struct error *err);

/* Replaces the file atomically. */
int journal_rewrite(struct journal *journal, const struct journal_record *records, size_t count,
                    struct error *err);
