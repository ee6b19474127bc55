/* Whom a writer has the supervisor wake. A missing wake would only show as a delay. */
#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "unit.h"
#include "wattle/worker/broker.h"
#include "wattle/worker/worker.h"

enum { SOURCE = SUPERVISOR + 1, STANDBY, ON_BUS, DORMANT, MEMBERS };

static const struct worker_spec specs[MEMBERS] = {
    [SOURCE] = { .writes = { OBJECTS(UNCORE), OBJECTS(NODE), ROWS(machine) } },
    [STANDBY] = { .reads = OBJECTS(UNCORE) | OBJECTS(NODE),
                  .subjects = OBJECTS(UNCORE),
                  .writes = { ROWS(uncore) } },
    [ON_BUS] = { .reads = OBJECTS(UNCORE) | OBJECTS(NODE) | ROWS(machine) | ROWS(uncore) },
    [DORMANT] = { .reads = ROWS(machine), .feature = FEATURE_ENERGY },
};

static struct table table;
static struct worker workers[MEMBERS];
static int channel[2];

static void set_up(void)
{
    struct error err;

    ck_assert_int_eq(chdir(scratch()), 0);
    AUTO_CLOSE int fd = open(".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    /* The workers' requests stay in this channel until woken() takes them. */
    ck_assert_int_eq(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK, 0, channel), 0);
    for (unsigned i = 0; i < MEMBERS; i++) {
        struct member member = { .reads = specs[i].reads,
                                 .subjects = specs[i].subjects,
                                 .feature = specs[i].feature };
        TEXT_PRINT(member.name, "member-%u", i);
        workers[i] =
            (struct worker){ &specs[i], .table = &table, .member = i, .broker_fd = channel[0] };
        ck_assert_int_eq(table_join(&table, fd, &member, specs[i].writes, 1024, &err), 0);
        ck_assert_int_eq(table_claim(&table, i, &err), 0);
        ck_assert_int_eq(bus_listen(&member, &workers[i].sockets, &err), 0);
    }
}

/* A bit for each member, since the last call. */
static unsigned woken(void)
{
    struct broker_request request;
    unsigned members = 0;

    while (recv(channel[1], &request, sizeof request, 0) == sizeof request)
        members |= request.item == BROKER_WAKE ? 1U << request.number : 0;
    return members;
}

static unsigned woken_by(unsigned member, unsigned output)
{
    ck_assert(worker_publish(&workers[member], output, &(struct rows){ 0 }));
    worker_announce(&workers[member]);
    return woken();
}

TEST(the_readers_that_get_no_event_are_woken)
{
    set_up();
    ck_assert_uint_eq(woken_by(SOURCE, 0), 1 << STANDBY);
    ck_assert_uint_eq(woken_by(SOURCE, 1), 0);
    ck_assert_uint_eq(woken_by(SOURCE, 2), 1 << ON_BUS);
    ck_assert_uint_eq(woken_by(STANDBY, 0), 1 << ON_BUS);
}
END_TEST

TEST(after_its_standby_a_worker_has_all_its_inputs_and_uses_the_bus)
{
    set_up();
    woken_by(SOURCE, 1);
    ck_assert(worker_refresh(&workers[STANDBY]) == 0);

    ck_assert_int_eq(worker_leave_standby(&workers[STANDBY], &(struct error){ 0 }), 0);
    ck_assert_uint_eq(woken(), 1 << ON_BUS);
    ck_assert(worker_refresh(&workers[STANDBY]) == OBJECTS(NODE));
    ck_assert_uint_eq(woken_by(SOURCE, 0) | woken_by(STANDBY, 0), 0);
}
END_TEST
