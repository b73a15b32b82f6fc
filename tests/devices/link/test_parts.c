/* The checksum, and NCCL's settings. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "devices/link/checksum.h"
#include "devices/link/nccl_environment.h"
#include "tests/devices/rig.h"

static uint64_t sum_of(struct checksum *checksum, const struct rig *rig, size_t bytes)
{
    orch_error error;
    assert_ok(checksum_queue(checksum, rig->stream, rig->counters, bytes, &error));
    return checksum_value(checksum);
}

static void flip(const struct rig *rig, int bit)
{
    ((unsigned char *)rig->counters)[bit / 8] ^= 1U << bit % 8;
}

static void test_any_one_or_two_flipped_bits_change_a_checksum(void **state)
{
    (void)state;
    enum { BYTES = 23 };
    orch_error error;
    struct checksum checksum;
    struct rig rig = rig_open("cpu", (struct device_options){.threads = 1});
    assert_ok(checksum_open(&checksum, rig.device, &error));
    assert_int_not_equal(sum_of(&checksum, &rig, 4), sum_of(&checksum, &rig, 8));

    memcpy(rig.counters, "a chunk of 23 odd bytes", BYTES + 1);
    const uint64_t sound = sum_of(&checksum, &rig, BYTES);
    for (int first = 0; first < 8 * BYTES; first++) {
        flip(&rig, first);
        assert_int_not_equal(sum_of(&checksum, &rig, BYTES), sound);
        for (int second = 0; second < first; second++) {
            flip(&rig, second);
            assert_int_not_equal(sum_of(&checksum, &rig, BYTES), sound);
            flip(&rig, second);
        }
        flip(&rig, first);
    }
    flip(&rig, 8 * BYTES);
    assert_int_equal(sum_of(&checksum, &rig, BYTES), sound);
    checksum_close(&checksum);
    rig_close(&rig);
}

static void test_nccl_stays_on_loopback_unless_told(void **state)
{
    (void)state;
    char path[] = "nccl-XXXXXX";
    const int file = mkstemp(path);
    assert_true(file >= 0);
    clearenv();
    setenv("NCCL_CONF_FILE", path, 1);
    setenv("NCCL_RAS_ENABLE", "1", 1);
    nccl_set_defaults();
    assert_string_equal(getenv("NCCL_SOCKET_IFNAME"), "=lo");
    assert_string_equal(getenv("NCCL_RAS_ENABLE"), "1");

    clearenv();
    setenv("NCCL_CONF_FILE", path, 1);
    dprintf(file, "# the fast network\nNCCL_SOCKET_IFNAME=ib0\n");
    nccl_set_defaults();
    assert_null(getenv("NCCL_SOCKET_IFNAME"));
    assert_null(getenv("NCCL_IB_DISABLE"));
    close(file);
    unlink(path);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_any_one_or_two_flipped_bits_change_a_checksum),
        cmocka_unit_test(test_nccl_stays_on_loopback_unless_told),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
