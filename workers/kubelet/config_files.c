/* Finds the files with the kubelet's settings, and holds the result against what its Node shows. */
#include <dirent.h>
#include <stdlib.h>

#include "config.h"
#include "wattle/kube/quantity.h"
#include "wattle/worker/broker.h"

#define NAME_THE_FILES \
    "set the chart's distribution or topology.kubeletConfig, or the agent's --kubelet-config"

struct reading {
    const struct worker *worker;
    json_t *settings;
    struct kubelet_config_row config;
    struct error err;
};

static int merge(struct reading *reading, enum broker_item item, int fd)
{
    int result = (item == BROKER_KUBELET_FLAGS
                      ? kubelet_config_merge_flags
                      : kubelet_config_merge_file)(reading->settings, fd, &reading->err);

    return result < 0 ? result
                      : kubelet_config_decode(reading->settings, &reading->config, &reading->err);
}

/* Closes the directory. The kubelet merges drop-ins in the order of their names. */
static int merge_drop_ins(struct reading *reading, uint32_t number, DIR *directory)
{
    AUTO_BUFFER struct buffer names = { 0 };

    for (const struct dirent *entry; (entry = readdir(directory));)
        if (text_ends_with(entry->d_name, KUBELET_DROP_IN_SUFFIX))
            text_copy(buffer_extend(&names, NAME_BYTES), NAME_BYTES, entry->d_name);
    closedir(directory);
    if (names.length > 0)
        qsort(names.data, names.length / NAME_BYTES, NAME_BYTES, text_compare);

    for (size_t at = 0; at < names.length; at += NAME_BYTES) {
        const char *name = names.data + at;
        AUTO_CLOSE int fd =
            broker_ask(reading->worker->broker_fd, BROKER_KUBELET_CONFIG, number, name);
        if (fd < 0)
            return error_system(&reading->err, -fd, "open %s", name);
        if (merge(reading, BROKER_KUBELET_CONFIG, fd) < 0)
            return error_wrap(&reading->err, "%s", name);
    }
    return 0;
}

static int merge_paths(struct reading *reading, enum broker_item item, const char *const *paths)
{
    for (uint32_t number = 0; paths[number]; number++) {
        AUTO_CLOSE int fd = broker_ask(reading->worker->broker_fd, item, number, "");
        DIR *directory = fd >= 0 && item == BROKER_KUBELET_CONFIG ? fdopendir(fd) : NULL;

        if (fd == -ENOENT)
            continue;
        if (fd < 0)
            return error_system(&reading->err, -fd, "%s", paths[number]);
        if (directory)
            take_fd(&fd);
        if ((directory ? merge_drop_ins(reading, number, directory) : merge(reading, item, fd)) < 0)
            return error_wrap(&reading->err, "%s", paths[number]);
    }
    return 0;
}

/* What the running kubelet reserves, however it was told to; 0 if the Node does not say. */
static int64_t millicpus_reserved_on(const struct object *node)
{
    const json_t *capacity = node ? json_at(node->status, "capacity.cpu") : NULL;
    const json_t *allocatable = node ? json_at(node->status, "allocatable.cpu") : NULL;

    return capacity && allocatable ? quantity_millis(capacity) - quantity_millis(allocatable) : 0;
}

void kubelet_config_update(const struct worker *worker, bool has_static_cpus, struct rows *out)
{
    const struct options *options = worker->options;
    AUTO_JSON json_t *settings = json_object();
    struct reading reading = { worker, settings, .err.code = 0 };

    rows_clear(out, ROWS(problem));
    kubelet_config_decode(settings, &reading.config, &reading.err);
    if (!ROW_FIRST(out, kubelet_config))
        memcpy(ROW_ADD(out, kubelet_config), &reading.config, sizeof reading.config);

    struct kubelet_config_row *config = out->of[ROW_kubelet_config].items;
    if (merge_paths(&reading, BROKER_KUBELET_CONFIG, options->kubelet_configs) < 0 ||
        merge_paths(&reading, BROKER_KUBELET_FLAGS, options->kubelet_flags) < 0)
        problem_add(out, &this_node, SEVERITY_ERROR, "%s", reading.err.text);
    else if (json_object_size(settings) > 0) /* a file is empty for a moment while it is written */
        memcpy(config, &reading.config, sizeof *config);

    int64_t millicpus =
        millicpus_reserved_on(rows_find_object(&worker->view, KIND_NODE, options->node_name));
    config->in_doubt = millicpus > config->reserved_millicpus;

    /* `reserveSystemCPUs` needs only whole CPUs, which a static CPU manager reports by itself. */
    bool needs_all = table_features(worker->table) & (FEATURE_TOPOLOGY | FEATURE_RECLAIM);
    if (config->in_doubt && (needs_all || (!has_static_cpus && millicpus % 1000 == 0)))
        problem_add(
            out, &this_node, SEVERITY_WARNING,
            "the kubelet's settings are in doubt: its Node shows %lld millicpu as reserved, "
            "and the files that the agent reads %lld; " NAME_THE_FILES,
            (long long)millicpus, (long long)config->reserved_millicpus);
    else if (needs_all && json_object_size(settings) == 0 && !reading.err.code)
        problem_add(out, &this_node, SEVERITY_WARNING,
                    "no settings of the kubelet were found, so its reserved resources and topology "
                    "policy are taken to be the defaults; " NAME_THE_FILES);
}
