#include "kubectl.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "wattle/kube/object.h"

enum {
    MAX_WORDS = 4,
    NOT_INSTALLED = 127, /* as in a shell */
};

/*
 * kubectl keeps this process's input and error output, for a plugin that asks the user
 * something.
 */
static pid_t spawn(const struct options *options, const char *const words[MAX_WORDS], int output_fd)
{
    const char *arguments[MAX_WORDS + 6] = { "kubectl" }, **next = arguments + 1;
    pid_t parent = getpid();

    for (size_t i = 0; i < MAX_WORDS && words[i]; i++)
        *next++ = words[i];
    if (options->kubeconfig) {
        *next++ = "--kubeconfig";
        *next++ = options->kubeconfig;
    }
    if (options->context) {
        *next++ = "--context";
        *next = options->context;
    }

    pid_t pid = fork();
    if (pid != 0)
        return pid;
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == parent &&
        dup2(output_fd, STDOUT_FILENO) >= 0)
        execvp(arguments[0], (char *const *)arguments);
    _exit(errno == ENOENT || errno == EACCES ? NOT_INSTALLED : EXIT_FAILURE);
}

/* Runs kubectl until it has printed something or has ended. Its further output is not read. */
static int first_output(const struct options *options, const char *const words[MAX_WORDS],
                        char out[NAME_BYTES], struct error *err)
{
    int ends[2], status = 0;

    if (pipe2(ends, O_CLOEXEC) < 0)
        return error_system(err, errno, "make a pipe for kubectl");
    AUTO_CLOSE int read_fd = ends[0];
    pid_t pid = spawn(options, words, ends[1]);
    int failure = errno;
    close(ends[1]);
    if (pid < 0)
        return error_system(err, failure, "start kubectl");

    ssize_t got = read(read_fd, out, NAME_BYTES - 1);
    out[MAX(got, 0)] = '\0';
    if (got > 0)
        return 0;
    waitpid(pid, &status, 0);
    return WIFEXITED(status) && WEXITSTATUS(status) == NOT_INSTALLED
               ? error_set(err, ENOENT, "kubectl is not installed")
               : error_set(err, EIO, "kubectl cannot use the kubeconfig");
}

int kubectl_start_proxy(const struct options *options, struct error *err)
{
    char directory[] = "/tmp/wattle-XXXXXX", line[NAME_BYTES];

    if (!mkdtemp(directory))
        return error_set(err, ENOENT, "kubectl needs a directory in /tmp: %s", strerror(errno));
    AUTO_FREE char *path = text_format("%s/proxy", directory);
    AUTO_FREE char *flag = text_format("--unix-socket=%s", path);

    /* It prints a line once it listens. After that, only the descriptor leads to the socket. */
    int fd = first_output(
        options, (const char *[MAX_WORDS]){ "proxy", flag, "--append-server-path" }, line, err);
    if (fd == 0 && (fd = open(path, O_PATH | O_CLOEXEC)) < 0)
        fd = error_set(err, EIO, "kubectl proxy did not start: %s", line);
    unlink(path);
    rmdir(directory);
    return fd;
}

char *kubectl_namespace(const struct options *options)
{
    static const char *const words[MAX_WORDS] = {
        "config", "view", "--minify", "--output=jsonpath={.contexts[0].context.namespace}"
    };
    char name[NAME_BYTES];

    return first_output(options, words, name, &(struct error){ 0 }) == 0 && is_object_name(name)
               ? text_format("%s", name)
               : NULL;
}
