#include "doctor.h"

#include <stdio.h>
#include <unistd.h>

#include "manager/commands/commands.h"
#include "workers/hardware/tuner.h"

static void print_report(const json_t *report)
{
    json_t *table = json_pack("[[sss]]", "ABILITY", "AVAILABLE", "DETAIL");
    const json_t *abilities = json_at(report, "abilities"),
                 *obstacles = json_at(report, "obstacles");

    printf("wattle %s, Linux %s\n", json_text(report, "version"), json_text(report, "kernel"));
    print_machine(json_at(report, "machine"));
    JSON_EACH (abilities, ability)
        json_array_append_new(table,
                              json_pack("[sss]", json_text(ability, "name"),
                                        json_is_true(json_at(ability, "available")) ? "yes" : "no",
                                        json_text(ability, "detail")));
    print_table(table);
    JSON_EACH (abilities, ability)
        if (json_at(ability, "advice"))
            printf("\nnote: No %s.\n  %s\n", json_text(ability, "name"),
                   json_text(ability, "advice"));
    JSON_EACH (obstacles, obstacle)
        printf("\n%s: %s\n  %s\n", json_text(obstacle, "severity"), json_text(obstacle, "message"),
               json_text(obstacle, "advice"));
}

int command_doctor(const struct options *options)
{
    __attribute__((cleanup(tuner_close))) struct tuner tuner;
    bool only_captures = options->capture && text_equal(options->capture, "-");
    char kernel[LABEL_BYTES];
    struct error err;

    if (tuner_inspect(&tuner, options, &err) < 0)
        return command_fail("%s", err.text);
    if (only_captures && isatty(STDOUT_FILENO))
        return command_fail("--capture: standard output is a terminal; redirect it to a file");
    if (options->capture && capture_write(options->host_root, options->capture, &err) < 0)
        return command_fail("--capture: %s", err.text);
    if (only_captures)
        return EXIT_YES;

    struct examination exam = { &tuner.host, &tuner.machine, json_array(), json_array() };
    find_abilities(&exam);
    find_obstacles(&exam);
    if (sysfs_read(tuner.host.root_fd, "proc/sys/kernel/osrelease", kernel, sizeof kernel) < 0)
        TEXT_COPY(kernel, "of an unknown version");
    AUTO_JSON json_t *report = json_pack("{ss,ss,so,so,so}", "version", WATTLE_VERSION, "kernel",
                                         kernel, "machine", report_machine(&tuner.machine),
                                         "abilities", exam.abilities, "obstacles", exam.obstacles);
    if (!print_json(options, report))
        print_report(report);

    JSON_EACH (exam.obstacles, obstacle)
        if (text_equal(json_text(obstacle, "severity"), "warning"))
            return EXIT_NO;
    return EXIT_YES;
}
