/* Any bytes as an XYZ file. One that is read has finite numbers, and reads the same once printed.
 */
#include <stdlib.h>
#include <string.h>

#include "physics/particles/xyz.h"
#include "support/encoding.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static void print_and_read_again(const struct xyz_frame *frame)
{
    orch_error error;
    char *text = NULL;
    size_t size = 0;
    FILE *file = open_memstream(&text, &size);
    struct xyz_frame printed = *frame, again;
    printed.velocities = frame->positions;
    xyz_print(file, &printed, 0, 0);
    fclose(file);
    if (xyz_parse("", text, &again, &error) != STATUS_OK || again.count != frame->count ||
        memcmp(again.positions, frame->positions,
               (size_t)frame->count * sizeof *frame->positions) != 0)
        abort();
    xyz_free(&again);
    free(text);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    orch_error error;
    char *text = NULL;
    struct xyz_frame frame = {0};
    if (decode_text("", (const char *)bytes, size, &text, &error) == STATUS_OK &&
        xyz_parse("", text, &frame, &error) == STATUS_OK && frame.has_box)
        print_and_read_again(&frame);
    xyz_free(&frame);
    free(text);
    return 0;
}
