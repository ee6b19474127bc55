/* Which stored files the broker lets a worker have. */
#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "manager/broker/broker.h"
#include "unit.h"

static const struct worker_spec api = { "api", .may.ask = MAY_PERSIST, .may.checkpoint = true };
static const struct worker_spec profile = { "profile", .may.ask = MAY_PERSIST };
static const struct worker_spec metrics = { "metrics", .may.ask = MAY_SERVE_METRICS };

static struct supervisor *new_supervisor(void)
{
    static const struct options options;
    static struct supervisor supervisor = { .options = &options };

    put("profile.0.json", "first");
    put("profile.1.json", "second");
    put(CHECKPOINT_FILE, "checkpoint");
    supervisor.state_fd = supervisor.checkpoint_fd = open(scratch(), O_DIRECTORY | O_CLOEXEC);
    return &supervisor;
}

/* As the worker's first replica. Returns 0 or a negative errno. */
static int ask(struct supervisor *supervisor, const struct worker_spec *spec, uint32_t item,
               uint32_t number)
{
    const struct broker_request request = { .item = item, .number = number };
    int channel[2], result;

    ck_assert_int_eq(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, channel), 0);
    ck_assert_int_eq(send(channel[0], &request, sizeof request, 0), sizeof request);
    broker_serve(supervisor, &(struct child){ .spec = spec, .channel_fd = channel[1] });
    ck_assert_int_eq(recv(channel[0], &result, sizeof result, 0), sizeof result);
    close(channel[0]);
    close(channel[1]);
    return result;
}

TEST(a_worker_sets_aside_its_own_file_and_no_other)
{
    struct supervisor *supervisor = new_supervisor();

    ck_assert_int_eq(ask(supervisor, &profile, BROKER_STATE_OPEN, 1), 0);
    ck_assert_int_eq(ask(supervisor, &profile, BROKER_STATE_QUARANTINE, 1), -EPERM);
    ck_assert_int_eq(ask(supervisor, &metrics, BROKER_STATE_QUARANTINE, 0), -EPERM);
    ck_assert_int_eq(ask(supervisor, &profile, BROKER_ITEMS, 0), -EPERM);
    ck_assert_str_eq(get("profile.0.json"), "first");

    ck_assert_int_eq(ask(supervisor, &profile, BROKER_STATE_QUARANTINE, 0), 0);
    ck_assert_str_eq(get("profile.0.json" DAMAGED_SUFFIX), "first");
    ck_assert_str_eq(get("profile.1.json"), "second");

    state_files_erase(supervisor, &profile);
    ck_assert_int_lt(faccessat(supervisor->state_fd, "profile.0.json" DAMAGED_SUFFIX, F_OK, 0), 0);
    ck_assert_str_eq(get(CHECKPOINT_FILE), "checkpoint");
}
END_TEST

TEST(only_api_has_the_checkpoint)
{
    struct supervisor *supervisor = new_supervisor();

    for (enum broker_item item = BROKER_STATE_OPEN; item <= BROKER_STATE_QUARANTINE; item++)
        ck_assert_int_eq(ask(supervisor, &profile, item, STORE_CHECKPOINT), -EPERM);
    ck_assert_int_eq(ask(supervisor, &api, BROKER_STATE_QUARANTINE, STORE_CHECKPOINT), 0);
    ck_assert_str_eq(get(CHECKPOINT_FILE DAMAGED_SUFFIX), "checkpoint");
}
END_TEST
