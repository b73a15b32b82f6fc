/* What passes between a translated module and the driver stand-in that runs it. */
#ifndef TESTS_GPUSIM_TRANSLATOR_PROGRAM_H
#define TESTS_GPUSIM_TRANSLATOR_PROGRAM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* An address is a region's number and an offset into it, so that running off one array never lands
 * in another. No such address is valid on the host. */
enum {
    OFFSET_BITS = 40,
    PARAMETER_REGION = 0x8000,
    LOCAL_REGION,
    FIRST_TABLE_REGION,
    FIRST_ALLOCATION_REGION = 0x10000,
};

#define REGION_ADDRESS(region) ((uint64_t)(region) << OFFSET_BITS)
#define PARAMETER_ADDRESS REGION_ADDRESS(PARAMETER_REGION)
#define LOCAL_ADDRESS REGION_ADDRESS(LOCAL_REGION)
#define TABLE_ADDRESS(index) REGION_ADDRESS(FIRST_TABLE_REGION + (index))

/* One GPU thread. The first four members are PTX's special registers. */
struct thread {
    uint32_t tid[3], ntid[3], ctaid[3], nctaid[3];
    const uint8_t *parameters;
    uint64_t *visits; /* of each basic block, by all threads so far */
};

/* Instructions by the unit that executes them, and bytes of device memory moved. */
struct cost {
    double fp32, fp64, other, bytes;
};

struct parameter {
    size_t offset, bytes;
};

struct kernel {
    const char *name;
    void (*run)(struct thread *);
    unsigned thread_limit; /* of a block */
    size_t local_bytes, parameter_bytes;
    int parameter_count;
    const struct parameter *parameters;
    int block_count;
    const struct cost *block_costs; /* of one visit to each basic block */
};

struct table {
    const uint8_t *contents;
    size_t bytes;
};

struct program {
    const char *name;     /* the module's and the tier's: "reduce_lanes_f64" */
    uint64_t fingerprint; /* of the fatbin that was made from the same PTX */
    int table_count, kernel_count;
    const struct table *tables;
    const struct kernel *kernels;
};

/* The linker gathers these into one array. A user's module is a library of its own. */
#ifdef FOREIGN_PROGRAM
#define REGISTER_PROGRAM(name) const struct program *const foreign_program = &(name)
#else
#define REGISTER_PROGRAM(name)                                                                     \
    static const struct program *const registered __attribute__((used, section("programs"))) =     \
        &(name)
#endif

/* A bad access ends the launch with a sticky error, and does not return. */
uint64_t load_8(struct thread *thread, uint64_t address);
uint64_t load_16(struct thread *thread, uint64_t address);
uint64_t load_32(struct thread *thread, uint64_t address);
uint64_t load_64(struct thread *thread, uint64_t address);
void store_8(struct thread *thread, uint64_t address, uint64_t value);
void store_16(struct thread *thread, uint64_t address, uint64_t value);
void store_32(struct thread *thread, uint64_t address, uint64_t value);
void store_64(struct thread *thread, uint64_t address, uint64_t value);
void require_alignment(struct thread *thread, uint64_t address, size_t bytes);
_Noreturn void trap(struct thread *thread);

#endif
