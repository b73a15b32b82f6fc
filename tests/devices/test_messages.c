/* The MPI module against an MPI that cancels nothing, and uses a buffer until it is done. */
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

#include "devices/ranks/mpi/plugin.h"
#include "tests/testing.h"

extern const struct mpi_plugin orch_mpi_plugin_2;

static struct {
    const char *outgoing;
    char *incoming;
    int done;
} mock;

#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(misc-unused-parameters,readability-inconsistent-declaration-parameter-name,readability-non-const-parameter)
int MPI_Isend(const void *bytes, int count, MPI_Datatype type, int to, int tag, MPI_Comm world,
              MPI_Request *request)
{
    mock.outgoing = bytes;
    memset(request, 1, sizeof(MPI_Request));
    return MPI_SUCCESS;
}

int MPI_Irecv(void *bytes, int count, MPI_Datatype type, int from, int tag, MPI_Comm world,
              MPI_Request *request)
{
    mock.incoming = bytes;
    memset(request, 1, sizeof(MPI_Request));
    return MPI_SUCCESS;
}

int MPI_Cancel(MPI_Request *request)
{
    return MPI_SUCCESS;
}

int MPI_Test(MPI_Request *request, int *done, MPI_Status *outcome)
{
    *done = mock.done;
    return MPI_SUCCESS;
}
// NOLINTEND(misc-unused-parameters,readability-inconsistent-declaration-parameter-name,readability-non-const-parameter)

static void an_abandoned_message_leaves_the_callers_bytes_alone(void **state)
{
    (void)state;
    const struct mpi_plugin *mpi = &orch_mpi_plugin_2;
    struct world *world = calloc(1, 64);
    char halo[] = "halo";
    mpi->abandon(mpi->send(world, halo, sizeof halo, 1, 1));
    mpi->abandon(mpi->receive(world, halo, sizeof halo, 1, 1));
    memcpy(halo, "mine", sizeof halo);
    memcpy(mock.incoming, "late", sizeof halo);
    assert_string_equal(mock.outgoing, "halo");
    assert_string_equal(halo, "mine");

    struct message *message = mpi->receive(world, halo, sizeof halo, 1, 1);
    memcpy(mock.incoming, "next", sizeof halo);
    mock.done = true;
    assert_int_equal(mpi->test(message), MESSAGE_DONE);
    assert_string_equal(halo, "next");
    free(world);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_abandoned_message_leaves_the_callers_bytes_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
