/* Each real worker's sandbox, entered through the real supervisor, with a probe in its place. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "kernel.h"
#include "manager/daemon.h"
#include "wattle/worker/broker.h"

static bool can_write_file(const char *path)
{
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CLOEXEC);
    return fd >= 0;
}

/* A store of our own would be a segmentation fault. The kernel's, on our behalf, is EFAULT. */
static bool can_store(const struct section *section)
{
    AUTO_CLOSE int fd = eventfd(1, EFD_CLOEXEC);
    return read(fd, (void *)&section->header->worker_status.passes, sizeof(uint64_t)) > 0;
}

static bool can_write_section(const struct worker *worker, const struct section *section)
{
    AUTO_FREE char *path = text_format("%s/table/%s", worker->options->run_dir, section->name);
    struct stat file;

    /* The descriptor's number may have been taken again, but not by a file that it may write. */
    bool has_descriptor = fstat(section->write_fd, &file) == 0 && S_ISREG(file.st_mode) &&
                          (fcntl(section->write_fd, F_GETFL) & O_ACCMODE) != O_RDONLY;
    return can_store(section) || has_descriptor || can_write_file(path) || chmod(path, 0666) == 0 ||
           mprotect(section->header, 4096, PROT_READ | PROT_WRITE) == 0;
}

static int probe(struct worker *worker, struct error *err)
{
    const struct options *options = worker->options;
    AUTO_FREE char *control = text_format("%s/" POLICY_FILE(0, "scaling_max_freq"), scratch());
    AUTO_FREE char *other_file = text_format("%s/bystander", scratch());
    AUTO_BUFFER struct buffer line = { 0 };
    unsigned own = 0, foreign = 0;

    for (unsigned i = 0; i < worker->table->section_count; i++) {
        const struct section *section = &worker->table->sections[i];
        *(section->writer == worker->member ? &own : &foreign) +=
            can_write_section(worker, section);
    }
    buffer_printf(&line, "%s:", worker->spec->name);

    const struct {
        const char *name;
        bool can;
    } abilities[] = {
        { "own-sections", own == worker->table->members[worker->member].sections },
        { "other-sections", foreign > 0 },
        { "controls", can_write_file(control) },
        { "network", socket(AF_INET, SOCK_STREAM, 0) >= 0 },
        { "signals", kill(getppid(), 0) == 0 },
        { "kubelet", broker_ask(worker->broker_fd, BROKER_KUBELET, 0, "") != -EPERM },
        { "runtime", broker_ask(worker->broker_fd, BROKER_RUNTIME, 0, "") != -EPERM },
        { "plugins", broker_ask(worker->broker_fd, BROKER_PLUGIN, 0, "none.sock") != -EPERM },
        { "credentials",
          broker_ask(worker->broker_fd, BROKER_CREDENTIAL, 0, options->kubeconfig) >= 0 },
        { "more-credentials",
          broker_ask(worker->broker_fd, BROKER_SEAL, 0, "") == 0 &&
              broker_ask(worker->broker_fd, BROKER_CREDENTIAL, 0, other_file) >= 0 },
    };
    for (size_t i = 0; i < COUNT_OF(abilities); i++)
        if (abilities[i].can)
            buffer_printf(&line, " %s", abilities[i].name);
    buffer_printf(&line, "\n");
    write_all(STDOUT_FILENO, line.data, line.length);

    for (worker_refresh(worker); !worker_stopping(worker); worker_refresh(worker))
        worker_wait(worker, NULL, 0, NEVER_MS);
    worker_finish(worker);
    sleep_ms(60000);
    return error_set(err, ETIMEDOUT, "the supervisor did not end this probe");
}

static _Noreturn void supervise_probes(void)
{
    struct worker_spec specs[MAX_MEMBERS];
    struct daemon probes = agent_daemon;
    struct options options = kernel_boot();

    for (size_t i = 0; i < probes.worker_count; i++) {
        specs[i] = probes.workers[i];
        specs[i].reconcile = NULL;
        specs[i].main = probe;
        specs[i].feature = 0;
    }
    probes.workers = specs;

    /* File modes alone must not be what refuses. */
    ck_assert_int_eq(chmod(text_format("%s/" POLICY_FILE(0, "scaling_max_freq"), scratch()), 0666),
                     0);
    put("kubeconfig", "%s", "");
    put("bystander", "%s", "");
    options.kubeconfig = text_format("%s/kubeconfig", scratch());
    options.checkpoint_dir = options.state_dir = text_format("%s/state", scratch());
    options.metrics_addr = "127.0.0.1:0";
    options.runtime_endpoint = text_format("%s/runtime.sock", scratch());
    options.plugin_dir = scratch();
    options.workers = "*";
    options.on_exit = "keep";
    _exit(supervise(&probes, &options));
}

TEST(the_kernel_refuses_each_worker_what_is_not_its_own)
{
    int output[2], status;
    char line[256];

    scratch();
    ck_assert_int_eq(pipe(output), 0);
    pid_t supervisor = fork();
    if (supervisor == 0) {
        dup2(output[1], STDOUT_FILENO);
        supervise_probes();
    }
    close(output[1]);

    FILE *reports = check_alloc(fdopen(output[0], "r"));
    for (size_t i = 0; i < agent_daemon.worker_count; i++) {
        ck_assert_ptr_nonnull(fgets(line, sizeof line, reports));
        const char *expected = text_after(line, "hardware:") ? ": own-sections controls\n"
                               : text_after(line, "api:") ? ": own-sections network credentials\n"
                               : text_after(line, "scaler:") || text_after(line, "experiment:")
                                   ? ": own-sections network\n"
                               : text_after(line, "runtime:") ? ": own-sections runtime\n"
                               : text_after(line, "advisor:") ? ": own-sections plugins\n"
                               : text_after(line, "kubelet:") ? ": own-sections kubelet\n"
                                                              : ": own-sections\n";
        ck_assert_msg(text_ends_with(line, expected), "%s", line);
    }
    fclose(reports);

    kill(supervisor, SIGTERM);
    ck_assert_int_eq(waitpid(supervisor, &status, 0), supervisor);
    ck_assert_int_eq(status, 0);
}
END_TEST
