#include <fcntl.h>
#include <unistd.h>
#include <zmq.h>

#include "unit.h"
#include "wattle/table/bus.h"

enum {
    WRITERS = 7,
    OUTPUTS = 16, /* of each */
    READER = 1 + WRITERS,
};

static struct table table;
static struct bus buses[READER + 1];

static void join(unsigned outputs, struct member member)
{
    AUTO_CLOSE int fd = open(".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    row_mask types[MAX_OUTPUTS] = { 0 };
    struct error err;

    for (unsigned i = 0; i < outputs; i++)
        types[i] = ROW_BIT(i);
    TEXT_PRINT(member.name, "member-%u", table.member_count);
    ck_assert_msg(table_join(&table, fd, &member, types, 1024, &err) == 0, "%s", err.text);
}

/* A writer answers each subscription with an event, so a lost one makes this wait for ever. */
TEST_CASES(a_reader_of_many_sections_hears_of_each, 2)
{
    bool heard[MAX_SECTIONS] = { false };
    struct bus_sockets sockets;
    struct pollfd none;
    struct error err;

    ck_assert_int_eq(chdir(scratch()), 0);
    join(0, (struct member){ 0 });
    for (unsigned i = 0; i < WRITERS; i++)
        join(OUTPUTS, (struct member){ 0 });
    join(0, (struct member){ .reads = ALL_ROWS, .no_connect = _i });
    for (unsigned member = SUPERVISOR + 1; member <= READER; member++) {
        ck_assert_int_eq(bus_listen(&table.members[member], &sockets, &err), 0);
        ck_assert_int_eq(bus_open(&buses[member], &table, member, &sockets, &err), 0);
    }

    for (unsigned unheard = WRITERS * OUTPUTS; unheard > 0;) {
        unsigned char event[3]; /* the array's header, the section and the generation */
        for (unsigned member = SUPERVISOR + 1; member < READER; member++)
            bus_poll(&buses[member], &none, 0, 1);
        while (zmq_recv(buses[READER].subscriber.socket, event, sizeof event, ZMQ_DONTWAIT) > 0) {
            unheard -= !heard[event[1]];
            heard[event[1]] = true;
        }
    }
}
END_TEST
