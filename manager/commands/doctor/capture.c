/*
 * Packs the files that discovery reads into a .tar.gz, for `wattle plan --host-root`. Only listed
 * files go in, so that no serial number (such as topology/ppin) or host name can. The agent's
 * image has no tar, and libarchive would double its size, so the headers are written here.
 */
#include <fcntl.h>
#include <glob.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <tar.h>
#include <unistd.h>
#include <zlib.h>

#include "doctor.h"

#define CPUS CPU_DIRECTORY "/"

static const char *const patterns[] = {
    CPUS "{online,offline,present,possible,isolated,nohz_full,modalias}",
    CPUS "{intel_pstate,amd_pstate,cpuidle,cpufreq,cpufreq/policy*,intel_uncore_frequency/*}/*",
    CPUS "cpu[0-9]*/{online,cpufreq,cpu_capacity,acpi_cppc/*_{freq,perf}}",
    CPUS "cpu[0-9]*/topology/*_{id,list}",
    CPUS "cpu[0-9]*/power/{energy_perf_bias,pm_qos_resume_latency_us}",
    CPUS "cpu[0-9]*/cpuidle/state*/{name,latency,residency,disable,default_status}",
    "sys/devices/system/node/{online,node[0-9]*/{cpulist,distance}}",
    "sys/devices/virtual/powercap/*/{*:*,*:*/*:*}/{name,enabled,*energy*_uj,constraint_*}",
    "sys/class/hwmon/hwmon*{,/device}",
    "sys/class/hwmon/hwmon*{,/device}/{name,power?_{input,average,label,oem_info,cap,cap_max}}",
    "dev/cpu_dma_latency",
};

enum {
    BLOCK_BYTES = 512,
    MAX_FILE_BYTES = 1 << 16,
    LONG_NAME = 'L', /* GNU's entries that hold a longer name or link for the next one */
    LONG_LINK = 'K',
};

struct tar_header {
    char name[100], mode[8], uid[8], gid[8], size[12], mtime[12], checksum[8], type, link[100];
    char magic[8], rest[247];
};

struct archive {
    gzFile file;
    const char *root; /* resolved */
    json_t *names;    /* of the entries so far */
};

static void add_blocks(gzFile file, const void *data, size_t bytes)
{
    static const char zeros[BLOCK_BYTES];

    if (bytes > 0)
        gzwrite(file, data, (unsigned)bytes);
    gzwrite(file, zeros, (unsigned)(-bytes % BLOCK_BYTES));
}

static void add_entry(gzFile file, char type, const char *name, const char *link, mode_t mode,
                      const char *content, size_t bytes)
{
    struct tar_header header = {
        .uid = "0", .gid = "0", .mtime = "0", .type = type, .magic = "ustar  "
    };
    unsigned checksum = 0;

    if (strlen(link) >= sizeof header.link)
        add_entry(file, LONG_LINK, "link", "", 0, link, strlen(link) + 1);
    if (strlen(name) >= sizeof header.name)
        add_entry(file, LONG_NAME, "name", "", 0, name, strlen(name) + 1);
    TEXT_COPY(header.name, name);
    TEXT_COPY(header.link, link);
    TEXT_PRINT(header.mode, "%o", mode & ACCESSPERMS);
    TEXT_PRINT(header.size, "%zo", bytes);
    memset(header.checksum, ' ', sizeof header.checksum);
    for (size_t i = 0; i < sizeof header; i++)
        checksum += ((const unsigned char *)&header)[i];
    TEXT_PRINT(header.checksum, "%06o", checksum);
    add_blocks(file, &header, sizeof header);
    add_blocks(file, content, bytes);
}

/* An entry is named by where it really is, so that the captured links lead to it. */
static void add_path(struct archive *archive, const char *path)
{
    AUTO_FREE char *copy = text_format("%s", path);
    AUTO_FREE char *parent = realpath(dirname(copy), NULL);
    const char *below = parent ? text_after(parent, archive->root) : NULL;
    AUTO_FREE char *name =
        below && *below == '/' ? text_format("%s%s", below + 1, strrchr(path, '/')) : NULL;
    AUTO_BUFFER struct buffer content = { 0 };
    char link[PATH_MAX] = "";
    struct stat file;

    if (!name || json_object_get(archive->names, name) || lstat(path, &file) < 0)
        return;
    json_object_set_new(archive->names, name, json_true());
    if (readlink(path, link, sizeof link - 1) > 0) {
        add_entry(archive->file, SYMTYPE, name, link, file.st_mode, NULL, 0);
        return;
    }

    /* What cannot be read is left out, and discovery takes the two alike. */
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd >= 0 && buffer_read(&content, fd, MAX_FILE_BYTES) == 0)
        add_entry(archive->file, REGTYPE, name, "", file.st_mode, content.data, content.length);
}

static void add_matches(struct archive *archive, const char *pattern)
{
    AUTO_BUFFER struct buffer whole = { 0 };
    glob_t matches;

    for (const char *at = archive->root; *at; at++)
        buffer_printf(&whole, "%s%c", strchr("*?[{\\", *at) ? "\\" : "", *at);
    buffer_printf(&whole, "/%s", pattern);
    if (glob(whole.data, GLOB_BRACE, NULL, &matches) == 0)
        for (size_t i = 0; i < matches.gl_pathc; i++)
            add_path(archive, matches.gl_pathv[i]);
    globfree(&matches);
}

int capture_write(const char *host_root, const char *path, struct error *err)
{
    static const char end[2 * BLOCK_BYTES];
    AUTO_FREE char *root = realpath(host_root, NULL);
    AUTO_JSON json_t *names = json_object();

    if (!root)
        return error_system(err, errno, "resolve %s", host_root);
    gzFile file = text_equal(path, "-") ? gzdopen(dup(STDOUT_FILENO), "wb") : gzopen(path, "wbe");
    if (!file)
        return error_system(err, errno, "create %s", path);

    struct archive archive = { file, text_equal(root, "/") ? "" : root, names };
    for (size_t i = 0; i < COUNT_OF(patterns); i++)
        add_matches(&archive, patterns[i]);
    bool complete = gzwrite(file, end, sizeof end) == sizeof end;
    return gzclose(file) == Z_OK && complete ? 0 : error_system(err, errno, "write %s", path);
}
