/* Code that makes nvcc emit many forms of instruction. The host compiles it too, and the two must
 * agree bit for bit. */
#ifndef TESTS_GPUSIM_CHECKS_FORMS_H
#define TESTS_GPUSIM_CHECKS_FORMS_H

#include <math.h>
#include <stdint.h>
#include <string.h>

#ifdef __CUDACC__
#define SHARED static __device__ __forceinline__
#define SHARED_TABLE static __device__ const
#else
#define SHARED static inline
#define SHARED_TABLE static const
#endif

enum { FORM_RESULTS = 23 };

struct __attribute__((aligned(16))) form_input {
    uint64_t a, b;
    double x, y;
    float s, t;
    int16_t small;
    int8_t tiny;
    uint8_t flag;
    int32_t i;
};

struct form_arguments {
    const struct form_input *inputs;
    uint64_t *results;
    int16_t picks[8];
};

SHARED_TABLE double form_weights[5] = {0.25, -1.5, 3, 1e-300, 0};

SHARED uint64_t double_bits(double value)
{
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return isnan(value) ? 1 : bits;
}

SHARED uint64_t *integer_forms(struct form_input in, uint64_t *out)
{
    const int64_t a = (int64_t)in.a;
    const uint32_t word = (uint32_t)in.b;
    *out++ = (in.a << 13 | in.a >> 51) * 0x9E3779B185EBCA87U ^ in.b >> (in.flag & 63);
    *out++ = (uint64_t)((unsigned __int128)in.a * in.b >> 64);
    *out++ = in.a / (in.b >> 20 | 1) + in.a % 7 + word % (in.flag + 1U);
    *out++ = (uint64_t)(a / 1000 + a % (in.small | 1) + (a >> (in.flag & 63)) / 4);
    *out++ = (uint64_t)((int64_t)in.i * in.small + in.tiny + in.i / 19 + in.i % (in.flag + 2));
    *out++ = (word << 7 | word >> 25) + (word >> 9 & 0x7f) + ~word;
    *out++ = (uint64_t)(in.i < in.small ? in.i : in.small) + (in.a > in.b ? in.a : in.b);
    *out++ = (uint64_t)(int8_t)(word >> 8) + (uint16_t)in.i + (in.small < 0 ? -in.small : in.small);
    *out++ = (word >> 24) | (word >> 8 & 0xff00) | (word << 8 & 0xff0000) | word << 24;
    *out++ = (a < 0 && in.flag > 99) != (word < (uint32_t)in.i || in.tiny == 3);
    return out;
}

SHARED uint64_t *float_forms(struct form_input in, uint64_t *out)
{
    *out++ = double_bits(in.x * in.y + 0.1);
    *out++ = double_bits(fma(in.x, in.y, -0.1));
    *out++ = double_bits(sqrt(fabs(in.x)) / in.y - 1 / in.x);
    *out++ = double_bits(in.s * in.t - in.s / in.t);
    *out++ = double_bits(fmaf(in.s, in.t, -sqrtf(in.t)));
    *out++ = double_bits(copysign(in.x, in.y) + fmax(in.x, 0.5) + fminf(in.s, -0.5F));
    *out++ = double_bits(floor(in.x) + rint(in.y) + ceilf(in.s) + truncf(in.t));
    *out++ = double_bits((float)in.x + (float)in.a + (float)in.i);
    *out++ = double_bits((double)(int64_t)in.b + in.small);
    *out++ = fabs(in.x) < 1e9 ? (uint64_t)(int32_t)in.x + (uint64_t)fabs(in.x * 1e9) : 0;
    *out++ = (in.x < in.y) | !(in.x >= in.y) << 1 | (in.s == in.t) << 2 | (in.s != in.t) << 3 |
             !isfinite(in.y) << 4 | (in.x < in.y || in.x > in.y) << 5;
    return out;
}

SHARED void evaluate_forms(const struct form_arguments *arguments, int item)
{
    const struct form_input in = arguments->inputs[item];
    uint64_t *out = float_forms(in, integer_forms(in, arguments->results + item * FORM_RESULTS));
    uint32_t local[11] = {0};
    for (int turn = 0; turn < in.flag; turn++)
        local[(in.a >> turn % 60) % 11] += (uint32_t)(turn * arguments->picks[turn % 8]);
    *out++ = local[in.b % 11];
    *out = double_bits(form_weights[in.flag % 5]);
}

#endif
