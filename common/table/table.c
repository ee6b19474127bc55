#include "wattle/table/table.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    HEADER_BYTES = 4096,
    READ_ATTEMPTS = 1000,
};

_Static_assert(sizeof(struct section_header) <= HEADER_BYTES, "the header has one page");

static size_t slot_offset(const struct section *section, uint64_t generation)
{
    return HEADER_BYTES + (generation & 1) * section->slot_bytes;
}

static size_t file_bytes(const struct section *section)
{
    return HEADER_BYTES + 2 * section->slot_bytes;
}

/* Takes the place of the old mapping only once it is whole, so that a failure changes nothing. */
static int map(struct section *section, int fd, bool claiming, struct error *err)
{
    void *mapping = mmap(NULL, file_bytes(section), PROT_READ, MAP_SHARED, fd, 0);

    if (mapping == MAP_FAILED)
        return error_system(err, errno, "map section %s", section->name);
    if (claiming && mprotect(mapping, HEADER_BYTES, PROT_READ | PROT_WRITE) < 0) {
        error_system(err, errno, "map section %s for writing", section->name);
        munmap(mapping, file_bytes(section));
        return -err->code;
    }
    if (section->header)
        munmap(section->header, file_bytes(section));
    section->header = mapping;
    section->claimed = claiming;
    return 0;
}

/* Through a read-only descriptor, so that not even mprotect() can make the mapping writable. */
static int map_read_only(struct section *section, int directory_fd, struct error *err)
{
    AUTO_CLOSE int fd = openat(directory_fd, section->name, O_RDONLY | O_CLOEXEC);

    return fd < 0 ? error_system(err, errno, "open section %s", section->name)
                  : map(section, fd, false, err);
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
        ftruncate(section->write_fd, (off_t)file_bytes(section)) < 0)
        return error_system(err, errno, "create section %s", section->name);
    return map_read_only(section, directory_fd, err);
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
        if (section->writer == member && map(section, section->write_fd, true, err) < 0)
            return -err->code;
    return 0;
}

int table_disown_others(struct table *table, unsigned member, int directory_fd, struct error *err)
{
    for (struct section *section = table->sections;
         section < table->sections + table->section_count; section++)
        if (section->claimed && section->writer != member &&
            map_read_only(section, directory_fd, err) < 0)
            return -err->code;
    return 0;
}

bool table_is_input(const struct table *table, unsigned member, const struct section *section)
{
    return section->writer != member && (section->types & table->members[member].reads);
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

int section_publish(struct section *section, const struct buffer *bytes, struct error *err)
{
    uint64_t next = section->header->generation + 1;

    if (bytes->length > section->slot_bytes)
        return error_set(err, EFBIG, "section %s: %zu bytes are past its limit of %zu",
                         section->name, bytes->length, section->slot_bytes);

    /* A full filesystem fails write() with ENOSPC, where a store would raise SIGBUS. */
    if (lseek(section->write_fd, (off_t)slot_offset(section, next), SEEK_SET) < 0 ||
        write_all(section->write_fd, bytes->data, bytes->length) < 0)
        return error_system(err, errno, "write section %s", section->name);
    section->header->length_bytes[next & 1] = bytes->length;
    section->header->generation = next;
    return 0;
}

int section_read(const struct section *section, struct buffer *out, uint64_t *generation,
                 struct error *err)
{
    for (unsigned attempt = 0; attempt < READ_ATTEMPTS; attempt++) {
        *generation = section->header->generation;
        uint64_t length = section->header->length_bytes[*generation & 1];
        if (length > section->slot_bytes)
            return error_set(err, EBADMSG, "section %s overruns its slot", section->name);

        buffer_clear(out);
        buffer_add(out, (const char *)section->header + slot_offset(section, *generation), length);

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
    struct section_header header;
    struct stat file;
    uint64_t generation;

    if (fd < 0 || fstat(fd, &file) < 0)
        return error_system(err, errno, "open section %s", name);
    if (!S_ISREG(file.st_mode))
        return 0;
    if (read(fd, &header, sizeof header) != sizeof header || header.layout != rows_layout() ||
        file.st_size < HEADER_BYTES ||
        header.slot_bytes != (uint64_t)(file.st_size - HEADER_BYTES) / 2)
        return error_set(err, EPROTO, "section %s is from another version of wattle", name);
    if (!(header.types & types))
        return 0;

    struct section section = { .types = header.types, .slot_bytes = header.slot_bytes };
    TEXT_COPY(section.name, name);
    if (map_read_only(&section, directory_fd, err) < 0)
        return -err->code;
    int result = section_read(&section, &bytes, &generation, err);
    munmap(section.header, file_bytes(&section));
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
