#include "wattle/table/table.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    READ_ATTEMPTS = 1000,

    /*
     * Pages that a slot keeps can be written even if the run directory is full. So trimming spares
     * the start of each slot, and the idle slot of a section that is not large.
     */
    UNTRIMMED_BYTES = 64 << 10,
    LARGE_SECTION_BYTES = 1 << 20,
};

_Static_assert(sizeof(struct section_header) <= 4096, "the header has one page");

static size_t whole_pages(size_t bytes)
{
    return roundup(bytes, (size_t)getpagesize());
}

static size_t slot_offset(const struct section *section, uint64_t generation)
{
    return whole_pages(sizeof *section->header) +
           (generation & 1) * whole_pages(section->slot_bytes);
}

static size_t file_bytes(const struct section *section)
{
    return slot_offset(section, 1) + whole_pages(section->slot_bytes);
}

/*
 * Takes the place of the old mapping only once it is whole, so that a failure changes nothing. An
 * unclaimed header is mapped from the read-only descriptor, so not even mprotect() can change it.
 */
static int map_header(struct section *section, bool claiming, struct error *err)
{
    void *mapping = mmap(NULL, sizeof *section->header, PROT_READ | (claiming ? PROT_WRITE : 0),
                         MAP_SHARED, claiming ? section->write_fd : section->read_fd, 0);

    if (mapping == MAP_FAILED)
        return error_system(err, errno, "map section %s", section->name);
    if (section->header)
        munmap(section->header, sizeof *section->header);
    section->header = mapping;
    section->claimed = claiming;
    return 0;
}

static void unmap_slot(struct slot_mapping *slot)
{
    if (slot->data)
        munmap(slot->data, slot->bytes);
}

/* The first `bytes` of a generation's slot. Mapping them is an allocation, and does not fail. */
static const char *map_slot(struct section *section, uint64_t generation, size_t bytes)
{
    struct slot_mapping *slot = &section->slots[generation & 1];

    if (bytes > slot->bytes) {
        unmap_slot(slot);
        slot->bytes = whole_pages(bytes + bytes / 4);
        void *mapping = mmap(NULL, slot->bytes, PROT_READ, MAP_SHARED, section->read_fd,
                             (off_t)slot_offset(section, generation));
        slot->data = check_alloc(mapping == MAP_FAILED ? NULL : mapping);
    }
    return slot->data ? slot->data : "";
}

/* The file is sparse, and its mode keeps even a root worker from opening it for writing. */
static int create_section(struct section *section, bool published, int directory_fd,
                          struct error *err)
{
    struct section_header header = {
        .layout = rows_layout(),
        .slot_bytes = section->slot_bytes,
        .types = section->types,
        .generation = published,
    };

    section->write_fd =
        openat(directory_fd, section->name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0444);
    if (section->write_fd < 0 || write_all(section->write_fd, &header, sizeof header) < 0 ||
        ftruncate(section->write_fd, (off_t)file_bytes(section)) < 0 ||
        (section->read_fd = openat(directory_fd, section->name, O_RDONLY | O_CLOEXEC)) < 0)
        return error_system(err, errno, "create section %s", section->name);
    return map_header(section, false, err);
}

static const char *first_type_name(row_mask types)
{
    for (unsigned type = 0; type < ROW_TYPES; type++)
        if (types & ROW_BIT(type))
            return row_type_name(type);
    return "pulse";
}

int table_join(struct table *table, int directory_fd, const struct member *member,
               const row_mask outputs[MAX_OUTPUTS], size_t document_bytes, struct error *err)
{
    unsigned count = 1; /* even without outputs, for the worker_status */
    while (count < MAX_OUTPUTS && outputs[count])
        count++;
    if (table->member_count == MAX_MEMBERS || table->section_count + count > MAX_SECTIONS)
        return error_set(err, E2BIG, "more than %d worker processes", MAX_MEMBERS - 1);

    struct member *joined = &table->members[table->member_count++];
    *joined = *member;
    joined->first_section = table->section_count;
    joined->sections = count;

    for (unsigned i = 0; i < count; i++) {
        struct section *section = &table->sections[table->section_count++];
        *section = (struct section){
            .types = outputs[i],
            .slot_bytes = rows_capacity_bytes(outputs[i], document_bytes),
            .writer = table->member_count - 1,
        };
        TEXT_PRINT(section->name, "%s.%s", member->name, first_type_name(outputs[i]));
        if (create_section(section, member->feature != 0, directory_fd, err) < 0)
            return -err->code;
    }
    return 0;
}

int table_claim(struct table *table, unsigned member, struct error *err)
{
    for (struct section *section = table->sections;
         section < table->sections + table->section_count; section++)
        if (section->writer == member && map_header(section, true, err) < 0)
            return -err->code;
    return 0;
}

int table_disown_others(struct table *table, unsigned member, struct error *err)
{
    for (struct section *section = table->sections;
         section < table->sections + table->section_count; section++)
        if (section->claimed && section->writer != member && map_header(section, false, err) < 0)
            return -err->code;
    return 0;
}

bool table_may_read(const struct table *table, unsigned member, const struct section *section)
{
    return section->writer != member && (section->types & table->members[member].reads);
}

bool table_on_standby(const struct table *table, unsigned member)
{
    return table->members[member].subjects && !table_worker_status(table, member)->has_left_standby;
}

bool table_is_input(const struct table *table, unsigned member, const struct section *section)
{
    return table_may_read(table, member, section) &&
           (!table_on_standby(table, member) || (section->types & table->members[member].subjects));
}

uint64_t table_input_generation(const struct table *table, unsigned member)
{
    uint64_t stamp = 1;
    for (unsigned i = 0; i < table->section_count; i++)
        if (table_is_input(table, member, &table->sections[i]))
            stamp += table->sections[i].header->generation;
    return stamp;
}

struct worker_status *table_worker_status(const struct table *table, unsigned member)
{
    return &table->sections[table->members[member].first_section].header->worker_status;
}

unsigned table_features(const struct table *table)
{
    return (unsigned)table_worker_status(table, SUPERVISOR)->demand;
}

bool table_dormant(const struct table *table, unsigned member)
{
    unsigned features = table->members[member].feature;
    return features && !(features & table_features(table));
}

bool table_settled(const struct table *table, unsigned member)
{
    return table->members[member].on_demand || table_dormant(table, member) ||
           table_worker_status(table, member)->reconciled_generation ==
               table_input_generation(table, member);
}

const struct section *table_unpublished(const struct table *table)
{
    for (unsigned i = 0; i < table->section_count; i++) {
        unsigned writer = table->sections[i].writer;
        unsigned output = i - table->members[writer].first_section;
        if (!table_dormant(table, writer) &&
            (table_worker_status(table, writer)->unpublished >> output & 1))
            return &table->sections[i];
    }
    return NULL;
}

static size_t length_of(struct pieces bytes)
{
    size_t length = 0;

    for (size_t i = 0; i < bytes.count; i++)
        length += bytes.items[i].iov_len;
    return length;
}

/* A file takes less than it is given only if its filesystem is full. */
static int write_pieces(int fd, struct pieces bytes)
{
    for (size_t done = 0; done < bytes.count; done += IOV_MAX) {
        struct pieces some = { bytes.items + done, MIN(bytes.count - done, (size_t)IOV_MAX) };
        ssize_t wrote = writev(fd, some.items, (int)some.count);
        if (wrote < 0 || (size_t)wrote != length_of(some))
            return wrote < 0 ? -errno : -ENOSPC;
    }
    return 0;
}

int section_publish(struct section *section, struct pieces bytes, struct error *err)
{
    uint64_t next = section->header->generation + 1;
    size_t length = length_of(bytes);

    if (length > section->slot_bytes)
        return error_set(err, EFBIG, "section %s: %zu bytes are past its limit of %zu",
                         section->name, length, section->slot_bytes);

    /* A full filesystem fails a write with ENOSPC, where a store would raise SIGBUS. */
    int result = lseek(section->write_fd, (off_t)slot_offset(section, next), SEEK_SET) < 0
                     ? -errno
                     : write_pieces(section->write_fd, bytes);
    if (result < 0)
        return error_system(err, -result, "write section %s", section->name);
    section->header->length_bytes[next & 1] = length;
    section->header->generation = next;
    return 0;
}

bool section_holds(struct section *section, struct pieces bytes)
{
    uint64_t generation = section->header->generation;
    size_t length = length_of(bytes);

    if (!generation || section->header->length_bytes[generation & 1] != length)
        return false;

    const char *at = map_slot(section, generation, length);
    for (const struct iovec *piece = bytes.items; piece < bytes.items + bytes.count; piece++) {
        if (piece->iov_len > 0 && memcmp(at, piece->iov_base, piece->iov_len) != 0)
            return false;
        at += piece->iov_len;
    }
    return true;
}

static void trim_slot(const struct section *section, uint64_t generation, size_t length)
{
    size_t kept = whole_pages(MAX(length, (size_t)UNTRIMMED_BYTES));

    if (kept < section->slot_bytes)
        fallocate(section->write_fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                  (off_t)(slot_offset(section, generation) + kept),
                  (off_t)(whole_pages(section->slot_bytes) - kept));
}

void section_trim(const struct section *section)
{
    uint64_t live = section->header->generation;
    size_t length = section->header->length_bytes[live & 1];

    trim_slot(section, live, length);
    trim_slot(section, live + 1, length < LARGE_SECTION_BYTES ? length : 0);
}

int section_read(struct section *section, struct unneeded unneeded, struct buffer *out,
                 uint64_t *generation, struct error *err)
{
    for (unsigned attempt = 0; attempt < READ_ATTEMPTS; attempt++) {
        *generation = section->header->generation;
        uint64_t length = section->header->length_bytes[*generation & 1];
        if (length > section->slot_bytes)
            return error_set(err, EBADMSG, "section %s overruns its slot", section->name);

        struct buffer slot = { .data = (char *)map_slot(section, *generation, length),
                               .length = length };
        buffer_clear(out);
        rows_copy(&slot, unneeded, out);

        /* The writer turns to this slot only after it has advanced the generation. */
        atomic_thread_fence(memory_order_acquire);
        if (section->header->generation != *generation)
            continue;
        if (rows_check(out, section->types, err) < 0)
            return error_wrap(err, "section %s", section->name);
        return 0;
    }
    return error_set(err, EAGAIN, "section %s never holds still", section->name);
}

static int read_file(int directory_fd, const char *name, row_mask types, struct rows *out,
                     struct error *err)
{
    AUTO_CLOSE int fd = openat(directory_fd, name, O_RDONLY | O_CLOEXEC);
    AUTO_BUFFER struct buffer bytes = { 0 };
    struct section_header header = { 0 };
    struct stat file;
    uint64_t generation;

    if (fd < 0 || fstat(fd, &file) < 0)
        return error_system(err, errno, "open section %s", name);
    if (!S_ISREG(file.st_mode))
        return 0;
    bool is_whole = read(fd, &header, sizeof header) == sizeof header;
    struct section section = { .types = header.types,
                               .slot_bytes = header.slot_bytes,
                               .read_fd = fd };
    if (!is_whole || header.layout != rows_layout() || header.slot_bytes > (uint64_t)file.st_size ||
        file_bytes(&section) != (uint64_t)file.st_size)
        return error_set(err, EPROTO, "section %s is from another version of wattle", name);
    if (!(header.types & types))
        return 0;

    TEXT_COPY(section.name, name);
    if (map_header(&section, false, err) < 0)
        return -err->code;
    int result = section_read(&section, (struct unneeded){ 0 }, &bytes, &generation, err);
    munmap(section.header, sizeof header);
    for (size_t i = 0; i < COUNT_OF(section.slots); i++)
        unmap_slot(&section.slots[i]);
    if (result == 0)
        rows_decode(&bytes, types, out);
    return result;
}

int table_read(const char *run_dir, row_mask types, struct rows *out, struct error *err)
{
    AUTO_FREE char *path = text_format("%s/" TABLE_DIRECTORY, run_dir);
    DIR *directory = opendir(path);
    int result = 0;

    if (!directory)
        return error_system(err, errno, "open %s", path);
    for (struct dirent *entry; result == 0 && (entry = readdir(directory));)
        result = read_file(dirfd(directory), entry->d_name, types, out, err);
    closedir(directory);
    rows_sort_objects(out, types);
    return result;
}
