/* The guard's sums, for a kernel that loads or stores state. It adds up the words that it loads and
 * those that it stores, as integers, so the order does not matter. orchestrator/boxes/guard_sums.h
 * matches them.
 *
 * A GPU adds the words' squares, so that two flips of one bit do not cancel. That would slow a CPU
 * by half or more, so it adds the words themselves, and matches its sums at every step. */
#ifndef NUMERICS_GUARD_H
#define NUMERICS_GUARD_H

#if WORD_BITS == 32
typedef uint32_t word_bits;
#else
typedef uint64_t word_bits;
#endif

#if defined(__CUDACC__)
typedef uint64_t word_sum;
#elif defined(DIALECT_VECTORS)
typedef word_bits word_sum __attribute__((vector_size(sizeof(word))));
#else
typedef word_bits word_sum;
#endif

struct word_sums {
    word_sum stored, loaded;
};

#if defined(DIALECT_TARGET_OPENCL)
INLINE uint64_t square(uint32_t bits)
{
    return (uint64_t)bits * bits;
}

INLINE word_bits bits_of(word value)
{
    return __builtin_astype(value, word_bits);
}
#elif defined(__CUDACC__)
/* Written in C, a half of a double would be multiplied as 64 bits. */
INLINE uint64_t square(uint32_t bits)
{
    uint64_t product;
    asm("mul.wide.u32 %0, %1, %1;" : "=l"(product) : "r"(bits));
    return product;
}

/* Written in C, this would load the word a second time, as an integer. */
INLINE word_bits bits_of(word value)
{
    word_bits bits;
#if WORD_BITS == 32
    asm("mov.b32 %0, %1;" : "=r"(bits) : "f"(value));
#else
    asm("mov.b64 %0, %1;" : "=l"(bits) : "d"(value));
#endif
    return bits;
}
#endif

/* A `portable` sum is deposited as the same number by every device. */
INLINE word_sum sum_of_word(word value, bool portable)
{
#ifdef __CUDACC__
    const word_bits bits = bits_of(value);
    if (portable)
        return (uint64_t)bits << (64 - WORD_BITS);
    return WORD_BITS == 32 ? square(bits) : square(bits) + square((uint64_t)bits >> 32);
#else
    (void)portable;
    word_sum bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
#endif
}

INLINE word_sum sum_of_real(real value, bool portable)
{
#ifdef DIALECT_TIER_DF64
    return sum_of_word(value.high, portable) + sum_of_word(value.low, portable);
#else
    return sum_of_word(value, portable);
#endif
}

INLINE word_sum sum_at(const void *array, int64_t index, bool portable, struct place at)
{
#ifdef DIALECT_TIER_F16S
    return sum_of_word(word_load_half_bits((const packed *)array + index, at), portable);
#else
    return sum_of_real(load(array, index, at), portable);
#endif
}

/* Of a value, and of the one that lies at a place in a packed array. */
// clang-format off
INLINE word_sum sum_of(real value)  { return sum_of_real(value, false); }
// clang-format on

INLINE word_sum sum_of_packed(const void *array, int64_t index, struct place at)
{
    return sum_at(array, index, false, at);
}

INLINE word_sum sum_where(mask set, word_sum sum)
{
#ifdef DIALECT_VECTORS
    return (word_sum)word_choose(set, (word)sum, word_of(0));
#else
    return set ? sum : 0;
#endif
}

/* Left to itself, a compiler gathers a long sum's terms first, and runs out of registers. */
INLINE void sum_add(word_sum *total, word_sum term)
{
    *total += term;
#ifdef DIALECT_VECTORS
    __asm__("" : "+v"(*total));
#endif
}

/* A store, with the sum of what it has stored. */
INLINE word_sum store_packed_summed(void *array, int64_t index, real value, struct place at)
{
    store_packed(array, index, value, at);
#ifdef DIALECT_TIER_F16S
    return sum_of_packed(array, index, at);
#else
    return at.count >= LANES ? sum_of(value) : sum_where(live(at), sum_of(value));
#endif
}

/* A store to a place whose old value the sums still hold. */
INLINE void replace(void *array, int64_t index, real value, struct word_sums *sums, struct place at)
{
    sums->loaded += sum_of(load(array, index, at));
    sums->stored += sum_where(live(at), sum_of(value));
    store(array, index, value, at);
}

#ifdef __CUDACC__
/* Neighbouring threads add to neighbouring slots, which the cache does in one go. */
INLINE void deposit(const struct guard_slots *slots, struct word_sums *sums, struct place at)
{
    const uint64_t change = sums->stored - sums->loaded;
    sums->stored = sums->loaded = 0;
    if (!slots->mask)
        return;
    uint64_t *slot = slots->stored + ((at.x + 256U * at.y) & slots->mask);
#ifdef DIALECT_TARGET_OPENCL
    atom_add(IN_GLOBAL_MEMORY(ulong, slot), change);
#else
    atomicAdd((unsigned long long *)slot, change);
#endif
}
#else
/* In the high bits, so that the total wraps where the lanes did. */
INLINE uint64_t total_of(word_sum sum)
{
    word_bits lanes[LANES], total = 0;
    memcpy(lanes, &sum, sizeof lanes);
    EACH (lane, LANES)
        total += lanes[lane];
    return (uint64_t)total << (64 - WORD_BITS);
}

INLINE void deposit(const struct guard_slots *slots, const struct word_sums *sums)
{
    if (!slots->stored)
        return;
    __atomic_fetch_add(slots->stored, total_of(sums->stored), __ATOMIC_RELAXED);
    __atomic_fetch_sub(slots->loaded, total_of(sums->loaded), __ATOMIC_RELAXED);
}
#endif

#endif
