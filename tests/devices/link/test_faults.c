/* Links that hang or lie, and cards that die under a link. */
#include "devices/link/link.h"
#include "support/common.h"
#include "tests/devices/rig.h"
#include "tests/devices/scenarios.h"

struct fault {
    enum link_transport transport;
    const char *symptom;
    int lost; /* the card's number, where one dies */
};

struct cards {
    struct rig rigs[2];
    orch_warnings warnings;
    struct link *link;
};

static status link_cards(struct cards *cards, enum link_transport transport, orch_error *error)
{
    const struct device_options options = {.deadline = 0.5};
    *cards =
        (struct cards){{rig_open("cuda:0", options), rig_open("cuda:1", options)}, WARNINGS_INIT};
    return link_open(cards->rigs[0].device, cards->rigs[1].device, transport, &cards->warnings,
                     &cards->link, error);
}

static status send_counters(const struct cards *cards, orch_error *error)
{
    const struct rig *from = &cards->rigs[0];
    TRY(rig_visit(from, (struct extent){1000, 1, 1}, 1, error));
    TRY(link_send(cards->link, from->stream, cards->rigs[1].counters, from->counters,
                  1000 * sizeof(float), error));
    return link_flush(cards->link, error);
}

static status send_until_failure(const struct cards *cards, orch_error *error)
{
    for (int round = 1; round < 100; round++) {
        TRY(send_counters(cards, error));
        rig_expect(&cards->rigs[1], 1000, (float)round);
    }
    return STATUS_OK;
}

/* Each card but the lost one must still compute. */
static void close_cards(struct cards *cards, int lost)
{
    orch_error error;
    link_close(cards->link);
    for (int card = 0; card < 2; card++) {
        struct rig spare = cards->rigs[card];
        spare.counters += RIG_COUNTERS / 2;
        assert_int_equal(device_is_lost(spare.device), card == lost);
        if (card != lost) {
            assert_ok(rig_visit(&spare, (struct extent){10, 1, 1}, 5, &error));
            rig_expect(&spare, 10, 5);
        }
        rig_close(&cards->rigs[card]);
    }
    warnings_free(&cards->warnings);
}

static void test_a_named_transport_fails_to_open(void **state)
{
    const struct fault *fault = *state;
    orch_error error;
    struct cards cards;
    assert_int_equal(link_cards(&cards, fault->transport, &error), STATUS_SYSTEM_FAILED);
    assert_contains(error.message, link_transport_name(fault->transport));
    assert_contains(error.message, fault->symptom);
    close_cards(&cards, -1);
}

static void test_auto_falls_back(void **state)
{
    const struct fault *fault = *state;
    orch_error error;
    struct cards cards;
    assert_ok(link_cards(&cards, LINK_AUTO, &error));
    assert_int_not_equal(link_statistics(cards.link).transport, fault->transport);
    assert_int_equal(cards.warnings.count, 1);
    assert_contains(warnings_get(&cards.warnings, 0), link_transport_name(fault->transport));
    assert_contains(warnings_get(&cards.warnings, 0), fault->symptom);
    assert_ok(send_counters(&cards, &error));
    rig_expect(&cards.rigs[1], 1000, 1);
    close_cards(&cards, -1);
}

static void test_a_link_fails_in_use(void **state)
{
    const struct fault *fault = *state;
    orch_error error, again;
    struct cards cards;
    assert_ok(link_cards(&cards, fault->transport, &error));
    assert_int_equal(send_until_failure(&cards, &error), STATUS_SYSTEM_FAILED);
    assert_contains(error.message, "from cuda:0 to cuda:1");
    assert_contains(error.message, fault->symptom);
    assert_int_equal(link_flush(cards.link, &again), STATUS_SYSTEM_FAILED);
    assert_string_equal(again.message, error.message);
    close_cards(&cards, -1);
}

static void test_a_card_dies_under_a_link(void **state)
{
    const struct fault *fault = *state;
    orch_error error;
    struct cards cards;
    assert_ok(link_cards(&cards, fault->transport, &error));
    assert_int_equal(send_until_failure(&cards, &error), STATUS_DEVICE_LOST);
    assert_contains(error.message, cards.rigs[fault->lost].device->id);
    assert_contains(error.message, fault->symptom);
    close_cards(&cards, fault->lost);
}

#define SCENARIO(test, faults, ...)                                                                \
    {                                                                                              \
#test " " faults, test, faults, NULL, &(const struct fault){__VA_ARGS__ },                 \
    }

int main(void)
{
    const struct scenario scenarios[] =
    { SCENARIO(test_a_named_transport_fails_to_open, "all:peer-hang", LINK_PEER, "did not arrive"),
      SCENARIO(test_a_named_transport_fails_to_open, "1:peer-zeros", LINK_PEER, "damaged"),
      SCENARIO(test_a_named_transport_fails_to_open, "1:zeros:kernel=checksum", LINK_HOST,
               "damaged"),
      SCENARIO(test_auto_falls_back, "all:peer-hang", LINK_PEER, "did not arrive"),
      SCENARIO(test_auto_falls_back, "all:peer-zeros", LINK_PEER, "damaged"),
      SCENARIO(test_a_link_fails_in_use, "all:peer-hang:after=20", LINK_PEER, "did not arrive"),
      SCENARIO(test_a_link_fails_in_use, "all:peer-zeros:after=20", LINK_PEER, "damaged"),
      SCENARIO(test_a_card_dies_under_a_link, "0:hang:kernel=visit:after=2", LINK_HOST,
               "no progress", 0),
      SCENARIO(test_a_card_dies_under_a_link, "0:error:kernel=visit:after=2", LINK_PEER,
               "CUDA error", 0),
      SCENARIO(test_a_card_dies_under_a_link, "1:error:kernel=checksum:after=20", LINK_HOST,
               "CUDA error", 1),
      SCENARIO(test_a_card_dies_under_a_link, "1:hang:kernel=checksum:after=20", LINK_HOST,
               "no progress", 1),
      SCENARIO(test_a_card_dies_under_a_link, "1:hang:kernel=checksum:after=20", LINK_PEER,
               "no progress", 1),
      SCENARIO(test_a_card_dies_under_a_link, "0:hang:kernel=checksum:after=20", LINK_PEER,
               "no progress", 0),
#if HAVE_NCCL
      SCENARIO(test_a_named_transport_fails_to_open, "all:nccl-init-hang", LINK_NCCL,
               "still starting"),
      SCENARIO(test_a_named_transport_fails_to_open, "all:nccl-hang", LINK_NCCL, "did not arrive"),
      SCENARIO(test_a_named_transport_fails_to_open, "all:nccl-zeros", LINK_NCCL, "damaged"),
      SCENARIO(test_auto_falls_back, "all:nccl-init-hang", LINK_NCCL, "still starting"),
      SCENARIO(test_auto_falls_back, "all:nccl-hang", LINK_NCCL, "did not arrive"),
      SCENARIO(test_auto_falls_back, "all:nccl-zeros", LINK_NCCL, "damaged"),
      SCENARIO(test_a_link_fails_in_use, "all:nccl-hang:after=20", LINK_NCCL, "did not arrive"),
      SCENARIO(test_a_link_fails_in_use, "all:nccl-zeros:after=20", LINK_NCCL, "damaged"),
      SCENARIO(test_a_card_dies_under_a_link, "0:hang:kernel=visit:after=2", LINK_NCCL,
               "no progress", 0),
#endif
    };
    return run_scenarios(scenarios, COUNT_OF(scenarios));
}
