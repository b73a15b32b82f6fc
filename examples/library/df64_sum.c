/* Sums 1 + 1/2 + ... + 1/1000000 in floats, in DF64 and in doubles.
 *
 *     cc df64_sum.c $(pkg-config --cflags orchestrate) -lm -o df64_sum */
#include <orchestrate/df64_math.h>
#include <stdio.h>

int main(void)
{
    const orch_df64 one = orch_df64_of_float(1.0F);
    float in_float = 0.0F;
    orch_df64 in_df64 = orch_df64_of_float(0.0F);
    double in_double = 0.0;
    for (int n = 1; n <= 1000000; n++) {
        in_float += 1.0F / (float)n;
        in_df64 = orch_df64_add(in_df64, orch_df64_divide(one, orch_df64_of_float((float)n)));
        in_double += 1.0 / n;
    }
    printf("float  %.14f\n", (double)in_float);
    printf("df64   %.14f\n", (double)in_df64.high + in_df64.low);
    printf("double %.14f\n", in_double);
    return 0;
}
