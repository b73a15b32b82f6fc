/* The NCCL stand-in's rules and faults. */
#include <nccl.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "tests/gpusim/checks/harness.h"

struct pair {
    struct gpu gpus[2];
    ncclComm_t comms[2];
};

static ncclResult_t settle(const struct pair *pair)
{
    ncclResult_t states[2];
    for (int rank = 0; rank < 2; rank++)
        assert_works(ncclCommGetAsyncError(pair->comms[rank], &states[rank]));
    return states[0] != ncclSuccess ? states[0] : states[1];
}

/* Rank r's buffer starts with 10 + r. */
static struct pair connect_cards(int first, int second, ncclResult_t expected)
{
    struct pair pair = {{open_gpu(first), open_gpu(second)}};
    ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
    config.blocking = 0;
    ncclUniqueId id;
    assert_works(ncclGetUniqueId(&id));
    assert_works(ncclGroupStart());
    for (int rank = 0; rank < 2; rank++) {
        upload(&pair.gpus[rank], &(int){10 + rank}, sizeof(int));
        assert_works(ncclCommInitRankConfig(&pair.comms[rank], 2, id, rank, &config));
    }
    assert_int_equal(ncclGroupEnd(), ncclInProgress);
    assert_int_equal(settle(&pair), expected);
    return pair;
}

static ncclResult_t send_words(const struct pair *pair, int rank, size_t count)
{
    const struct gpu *gpu = &pair->gpus[rank];
    return ncclSend(pointer_to(gpu->buffer), count, ncclInt32, 1 - rank, pair->comms[rank],
                    gpu->stream);
}

static ncclResult_t receive_words(const struct pair *pair, int rank, size_t count)
{
    const struct gpu *gpu = &pair->gpus[rank];
    return ncclRecv(pointer_to(gpu->buffer), count, ncclInt32, 1 - rank, pair->comms[rank],
                    gpu->stream);
}

static void transfer(const struct pair *pair, size_t sent, size_t received)
{
    assert_works(ncclGroupStart());
    assert_works(receive_words(pair, 1, received));
    assert_works(send_words(pair, 0, sent));
    assert_int_equal(ncclGroupEnd(), ncclInProgress);
}

SIMULATED_TEST(a_group_reaches_its_streams_once_polled, "rtx3090,titanv", "")
{
    const struct pair pair = connect_cards(0, 1, ncclSuccess);
    transfer(&pair, 1, 1);
    assert_int_equal(first_word(&pair.gpus[1]), 11);
    assert_int_equal(send_words(&pair, 0, 1), ncclInvalidArgument);
    assert_works(settle(&pair));
    assert_int_equal(first_word(&pair.gpus[1]), 10);
    assert_works(ncclCommDestroy(pair.comms[0]));
    assert_int_equal(send_words(&pair, 0, 1), ncclInvalidArgument);
}

SIMULATED_TEST(a_card_takes_one_rank, "rtx3090", "")
{
    connect_cards(0, 0, ncclInvalidUsage);
}

SIMULATED_TEST(counts_must_match, "rtx3090,titanv", "")
{
    const struct pair pair = connect_cards(0, 1, ncclSuccess);
    assert_int_equal(send_words(&pair, 0, BUFFER_WORDS + 1), ncclInvalidArgument);
    transfer(&pair, 2, 1);
    assert_int_equal(settle(&pair), ncclInvalidUsage);
}

SIMULATED_TEST(one_thread_must_group_both_sides, "rtx3090,titanv", "")
{
    const struct pair pair = connect_cards(0, 1, ncclSuccess);
    assert_int_equal(send_words(&pair, 0, 1), ncclInProgress);
    assert_works(settle(&pair));
    assert_int_equal(poll_often(&pair.gpus[0]), CUDA_ERROR_NOT_READY);
    assert_int_equal(receive_words(&pair, 1, 1), ncclInProgress);
    assert_int_equal(settle(&pair), ncclInvalidUsage);
}

SIMULATED_TEST(a_link_gives_zeros_then_hangs_until_aborted, "rtx3090,titanv",
               "0:nccl-zeros,1:nccl-hang:after=1")
{
    const struct pair pair = connect_cards(0, 1, ncclSuccess);
    transfer(&pair, 1, 1);
    assert_works(settle(&pair));
    assert_int_equal(first_word(&pair.gpus[1]), 0);
    transfer(&pair, 1, 1);
    assert_works(settle(&pair));
    for (int rank = 0; rank < 2; rank++)
        assert_int_equal(poll_often(&pair.gpus[rank]), CUDA_ERROR_NOT_READY);
    for (int rank = 0; rank < 2; rank++)
        assert_works(ncclCommAbort(pair.comms[rank]));
    for (int rank = 0; rank < 2; rank++)
        assert_works(poll_often(&pair.gpus[rank]));
}

SIMULATED_TEST(initialisation_can_hang, "rtx3090,titanv", "1:nccl-init-hang")
{
    assert_works(ncclCommAbort(connect_cards(0, 1, ncclInProgress).comms[0]));
}

SIMULATED_TEST(a_communicator_takes_memory_while_it_lives, "rtx3090,titanv:context=0:nccl=1G", "")
{
    const struct pair pair = connect_cards(0, 1, ncclSuccess);
    assert_works(cuCtxSetCurrent(pair.gpus[1].context));
    assert_int_equal(free_bytes(), ((size_t)11 << 30) - BUFFER_BYTES);
    assert_works(ncclCommAbort(pair.comms[1]));
    assert_int_equal(free_bytes(), ((size_t)12 << 30) - BUFFER_BYTES);
}

static void free_something(const struct gpu *gpu)
{
    CUdeviceptr memory = 0;
    assert_works(cuCtxSetCurrent(gpu->context));
    assert_works(cuMemAlloc(&memory, 8));
    assert_works(cuMemFree(memory));
}

static void free_around_transfers(void)
{
    const struct pair pair = connect_cards(0, 1, ncclSuccess);
    free_something(&pair.gpus[0]);
    transfer(&pair, 1, 1);
    assert_works(settle(&pair));
    const char *faults = getenv("GPUSIM_FAULTS");
    if (faults && *faults)
        ualarm(200000, 0);
    free_something(&pair.gpus[0]);
    free_something(&pair.gpus[0]);
    transfer(&pair, 1, 1);
    assert_int_equal(gpusim_count("frees_during_transfers"), 1);
    assert_int_equal(gpusim_count("frees_between_transfers"), 2);
}

static void a_free_during_a_transfer_is_counted_or_deadlocks(void **state)
{
    (void)state;
    assert_int_equal(run_in_child(free_around_transfers, "h100,h100", ""), 0);
    assert_int_equal(run_in_child(free_around_transfers, "h100,h100", "0:nccl-free-hang"),
                     -SIGALRM);
}

static void abort_one_rank(void)
{
    const struct pair pair = connect_cards(0, 1, ncclSuccess);
    ualarm(200000, 0);
    ncclCommAbort(pair.comms[0]);
}

static void abort_in_a_group(void)
{
    const struct pair pair = connect_cards(0, 1, ncclSuccess);
    assert_works(ncclGroupStart());
    for (int rank = 0; rank < 2; rank++)
        assert_works(ncclCommAbort(pair.comms[rank]));
    assert_works(ncclGroupEnd());
}

static void an_abort_may_wait_for_the_other_rank(void **state)
{
    (void)state;
    const char *fault = "all:nccl-abort-together";
    assert_int_equal(run_in_child(abort_one_rank, "h100,h100", fault), -SIGALRM);
    assert_int_equal(run_in_child(abort_in_a_group, "h100,h100", fault), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_group_reaches_its_streams_once_polled),
        cmocka_unit_test(a_card_takes_one_rank),
        cmocka_unit_test(counts_must_match),
        cmocka_unit_test(one_thread_must_group_both_sides),
        cmocka_unit_test(a_link_gives_zeros_then_hangs_until_aborted),
        cmocka_unit_test(initialisation_can_hang),
        cmocka_unit_test(a_communicator_takes_memory_while_it_lives),
        cmocka_unit_test(a_free_during_a_transfer_is_counted_or_deadlocks),
        cmocka_unit_test(an_abort_may_wait_for_the_other_rank),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
